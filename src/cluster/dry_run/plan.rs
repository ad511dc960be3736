//! Works out which request the deploy tool sends for each object, and in which order.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::DryRunContext;
use crate::cluster::counterparts::last_applied;
use crate::manifest::{Fields, Object};
use crate::model::release::{LiveKey, Release, Waiter};
use crate::waiter::writing::{Applier, Method};
use crate::waiter::{self, is_in_crds_folder};

const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteRequest {
    Create,
    /// The tool deletes the live object first. A dry run cannot, but the server checks a name only after all else.
    Recreate,
    Apply {
        force: bool,
    },
    /// Client-side apply.
    Patch,
    Replace,
    /// Helm moves the fields that it wrote client-side to its server-side manager, and then applies.
    MigrateAndApply {
        force: bool,
    },
    /// The exact request is unknown, so only a refusal of both server-side apply and the whole object counts.
    Unknown,
}

pub struct PlannedWrite<'a> {
    pub object: &'a Object,
    pub namespace: &'a str,
    pub stage: usize,
    pub is_hook: bool,
    pub live: Option<&'a Object>,
    /// The manifest that was applied last.
    pub original: Option<Value>,
    /// The object as it is sent.
    pub body: Value,
    /// `None` where no dry run could stand for the real write.
    pub request: Option<WriteRequest>,
    /// The write creates the object or may alter it.
    pub changes: bool,
}

/// The field manager that each tool writes as. Helm's does not depend on the name of its program.
pub fn field_manager(waiter: Waiter) -> &'static str {
    match waiter {
        Waiter::Helm3 | Waiter::Helm4 => "helm",
        Waiter::FluxHelm => "helm-controller",
        Waiter::FluxKustomize => "kustomize-controller",
        Waiter::Argocd => "argocd-controller",
        Waiter::Kapp => "kapp",
    }
}

pub fn is_helm(waiter: Waiter) -> bool {
    waiter.is_plain_helm() || waiter == Waiter::FluxHelm
}

/// The first write of each object, in the tool's order.
pub fn writes<'a>(release: &'a Release<'a>, context: &'a DryRunContext) -> Vec<PlannedWrite<'a>> {
    let schedule = waiter::behaviour(release, &context.setup).schedule(context.operation);
    let writing = Applier::new(release, &context.setup);
    let mut tasks: Vec<_> = schedule.tasks.iter().enumerate().collect();
    tasks.retain(|(position, task)| schedule.tasks_of(task.id).first() == Some(position));
    let mut namesakes: HashMap<LiveKey, usize> = HashMap::default();
    for object in release.objects() {
        *namesakes.entry(release.live_key(object)).or_default() += 1;
    }

    let mut planned = Vec::new();
    for (_, task) in tasks {
        let object = release.object(task.id);
        let key = release.live_key(object);
        let known = release.live_object(object);
        let live = known.flatten();
        let recorded = context.recorded.get(&key).map(|old| old.full_value().clone());
        let original = if is_helm(context.setup.waiter) { recorded } else { live.and_then(last_applied) };
        let body = context.body(object, task.hook);
        let is_unchanged = !task.hook
            && original.as_ref().is_none_or(|original| original == object.full_value())
            && live.is_some_and(|live| is_part_of(&body, live.value()));
        let mut write = PlannedWrite {
            object,
            namespace: release.namespace(task.id).unwrap_or_default(),
            stage: task.stage,
            is_hook: task.hook,
            live,
            original,
            body,
            request: None,
            changes: !is_unchanged,
        };
        let is_being_deleted = live.is_some_and(|live| live["metadata"]["deletionTimestamp"].is_string());
        let is_written_once = namesakes.get(&key) == Some(&1) && !(task.hook && context.recorded.contains_key(&key));
        if known.is_some()
            && is_written_once
            && !is_being_deleted
            && !writing.keeps_live_fields(task.id)
            && is_sent_as_written(object, context.setup.waiter)
        {
            write.request = Some(context.request(&write, writing.method(task.id)));
        }
        planned.push(write);
    }
    planned
}

