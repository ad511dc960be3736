//! Does a pod that runs once come to an end?

use serde_json::Value;

use super::namespace::Namespace;
use super::{Inspector, Obstacle, Question};
use crate::manifest::{Edit, Fields, field};
use crate::model::release::Id;
use crate::model::release::pods::{Pods, script};

/// Parts of the names of images that serve until they are told to stop.
const SERVERS: &[&str] = &[
    "proxy",
    "envoy",
    "pgbouncer",
    "fluent",
    "filebeat",
    "promtail",
    "opentelemetry-collector",
    "otelcol",
    "jaeger-agent",
    "daprd",
    "cloudflared",
    "tailscale",
    "stunnel",
    "exporter",
    "dind",
];

/// Words with which one container stops another, or a container stops itself.
const STOPPERS: &[&str] =
    &["quitquitquit", "kill", "shutdown", "scuttle", "linkerd-await", "kubexit", "trap ", "sigterm"];

/// A mesh or an agent that adds a container to the pods that ask for it, or whose namespace does.
struct Injector {
    name: &'static str,
    /// The label or annotation of a pod that turns it on or off, and the values that do so.
    switch: (&'static str, &'static str, &'static str),
    /// A pod's annotation that makes the container end with the others when it is "true".
    ends: &'static str,
    /// The labels or annotations of a namespace that turn it on, with any value but `disabled`.
    of_namespace: &'static [&'static str],
}

const INJECTORS: &[Injector] = &[
    Injector {
        name: "Istio",
        switch: ("sidecar.istio.io/inject", "true", "false"),
        ends: "sidecar.istio.io/nativeSidecar",
        of_namespace: &["istio-injection", "istio.io/rev"],
    },
    Injector {
        name: "Linkerd",
        switch: ("linkerd.io/inject", "enabled", "disabled"),
        ends: "config.alpha.linkerd.io/proxy-enable-native-sidecar",
        of_namespace: &["linkerd.io/inject"],
    },
    Injector {
        name: "Kuma",
        switch: ("kuma.io/sidecar-injection", "enabled", "disabled"),
        ends: "",
        of_namespace: &["kuma.io/sidecar-injection"],
    },
    Injector {
        name: "Dapr",
        switch: ("dapr.io/enabled", "true", "false"),
        ends: "dapr.io/enable-native-sidecar",
        of_namespace: &[],
    },
    Injector {
        name: "Consul",
        switch: ("consul.hashicorp.com/connect-inject", "true", "false"),
        ends: "",
        of_namespace: &[],
    },
    Injector {
        name: "Vault",
        switch: ("vault.hashicorp.com/agent-inject", "true", "false"),
        ends: "vault.hashicorp.com/agent-pre-populate-only",
        of_namespace: &[],
    },
];

/// Whether a container of the pod only sleeps, or is probed as a server is.
pub fn never_ends(pods: Pods) -> bool {
    pods.spec()["containers"].items().iter().any(|it| idles(it) || it["readinessProbe"].is_object())
}

pub(super) fn idles(container: &Value) -> bool {
    let script = script(container);
    let last = script.trim_end_matches([' ', '\n', ';']);
    let endless_loop = (last.contains("while true") || last.contains("while :"))
        && last.ends_with("done")
        && !["break", "exit", "return"].iter().any(|it| last.contains(it));
    let sleeps_for_days = last.rsplit_once("sleep ").is_some_and(|(_, time)| {
        matches!(time, "infinity" | "inf") || time.parse::<u64>().is_ok_and(|seconds| seconds >= 86_400)
    });
    // `work || sleep infinity` stays only after a failure.
    (sleeps_for_days || last.ends_with("tail -f /dev/null") || endless_loop && !last.contains("set -e"))
        && !last.contains("||")
        && !last.contains("exit")
}

