//! The pods that an object runs.

use serde_json::Value;

use crate::manifest::{FieldPath, Fields, Object, field};

#[derive(Clone, Copy, Debug)]
pub struct Pods<'a> {
    owner: &'a Object,
    template: &'a Value,
    steps: &'static [&'static str],
}

impl<'a> Pods<'a> {
    /// Any kind with a pod template in the usual place counts, so that an Argo Rollout is read like a Deployment.
    pub fn of(owner: &'a Object) -> Option<Self> {
        let steps: &[&str] = match owner.kind() {
            "Pod" => &[],
            "CronJob" => &["spec", "jobTemplate", "spec", "template"],
            _ => &["spec", "template"],
        };
        let template = steps.iter().fold(owner.value(), |value, step| &value[step]);
        template["spec"]["containers"].is_array().then_some(Self { owner, template, steps })
    }

    pub fn spec(self) -> &'a Value {
        &self.template["spec"]
    }

    pub fn labels(self) -> &'a Value {
        &self.template["metadata"]["labels"]
    }

    /// The path of a field of the pod's `spec`, from the top of its owner.
    pub fn path(self, tail: FieldPath) -> FieldPath {
        FieldPath(self.steps.iter().map(|&step| step.into()).collect()).join(field!["spec"]).join(tail)
    }

    /// Each container and init container, with the name of its list and its position there.
    pub fn containers(self) -> impl Iterator<Item = (&'static str, usize, &'a Value)> {
        ["initContainers", "containers"].into_iter().flat_map(move |list| {
            self.spec()[list].items().iter().enumerate().map(move |(index, container)| (list, index, container))
        })
    }

    pub fn service_account(self) -> &'a str {
        let named = [&self.spec()["serviceAccountName"], &self.spec()["serviceAccount"]];
        named.into_iter().map(Value::text).find(|name| !name.is_empty()).unwrap_or("default")
    }

    /// Whether applying the owner starts a pod there and then.
    pub fn start_at_once(self) -> bool {
        let spec = &self.owner["spec"];
        self.owner.kind() != "CronJob"
            && spec["replicas"] != 0
            && !spec["suspend"].is_true()
            && !spec["paused"].is_true()
    }

    /// Whether they run to completion, where others serve.
    pub fn run_once(self) -> bool {
        matches!(self.spec()["restartPolicy"].text(), "Never" | "OnFailure")
    }
}
