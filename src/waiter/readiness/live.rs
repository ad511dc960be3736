//! Accessors for a live object's fields, and the reasons that the readiness algorithms share.

use std::fmt;

use serde_json::Value;

use crate::catalog::group_of;
use crate::manifest::Fields;

pub const DELETING: &str = "it is being deleted";
pub const ROLLED_OUT: &str = "its pods are rolled out";
const MAX_MESSAGE: usize = 300;

#[derive(Clone, Copy)]
pub struct StatusView<'a> {
    pub group: &'a str,
    pub kind: &'a str,
    pub metadata: &'a Value,
    pub spec: &'a Value,
    pub status: &'a Value,
}

impl<'a> StatusView<'a> {
    pub fn new(object: &'a Value) -> Self {
        Self {
            group: group_of(object),
            kind: object.at("kind").text(),
            metadata: object.at("metadata"),
            spec: object.at("spec"),
            status: object.at("status"),
        }
    }

    pub fn is_deleting(self) -> bool {
        !self.metadata.at("deletionTimestamp").text().is_empty()
    }

    pub fn annotation(self, key: &str) -> Option<&'a str> {
        self.metadata.at("annotations").at(key).as_str()
    }

    pub fn generation(self) -> Option<i64> {
        self.metadata.at("generation").as_i64()
    }

    /// A count in the status. The API server leaves out those that are zero.
    pub fn count(self, field: &str) -> i64 {
        bounded(&self.status[field]).unwrap_or(0)
    }

    pub fn replicas(self) -> i64 {
        bounded(&self.spec["replicas"]).unwrap_or(1)
    }

    pub fn partition(self) -> Option<i64> {
        bounded(&self.spec["updateStrategy"]["rollingUpdate"]["partition"])
    }

    pub fn is_on_delete(self) -> bool {
        self.spec["updateStrategy"]["type"] == "OnDelete"
    }

    pub fn phase(self) -> &'a str {
        self.status["phase"].text()
    }

    pub fn describe_phase(self) -> String {
        match self.phase() {
            "" => "it has no phase".to_owned(),
            phase => format!("its phase is {}", brief(phase)),
        }
    }

    pub fn conditions(self) -> impl Iterator<Item = Condition<'a>> {
        self.status["conditions"].items().iter().map(Condition)
    }

    pub fn condition(self, kind: &str) -> Option<Condition<'a>> {
        self.conditions().find(|condition| condition.kind() == kind)
    }

    pub fn holds(self, kind: &str) -> Option<Condition<'a>> {
        self.conditions().find(|condition| condition.is(kind, "True"))
    }

    /// A reason to wait, unless the condition is True.
    pub fn lacks(self, kind: &str) -> Option<String> {
        if self.holds(kind).is_some() {
            return None;
        }
        Some(self.condition(kind).map_or_else(|| format!("it has no {kind} condition"), |found| found.to_string()))
    }

    pub fn lacks_address(self) -> Option<String> {
        self.status["loadBalancer"]["ingress"].items().is_empty().then(|| "it has no load-balancer address".to_owned())
    }

    pub fn lacks_cluster_ip(self) -> Option<String> {
        self.spec["clusterIP"].text().is_empty().then(|| "it has no cluster IP".to_owned())
    }

    /// A reason to wait unless `observedGeneration` is current. A missing one is 0, as in Go's typed structs.
    pub fn unobserved(self) -> Option<String> {
        let observed = self.status["observedGeneration"].as_i64().unwrap_or(0);
        self.generation().filter(|generation| *generation != observed).map(not_observed)
    }

    /// A reason to wait if the count in `field` is below `wanted`.
    pub fn short(self, field: &str, wanted: i64, adjective: &str) -> Option<String> {
        let count = self.count(field);
        (count < wanted).then(|| format!("{count} of {wanted} pods are {adjective}"))
    }

    /// A reason to wait if there are more pods than `wanted`.
    pub fn surplus(self, wanted: i64) -> Option<String> {
        let count = self.count("replicas");
        (count > wanted).then(|| format!("{} of its {count} pods have yet to go", count - wanted))
    }

    pub fn revisions_differ(self) -> Option<String> {
        (self.status["currentRevision"].text() != self.status["updateRevision"].text())
            .then(|| "its pods are not all at the new revision".to_owned())
    }

    /// The new ReplicaSet's share of the count in `field`, assuming that every old pod is in that count.
    pub fn new_pods(self, field: &str) -> i64 {
        let old = (self.count("replicas") - self.count("updatedReplicas")).max(0);
        (self.count(field) - old).max(0)
    }

    /// The reasons of the containers in the `waiting` state.
    pub fn waiting_containers(self) -> impl Iterator<Item = &'a str> {
        self.status["containerStatuses"].items().iter().filter_map(|it| it["state"]["waiting"]["reason"].as_str())
    }
}

/// A count, clamped to the 32 bits that Kubernetes gives it, so that sums cannot overflow.
pub fn bounded(count: &Value) -> Option<i64> {
    count.as_i64().map(|count| count.clamp(i32::MIN.into(), i32::MAX.into()))
}

pub fn not_observed(generation: i64) -> String {
    format!("its controller has not reported on generation {generation}")
}

/// A controller's text on one line, cut to a length that suits a report.
pub fn brief(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(MAX_MESSAGE) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

#[derive(Clone, Copy)]
pub struct Condition<'a>(pub &'a Value);

impl<'a> Condition<'a> {
    pub fn kind(self) -> &'a str {
        self.0["type"].text()
    }

    pub fn status(self) -> &'a str {
        self.0["status"].text()
    }

    pub fn reason(self) -> &'a str {
        self.0["reason"].text()
    }

    pub fn is(self, kind: &str, status: &str) -> bool {
        self.kind() == kind && self.status() == status
    }

    /// The condition's status as a boolean, from a JSON boolean or a string in any case.
    pub fn value(self) -> Option<bool> {
        self.0["status"].as_bool().or_else(|| self.status().to_ascii_lowercase().parse().ok())
    }

    pub fn generation(self) -> Option<i64> {
        self.0["observedGeneration"].as_i64().filter(|generation| *generation > 0)
    }
}

/// `Ready=False (Reason: message)`.
impl fmt::Display for Condition<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&brief(self.kind()))?;
        match &self.0["status"] {
            Value::String(status) => write!(formatter, "={}", brief(status))?,
            Value::Bool(status) => write!(formatter, "={status}")?,
            _ => {}
        }
        let message = if self.value() == Some(true) && self.kind() == "Ready" { "" } else { self.0["message"].text() };
        match (self.reason(), message) {
            ("", "") => Ok(()),
            (cause, "") | ("", cause) => write!(formatter, " ({})", brief(cause)),
            (reason, message) => write!(formatter, " ({}: {})", brief(reason), brief(message)),
        }
    }
}