fn serves(container: &Value) -> bool {
    let image = container["image"].text().rsplit('/').next().unwrap_or_default();
    let is_scripted = container["command"].texts().next().is_some_and(|program| program.ends_with("sh"));
    let is_named = SERVERS.iter().any(|part| image.split([':', '@']).next().is_some_and(|name| name.contains(part)));
    idles(container) || !is_scripted && (is_named || container["readinessProbe"].is_object())
}

impl Inspector<'_, '_> {
    pub(super) fn ending(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let object = self.release.object(id);
        let containers = pods.spec()["containers"].items();
        let stops = |container: &Value| {
            let variables = container["env"].items().iter().map(|it| it["name"].text());
            let text = variables.fold(script(container), |text, name| text + " " + name).to_lowercase();
            // A flag that only lets the proxy be stopped does not stop it.
            STOPPERS.iter().any(|word| text.replace("--quitquitquit", "").contains(word)) || text.contains("istio_quit")
        };
        if !object.is("batch", "Job") && object.kind() != "Pod" || !pods.run_once() || containers.iter().any(stops) {
            return None;
        }
        // Whether a Pod should end is for its waiter to say.
        if object.kind() == "Pod" && never_ends(pods) {
            return None;
        }
        let Some(position) = containers.iter().position(|it| idles(it) || containers.len() > 1 && serves(it)) else {
            return self.injected(id, pods);
        };
        let cause =
            format!("`{}` runs until it is stopped, so the pod never completes", containers[position]["name"].text());
        let help = if containers.len() > 1 {
            "Move it to `initContainers` with `restartPolicy: Always`, so that it is stopped when the work is done."
        } else {
            "Have it exit when its work is done, or run it as a Deployment."
        };
        let obstacle = Obstacle::new(Question::Ending, pods.path(field!["containers", position]), "never ends", cause);
        Some(obstacle.only_if("nothing stops that container").help(help))
    }

    fn injected(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let namespace = self.namespace_of(id);
        let injector = INJECTORS.iter().find(|injector| injector.adds_to(pods, &namespace))?;
        let (name, (key, _, off)) = (injector.name, injector.switch);
        let cause = format!("{name} adds a container to its pod that outlives the work, so the pod never completes");
        let section = if pods.labels()[key].is_null() && name != "Istio" { "annotations" } else { "labels" };
        let field = pods.metadata_path(field![section, key]);
        let obstacle = Obstacle::new(Question::Ending, field.clone(), format!("{name} injects here"), cause)
            .only_if(format!("nothing has {name} end that container"))
            .shared(format!("the sidecar of {name}"))
            .help(match injector.ends {
                "" => "Have the sidecar run as a native one, or stop it when the work is done.".to_owned(),
                ends => format!("If the pod needs {name}, annotate it with `{ends}: \"true\"`."),
            });
        // A pod that asks for the sidecar needs it.
        let cure = Edit::set(self.release.object(id), field, off.into());
        Some(if mark(&pods.template()["metadata"], key).is_some() {
            obstacle
        } else {
            obstacle.cure(format!("set `{key}: \"{off}\"` on the pod"), cure)
        })
    }
}

impl Injector {
    fn adds_to(&self, pods: Pods, namespace: &Namespace) -> bool {
        let ((key, on, _), pod) = (self.switch, &pods.template()["metadata"]);
        let of_namespace = |key: &str| namespace.own.as_ref().and_then(|own| mark(&own.object["metadata"], key));
        let by_namespace = self.of_namespace.iter().find_map(|key| of_namespace(key));
        let is_asked = mark(pod, key).map_or(by_namespace.is_some(), |value| value == on);
        is_asked
            && (by_namespace != Some("disabled") || mark(pod, key).is_some() && self.name != "Istio")
            && mark(pod, self.ends).or(of_namespace(self.ends)) != Some("true")
            && !pods.spec()["hostNetwork"].is_true()
    }
}

fn mark<'v>(metadata: &'v Value, key: &str) -> Option<&'v str> {
    metadata["labels"][key].as_str().or(metadata["annotations"][key].as_str())
}