fn is_sent_as_written(object: &Object, waiter: Waiter) -> bool {
    if is_helm(waiter) {
        return !(object.kind() == "CustomResourceDefinition" && is_in_crds_folder(object));
    }
    // Flux decrypts, substitutes and skips as these marks say, with inputs that may be out of sight.
    let marks = ["kustomize.toolkit.fluxcd.io/ssa", "kustomize.toolkit.fluxcd.io/reconcile"];
    object["sops"].is_null()
        && !marks.iter().any(|mark| object.annotation(mark).or(object.label(mark)).is_some())
        && !(waiter == Waiter::FluxKustomize && object.value().to_string().contains("${"))
}

/// Whether `whole` has every value that `part` states.
fn is_part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(fields), _) => fields.iter().all(|(key, value)| is_part_of(value, &whole[key])),
        (Value::Array(items), _) => {
            items.len() == whole.items().len()
                && items.iter().zip(whole.items()).all(|(own, live)| is_part_of(own, live))
        }
        _ => part == whole,
    }
}

impl DryRunContext {
    /// Helm marks each object but a hook as its release's.
    fn body(&self, object: &Object, is_hook: bool) -> Value {
        let mut body = object.full_value().clone();
        if let Some(name) = self.release.as_ref().filter(|_| is_helm(self.setup.waiter) && !is_hook) {
            let annotations = json!({RELEASE_NAME: name, RELEASE_NAMESPACE: self.namespace});
            let marks = json!({"metadata": {"labels": {MANAGED_BY: "Helm"}, "annotations": annotations}});
            json_patch::merge(&mut body, &marks);
        }
        body
    }

    fn request(&self, write: &PlannedWrite, method: Method) -> WriteRequest {
        let waiter = self.setup.waiter;
        let is_server_side = match waiter {
            Waiter::Helm4 => self.setup.server_side != Some(false) && !self.setup.replaces,
            Waiter::FluxHelm => self.setup.server_side.unwrap_or(method == Method::ServerSide),
            _ => method == Method::ServerSide,
        };
        // Helm never forces a hook. The controllers force every write.
        let force = !waiter.is_plain_helm() || self.flags.forces_conflicts && !write.is_hook;
        let Some(live) = write.live else {
            return match (self.is_tool_known, is_server_side) {
                (false, _) => WriteRequest::Unknown,
                (true, true) => WriteRequest::Apply { force },
                (true, false) => WriteRequest::Create,
            };
        };
        let has_written = |operation: &str| {
            let mut managers = live["metadata"]["managedFields"].items().iter();
            managers.any(|entry| entry["manager"] == field_manager(waiter) && entry["operation"] == operation)
        };
        match method {
            Method::Recreate => WriteRequest::Recreate,
            _ if !self.is_tool_known || waiter == Waiter::Kapp => WriteRequest::Unknown,
            _ if is_helm(waiter) && self.release.is_none() => WriteRequest::Unknown,
            _ if is_server_side && is_helm(waiter) && has_written("Update") && !write.is_hook => {
                WriteRequest::MigrateAndApply { force }
            }
            // The controllers first take over what other managers wrote, which a dry run cannot do.
            _ if is_server_side && !waiter.is_plain_helm() && !has_written("Apply") => WriteRequest::Unknown,
            _ if is_server_side => WriteRequest::Apply { force },
            _ if write.is_hook && is_helm(waiter) => WriteRequest::Create,
            Method::Replace => WriteRequest::Replace,
            _ => WriteRequest::Patch,
        }
    }

    /// Why Helm would not adopt the live object, which is new to the release.
    pub(super) fn foreign_owner(&self, write: &PlannedWrite) -> Option<String> {
        let (name, live) = (self.release.as_deref()?, write.live?);
        let is_adopted = write.original.is_none() && !write.is_hook && write.request.is_some();
        if !is_adopted || !is_helm(self.setup.waiter) || self.flags.takes_ownership {
            return None;
        }
        match live.annotation(RELEASE_NAME).zip(live.annotation(RELEASE_NAMESPACE)) {
            Some((owner, namespace)) if owner != name || namespace != self.namespace => {
                Some(format!("it belongs to the release {owner} in the namespace {namespace}"))
            }
            Some(_) if live.label(MANAGED_BY) == Some("Helm") => None,
            _ if self.is_tool_known && self.setup.waiter.is_plain_helm() => {
                Some("it exists, and lacks the label and annotations that mark it as this release's".to_owned())
            }
            _ => None,
        }
    }
}
