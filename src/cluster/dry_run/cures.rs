//! A dry run meets the cluster as it is now. The real write meets it after the deploy's earlier writes and hooks, which
//! may cure the refusal.

use std::collections::BTreeSet;

use http::Method;
use serde_json::{Value, json};

use super::plan::PlannedWrite;
use super::{DryRunContext, status};
use crate::cluster::api::Api;
use crate::manifest::{Fields, Object};
use crate::model::release::pods::{Pods, script};
use crate::model::release::{RefusalReason, Release, is_built_in};

const ADMISSION_GROUP: &str = "admissionregistration.k8s.io";
const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
/// What the built-in admission plugins consult.
const ADMISSION_INPUTS: [&str; 6] =
    ["Namespace", "LimitRange", "ResourceQuota", "PriorityClass", "RuntimeClass", "StorageClass"];
const UNLESS_A_HOOK_CURES: &str = "no hook that runs before it cures that";

pub enum RefusalOutlook {
    Stands,
    /// The refusal stands if this holds.
    StandsIf(&'static str),
    /// The deploy first changes what the answer rests on, so the dry run says nothing.
    Moot,
}

pub struct RefusedWrite<'a> {
    pub release: &'a Release<'a>,
    pub context: &'a DryRunContext,
    pub write: &'a PlannedWrite<'a>,
    /// The writes that come before it and change something.
    pub earlier: &'a [&'a PlannedWrite<'a>],
    pub reason: RefusalReason,
    pub status: &'a Value,
}

