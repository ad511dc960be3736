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
            // Most objects are of these kinds, and to look into each would be a fiftieth of a run.
            "ConfigMap" | "Secret" | "Service" | "ServiceAccount" if owner.api_version() == "v1" => return None,
            _ if matches!(owner.group(), "rbac.authorization.k8s.io" | "apiextensions.k8s.io") => return None,
            "Pod" => &[],
            "CronJob" => &["spec", "jobTemplate", "spec", "template"],
            _ => &["spec", "template"],
        };
        let template = steps.iter().fold(owner.value(), |value, step| value.at(step));
        template.at("spec").at("containers").is_array().then_some(Self { owner, template, steps })
    }

    pub fn spec(self) -> &'a Value {
        self.template.at("spec")
    }

    pub fn template(self) -> &'a Value {
        self.template
    }

    /// Whether pods are created from the template unchanged. An operator may alter the template of a custom resource.
    pub fn are_as_written(self) -> bool {
        super::is_built_in(self.owner.group()) && self.owner.kind() != "PodTemplate"
            || self.owner.is("argoproj.io", "Rollout")
    }

    /// The owner's `spec.replicas`, or 1 if it has none.
    pub fn replicas(self) -> u64 {
        self.owner["spec"].at("replicas").as_u64().unwrap_or(1)
    }

    /// A pod label's value, including the labels that the Job controller adds.
    pub fn label(self, key: &str) -> Option<&'a str> {
        let is_added = self.owner.kind() == "Job" && matches!(key, "job-name" | "batch.kubernetes.io/job-name");
        self.labels().at(key).as_str().or(is_added.then(|| self.owner.name()))
    }

    /// The index and claim name of each PersistentVolumeClaim volume.
    pub fn claims(self) -> impl Iterator<Item = (usize, &'a str)> {
        let volumes = self.spec().at("volumes").items().iter().enumerate();
        volumes.filter_map(|(position, volume)| {
            Some((position, volume.at("persistentVolumeClaim").at("claimName").as_str()?))
        })
    }

    pub fn labels(self) -> &'a Value {
        self.template.at("metadata").at("labels")
    }

    /// The path of a field of the pod's `spec`, from the top of its owner.
    pub fn path(self, tail: FieldPath) -> FieldPath {
        self.template_path().join(field!["spec"]).join(tail)
    }

    pub fn template_path(self) -> FieldPath {
        FieldPath(self.steps.iter().map(|&step| step.into()).collect())
    }

    /// Each container and init container, with the name of its list and its position there.
    pub fn containers(self) -> impl Iterator<Item = (&'static str, usize, &'a Value)> {
        ["initContainers", "containers"].into_iter().flat_map(move |list| {
            self.spec().at(list).items().iter().enumerate().map(move |(index, container)| (list, index, container))
        })
    }

    pub fn service_account(self) -> &'a str {
        let named = [self.spec().at("serviceAccountName"), self.spec().at("serviceAccount")];
        named.into_iter().map(Value::text).find(|name| !name.is_empty()).unwrap_or("default")
    }

    /// Whether applying the owner starts a pod immediately.
    pub fn start_at_once(self) -> bool {
        let spec = &self.owner["spec"];
        self.owner.kind() != "CronJob"
            && spec.at("replicas") != 0
            && !spec.at("suspend").is_true()
            && !spec.at("paused").is_true()
    }

    /// Whether the pods run to completion, as opposed to being long-running.
    pub fn run_once(self) -> bool {
        matches!(self.spec().at("restartPolicy").text(), "Never" | "OnFailure")
    }
}

/// A container's `command` and `args`, joined by spaces.
pub fn script(container: &Value) -> String {
    container["command"].texts().chain(container["args"].texts()).collect::<Vec<&str>>().join(" ")
}
