//! What a pod's status says is wrong with it, and which rollout the pod belongs to.

use serde_json::Value;

use super::logs::{LogSource, PodSecrets};
use super::trouble::Trouble;
use crate::manifest::Fields;

#[derive(Default)]
pub struct PodTrouble {
    /// Empty if its status tells of nothing wrong.
    pub complaint: String,
    pub trouble: Option<Trouble>,
    pub restarts: u64,
    /// The container that crashed or failed.
    pub log: Option<LogSource>,
    labels: Value,
    images: Vec<String>,
}

impl PodTrouble {
    pub fn of(pod: &Value) -> Self {
        let status = &pod["status"];
        let mut containers = status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
        let own = Self { labels: pod["metadata"]["labels"].clone(), images: images(&pod["spec"]), ..Self::default() };
        if let Some((container, complaint)) = containers.find_map(|each| Some((each, container_complaint(each)?))) {
            let restarts = container["restartCount"].as_u64().unwrap_or(0);
            let has_failed = exit(&container["state"]).is_some();
            let log = (has_failed || exit(&container["lastState"]).is_some()).then(|| LogSource {
                namespace: pod["metadata"]["namespace"].text().to_owned(),
                pod: pod["metadata"]["name"].text().to_owned(),
                container: container["name"].text().to_owned(),
                restarts,
                previous: !has_failed,
                secrets: PodSecrets::of(&pod["spec"]),
            });
            return Self {
                complaint: format!("container {}: {complaint}", container["name"].text()),
                trouble: container_trouble(container),
                restarts,
                log,
                ..own
            };
        }
        let is_unscheduled = |each: &&Value| each["type"] == "PodScheduled" && each["status"] == "False";
        let report = status["conditions"].items().iter().find(is_unscheduled);
        let report = report.or(Some(status).filter(|status| status["reason"].is_string()));
        Self {
            complaint: report.map(reason_and_message).unwrap_or_default(),
            trouble: report.and_then(Trouble::reported_in),
            ..own
        }
    }

    /// Whether it was made from the workload's present template. One of an earlier rollout may be what this one mends.
    pub fn is_of_present_rollout(&self, workload: &Value) -> bool {
        let (status, label) = (&workload["status"], |key: &str| self.labels[key].as_str());
        let by_label = match workload["kind"].text() {
            "Pod" | "Job" => Some(true),
            // The Deployment controller names its new ReplicaSet nowhere else.
            "Deployment" => label("pod-template-hash").and_then(|hash| {
                let mut messages = status["conditions"].items().iter().map(|each| each["message"].text());
                let message = messages.find(|message| message.to_lowercase().replace(' ', "").contains("replicaset\""));
                Some(message?.contains(&format!("-{hash}\"")))
            }),
            "StatefulSet" => label("controller-revision-hash").map(|hash| status["updateRevision"] == hash),
            "DaemonSet" => label("pod-template-generation").map(|generation| {
                workload["metadata"]["annotations"]["deprecated.daemonset.template.generation"] == generation
            }),
            _ => None,
        };
        by_label.unwrap_or_else(|| {
            let wanted = images(&workload["spec"]["template"]["spec"]);
            !wanted.is_empty() && wanted.iter().all(|image| self.images.contains(image))
        })
    }
}

fn images(spec: &Value) -> Vec<String> {
    let containers = spec["initContainers"].items().iter().chain(spec["containers"].items());
    containers.map(|container| container["image"].text().to_owned()).collect()
}

/// A container's termination message is left out, as it is often the tail of its log.
fn container_complaint(container: &Value) -> Option<String> {
    let state = &container["state"];
    Some(match (state["waiting"]["reason"].text(), exit(&container["lastState"])) {
        // Between two crashes it runs for a moment.
        ("", Some(last)) if state["running"].is_object() && container["ready"] == false => format!("it last {last}"),
        ("" | "ContainerCreating" | "PodInitializing", _) => exit(state)?,
        ("CrashLoopBackOff", Some(last)) => format!("CrashLoopBackOff: it last {last}"),
        _ => reason_and_message(&state["waiting"]),
    })
}

fn container_trouble(container: &Value) -> Option<Trouble> {
    let state = &container["state"];
    match Trouble::reported_in(&state["waiting"]) {
        Some(Trouble::Crash) | None => {
            let failure = [state, &container["lastState"]].into_iter().find(|state| exit(state).is_some());
            let ending = failure.map(|state| Trouble::reported_in(&state["terminated"]).unwrap_or(Trouble::Crash));
            ending.or(Trouble::reported_in(&state["waiting"]))
        }
        other => other,
    }
}

fn exit(state: &Value) -> Option<String> {
    let ended = &state["terminated"];
    let code = ended["exitCode"].as_i64().filter(|code| *code != 0)?;
    Some(format!("exited with {code} ({})", ended["reason"].as_str().unwrap_or("Error")))
}

pub fn reason_and_message(value: &Value) -> String {
    let parts = [value["reason"].text(), value["message"].text()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