impl RefusedWrite<'_> {
    pub async fn outlook(&self, api: &Api) -> RefusalOutlook {
        let object = self.write.object;
        if self.is_moot() {
            return RefusalOutlook::Moot;
        }
        let condition = match self.reason {
            RefusalReason::Quota => Some("nothing frees that quota first"),
            RefusalReason::Denied if self.is_denied_by_own_admission() => {
                Some("the release's own admission control answers in the same way during the deploy")
            }
            RefusalReason::Denied => self.earlier_pods().next().map(|_| UNLESS_A_HOOK_CURES),
            _ if object.kind() == "Job" && self.write.live.is_some_and(has_time_to_live) => {
                Some("the old Job has not been collected by then")
            }
            RefusalReason::Invalid | RefusalReason::Immutable if self.may_get_new_schema() => {
                Some("its CRD stays as it is in the cluster")
            }
            // The server judges a new object of a built-in kind by its content alone.
            _ if self.write.live.is_none() && is_built_in(object.group()) && !object.is("", "Service") => None,
            _ => self.may_be_cured_by_a_hook(api).await.then_some(UNLESS_A_HOOK_CURES),
        };
        condition.map_or(RefusalOutlook::Stands, RefusalOutlook::StandsIf)
    }

    fn is_moot(&self) -> bool {
        let object = self.write.object;
        let mut earlier = self.earlier.iter().map(|write| write.object);
        if let Some(namespace) = status::missing_namespace(self.status) {
            // Helm makes its release's namespace or fails before any write. Other tools make one as their settings say.
            return namespace == self.context.namespace
                || !(self.context.is_tool_known && self.context.setup.waiter.is_plain_helm())
                || !self.release.find("", "Namespace", namespace, None).is_empty();
        }
        match self.reason {
            RefusalReason::Invalid | RefusalReason::Immutable => earlier.any(|other| {
                defines(other, object)
                    || other.group() == ADMISSION_GROUP && other.kind().starts_with("Mutating")
                    || other.is("", "Service") && self.message().contains("already allocated")
            }),
            RefusalReason::Denied => earlier.any(|other| {
                ADMISSION_INPUTS.contains(&other.kind())
                    || other.group() == ADMISSION_GROUP
                    || !is_built_in(other.group())
                    || other.is("", "ServiceAccount") && object.is("", "Pod")
                    || self.mentions(other)
            }),
            _ => false,
        }
    }

    fn message(&self) -> &str {
        self.status["message"].text()
    }

    fn has_word(&self, word: &str) -> bool {
        let is_separator = |character: char| !character.is_alphanumeric() && !"-.".contains(character);
        !word.is_empty() && self.message().split(is_separator).any(|part| part.trim_end_matches('.') == word)
    }

    /// Objects of one release often share a name, so for a namesake the message must name its kind as well.
    fn mentions(&self, other: &Object) -> bool {
        self.has_word(other.name())
            && (other.name() != self.write.object.name()
                || self.message().to_lowercase().contains(&other.kind().to_lowercase()))
    }

    fn is_denied_by_own_admission(&self) -> bool {
        let objects = self.release.objects().iter().chain(self.release.previous_objects());
        objects.filter(|object| object.group() == ADMISSION_GROUP).any(|own| {
            let webhooks = own["webhooks"].items().iter().map(|webhook| webhook["name"].text());
            webhooks.chain([own.name()]).any(|name| self.has_word(name))
        })
    }

    /// Whether a CRD that is not among the planned writes may be applied first: from `crds/`, or by another deploy.
    fn may_get_new_schema(&self) -> bool {
        let object = self.write.object;
        let mut others = self.release.unit.other_objects.crds(object.group(), object.kind());
        !is_built_in(object.group())
            && (self.context.flags.applies_unseen_crds
                || self.release.own_crd(object.group(), object.kind()).is_none() && others.next().is_some())
    }

    /// The pods that run before the write is sent, each with its namespace.
    fn earlier_pods(&self) -> impl Iterator<Item = (&str, Pods<'_>)> {
        let finished = self.earlier.iter().filter(|other| other.stage < self.write.stage);
        finished.filter_map(|other| Some((other.namespace, Pods::of(other.object)?)))
    }

    /// Nobody can tell what an image does, so any pod that is able to change the object is taken to do so.
    async fn may_be_cured_by_a_hook(&self, api: &Api) -> bool {
        let mut accounts = BTreeSet::new();
        for (namespace, pods) in self.earlier_pods() {
            // Such a pod may bring credentials of its own.
            let runs_a_client = pods.containers().any(|(_, _, container)| {
                let words = format!("{} {}", container["image"].text(), script(container)).to_lowercase();
                ["kubectl", "kubeconfig", "delete"].iter().any(|word| words.contains(word))
            });
            if runs_a_client || self.binds_a_role_to(pods.service_account()) {
                return true;
            }
            accounts.insert((namespace, pods.service_account()));
        }
        for (namespace, account) in accounts {
            if self.may_write(api, namespace, account).await.unwrap_or(true) {
                return true;
            }
        }
        false
    }

    fn binds_a_role_to(&self, account: &str) -> bool {
        let bindings = self.earlier.iter().filter(|other| other.object.group() == RBAC_GROUP);
        let mut subjects = bindings.flat_map(|binding| binding.object["subjects"].items());
        let has_new_role =
            self.earlier.iter().any(|other| other.object.group() == RBAC_GROUP && other.object["rules"].is_array());
        has_new_role && account != "default"
            || subjects.any(|subject| subject["name"] == account || subject["kind"] != "ServiceAccount")
    }

    /// Asks whether a service account may change the object or its CRD. `None` where we may not ask.
    async fn may_write(&self, api: &Api, namespace: &str, account: &str) -> Option<bool> {
        let object = self.write.object;
        let resource = api.resolve(object.group(), object.version(), object.kind()).await.ok()??;
        let mut targets = vec![json!({
            "group": resource.group, "resource": resource.plural, "name": object.name(),
            "namespace": if resource.namespaced { self.write.namespace } else { "" },
        })];
        if !is_built_in(object.group()) {
            let crds = "customresourcedefinitions";
            targets.push(json!({"group": "apiextensions.k8s.io", "resource": crds, "name": resource.name()}));
        }
        for mut attributes in targets {
            for verb in ["delete", "patch", "update"] {
                attributes["verb"] = verb.into();
                let review = json!({"spec": {
                    "user": format!("system:serviceaccount:{namespace}:{account}"),
                    "groups": ["system:authenticated", "system:serviceaccounts", format!("system:serviceaccounts:{namespace}")],
                    "resourceAttributes": attributes,
                }});
                let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
                let (_, answer) = api.submit(Method::POST, path, "application/json", &review).await.ok()?;
                if serde_json::from_slice::<Value>(&answer).ok()?["status"]["allowed"].as_bool()? {
                    return Some(true);
                }
            }
        }
        Some(false)
    }
}

fn defines(crd: &Object, object: &Object) -> bool {
    crd.kind() == "CustomResourceDefinition"
        && crd["spec"]["group"] == object.group()
        && crd["spec"]["names"]["kind"] == object.kind()
}

fn has_time_to_live(job: &Object) -> bool {
    job["spec"]["ttlSecondsAfterFinished"].is_number()
}
