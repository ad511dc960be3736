//! An object of the wait: what is asked of it, and what is known of it.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::helm_view::{Criterion, HelmView};
use super::judge::{WaitState, WaitStatus};
use crate::catalog::Entry;
use crate::catalog::expr::Expr;
use crate::cluster::error::one_line;
use crate::cluster::{CONVERTED_ANNOTATION, Error};
use crate::manifest::{Fields, Object};
use crate::model::policy::{Authority, Decision, Policy, WAIT_ANNOTATION};
use crate::model::release::LiveKey;
use crate::model::release::{Release, Settings, Unit};
use crate::waiter::readiness::{self, FAILED_ANNOTATION, READY_ANNOTATION, Truth};

const TESTS: [&str; 2] = [READY_ANNOTATION, FAILED_ANNOTATION];

/// A subject's position in the wait.
pub type SubjectId = usize;

pub struct WaitSubject {
    pub manifest: Object,
    /// `None` once its kind is known to have no namespace.
    pub namespace: Option<String>,
    /// The object is outside the default namespace, so its name alone would mislead.
    elsewhere: bool,
    decision: Decision,
    pub entry: Option<Arc<Entry>>,
    /// From the input or the facts, for when the live one may not be read.
    pub crd: Option<Object>,
    /// The object's kind is not in the catalogue, and its CRD has room for a status.
    pub expects_status: bool,
    pub criterion: Criterion,
    /// A hook that was asked for. Its event may not have fired, or its delete policy may have removed it.
    pub may_be_absent: bool,
    /// A claim that a workload of this wait mounts.
    pub mounted: bool,
    /// A claim's class waits for a consumer, by the cluster facts.
    pub known_to_wait: bool,
    pub live: LiveObject,
    /// Why `live` may be out of date.
    pub lost: Option<String>,
    pub status: WaitStatus,
    /// Since when it has had its present kind of trouble.
    pub troubled_since: Instant,
}

pub enum LiveObject {
    Unread,
    /// The cluster does not serve its kind.
    Unserved,
    Absent,
    Present(Observation),
    /// The object was deleted during this wait. The observation is the last one before that.
    Gone(Observation),
}

pub struct Observation {
    pub object: Rc<Value>,
    pub truth: Truth,
    /// Since when we have known this status to be older than the spec.
    pub lagging_since: Option<Instant>,
}

/// One subject for each distinct object, in the order of the input.
pub fn plan(
    objects: &[Object],
    namespace: &str,
    settings: &Settings,
    helm: Option<&HelmView>,
) -> Result<Vec<WaitSubject>, Error> {
    let unit = Unit { objects: objects.to_vec(), namespace: Some(namespace.to_owned()), ..Unit::default() };
    let release = Release::new(&unit, settings);
    let (mut subjects, mut positions) = (Vec::new(), HashMap::default());
    for (id, object) in objects.iter().enumerate() {
        let own_namespace = object.namespace().unwrap_or(namespace);
        let (decision, entry) = (release.policy(id), release.entry(id).cloned());
        let mut subject = WaitSubject {
            manifest: object.clone(),
            namespace: Some(own_namespace.to_owned()),
            elsewhere: own_namespace != namespace,
            decision,
            crd: entry.as_ref().filter(|entry| entry.inferred).and_then(|_| release.crd(object.group(), object.kind())),
            entry,
            expects_status: false,
            criterion: Criterion::Policy,
            troubled_since: Instant::now(),
            may_be_absent: hook_events(object).is_some() && object.annotation(CONVERTED_ANNOTATION).is_none(),
            mounted: false,
            known_to_wait: waits_by_facts(object, settings),
            live: LiveObject::Unread,
            lost: None,
            status: WaitStatus::unread(),
        };
        match (helm.map(|helm| helm.criterion(&subject)), subject.left_out()) {
            (Some(Some(criterion)), _) if !object.name().is_empty() => subject.criterion = criterion,
            (Some(_), _) => continue,
            (None, Some(why)) => subject.status = WaitStatus::new(WaitState::Skipped, why),
            (None, None) => subject.check_annotations()?,
        }
        // Of two copies the later is applied last. A hook that shares an object's name does not displace it.
        let identity = (LiveKey::of(object.value(), namespace), subject.may_be_absent);
        match positions.get(&identity).and_then(|position| subjects.get_mut(*position)) {
            Some(earlier) if !object.name().is_empty() => *earlier = subject,
            _ => {
                positions.insert(identity, subjects.len());
                subjects.push(subject);
            }
        }
    }
    mark_mounted(&mut subjects);
    Ok(subjects)
}

impl WaitSubject {
    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.manifest.is(group, kind)
    }

    /// Whether the object's kind has no test of readiness.
    pub fn is_data(&self) -> bool {
        self.entry.as_ref().is_some_and(|entry| entry.ready.is_none())
    }

    pub fn is_watched(&self) -> bool {
        self.status.state != WaitState::Skipped
    }

    pub fn is_unread(&self) -> bool {
        self.is_watched() && matches!(self.live, LiveObject::Unread) && self.lost.is_none()
    }

    pub fn present(&self) -> Option<&Observation> {
        match &self.live {
            LiveObject::Present(sighting) => Some(sighting),
            _ => None,
        }
    }

    pub fn last_seen(&self) -> Option<&Observation> {
        match &self.live {
            LiveObject::Present(sighting) | LiveObject::Gone(sighting) => Some(sighting),
            _ => None,
        }
    }

    pub fn is_hook(&self) -> bool {
        matches!(self.criterion, Criterion::Hook(_))
    }

    /// Where nobody has stated a policy, one on the live object counts: a post-renderer may have written it.
    pub fn decision(&self) -> Decision {
        let stated_live = || self.live_annotation(WAIT_ANNOTATION)?.parse().ok();
        match Some(self.decision).filter(|own| own.by == Authority::Catalogue).and_then(|_| stated_live()) {
            Some(policy) => Decision { policy, by: Authority::Annotation, whole_kind: false },
            None => self.decision,
        }
    }

    pub fn has_test(&self, annotation: &str) -> bool {
        self.manifest.annotation(annotation).or_else(|| self.live_annotation(annotation)).is_some()
    }

    pub fn has_tests(&self) -> bool {
        TESTS.into_iter().any(|test| self.has_test(test))
    }

    /// The user has said what to wait for, so none of our own allowances apply.
    pub fn is_insisted_on(&self) -> bool {
        self.decision().by != Authority::Catalogue || self.has_test(READY_ANNOTATION)
    }

    fn live_annotation(&self, key: &str) -> Option<&str> {
        self.present()?.object["metadata"]["annotations"][key].as_str()
    }

    /// Takes in the object as it now is. `status_lags` says that its status was last written before its spec.
    pub fn see(&mut self, object: Rc<Value>, status_lags: bool) {
        let same = |field: &str, before: &Observation| before.object.pointer(field) == object.pointer(field);
        let earlier =
            self.present().filter(|before| same("/metadata/uid", before) && same("/metadata/generation", before));
        let lagging_since = match earlier {
            Some(before) => before.lagging_since.filter(|_| status_lags && same("/status", before)),
            None => status_lags.then(Instant::now),
        };
        let truth = self.truth_of(&object);
        self.live = LiveObject::Present(Observation { object, truth, lagging_since });
    }

    pub fn miss(&mut self) {
        self.live = match std::mem::replace(&mut self.live, LiveObject::Absent) {
            LiveObject::Present(last) | LiveObject::Gone(last) => LiveObject::Gone(last),
            LiveObject::Unread | LiveObject::Unserved | LiveObject::Absent => LiveObject::Absent,
        };
    }

    /// The manifest's tests outrank the live object's.
    fn truth_of(&self, live: &Value) -> Truth {
        let mut live = std::borrow::Cow::Borrowed(live);
        // Deletion is weighed apart, since a Job that finished is no less finished for being collected.
        if live["metadata"]["deletionTimestamp"].is_string()
            && let Some(metadata) = live.to_mut().get_mut("metadata").and_then(Value::as_object_mut)
        {
            metadata.remove("deletionTimestamp");
        }
        for key in TESTS {
            if let Some(test) = self.manifest.annotation(key)
                && live["metadata"]["annotations"][key] != test
                && let Some(metadata) = live.to_mut().get_mut("metadata").and_then(Value::as_object_mut)
                && let Value::Object(annotations) =
                    metadata.entry("annotations").or_insert_with(|| serde_json::json!({}))
            {
                annotations.insert(key.to_owned(), test.into());
            }
        }
        let mut truth = readiness::truth(&live, self.entry.as_deref());
        // Data has no controller to hear from, even where it has tests of its own.
        truth.observed |= live["status"].is_null() && self.is_data() && !self.expects_status;
        // An expression's error may quote the values that it met.
        if self.is("", "Secret") && TESTS.iter().any(|key| live["metadata"]["annotations"][key].is_string()) {
            truth.reason.truncate(truth.reason.find(':').unwrap_or(truth.reason.len()));
        }
        truth
    }

    /// `Kind/name`, fit to print.
    pub fn label(&self) -> String {
        match self.namespace.as_ref().filter(|_| self.elsewhere) {
            Some(namespace) => one_line(&format!("{} in {namespace}", self.manifest)),
            None => one_line(&self.manifest.to_string()),
        }
    }

    fn left_out(&self) -> Option<&'static str> {
        let object = &self.manifest;
        if self.decision.policy == Policy::Skip {
            return Some(match self.decision.by {
                Authority::Catalogue => "its policy is skip, by the catalogue",
                Authority::Annotation => "its policy is skip, by its annotation",
                Authority::Configuration => "its policy is skip, by the configuration",
                Authority::Flag => "its policy is skip, by --policy",
            });
        }
        let local = object.annotation("config.kubernetes.io/local-config").is_some_and(|local| local != "false");
        if local || matches!(object.group(), "kapp.k14s.io" | "kbld.k14s.io" | "kustomize.config.k8s.io") {
            return Some("it configures a tool, and is never applied");
        }
        if object.name().is_empty() {
            return Some("it has no name to find it by");
        }
        let mut events = hook_events(object).filter(|_| self.may_be_absent)?;
        let deploys = events.any(|event| ["install", "upgrade", "Sync"].iter().any(|stage| event.ends_with(stage)));
        match (deploys, self.is_insisted_on()) {
            (true, true) => None,
            (true, false) => Some("it is a hook, which the deploy tool waits for itself"),
            (false, _) => Some("it is a hook that no deploy runs"),
        }
    }

    /// A slip in one of these would otherwise show only as a timeout.
    fn check_annotations(&self) -> Result<(), Error> {
        let bad =
            |annotation, cause: String| Error::Annotation { object: self.label(), annotation, cause: one_line(&cause) };
        if self.decision.by <= Authority::Annotation
            && let Some(stated) = self.manifest.annotation(WAIT_ANNOTATION)
        {
            stated.parse::<Policy>().map_err(|cause| bad(WAIT_ANNOTATION, cause))?;
        }
        for key in TESTS {
            if let Some(test) = self.manifest.annotation(key) {
                Expr::from(test.to_owned()).check().map_err(|error| bad(key, error.to_string()))?;
            }
        }
        Ok(())
    }
}

pub fn hook_events(object: &Object) -> Option<impl Iterator<Item = &str>> {
    let events = object.annotation("helm.sh/hook").or_else(|| object.annotation("argocd.argoproj.io/hook"))?;
    Some(events.split(',').map(str::trim))
}

fn waits_by_facts(object: &Object, settings: &Settings) -> bool {
    let named = object["spec"]["storageClassName"].as_str();
    let classes = settings.facts.classes("StorageClass").unwrap_or_default();
    object.is("", "PersistentVolumeClaim")
        && classes
            .iter()
            .any(|class| class.waits_for_consumer && named.map_or(class.default, |name| name == class.name))
}

/// The claims of the pods that a workload starts as soon as it is applied.
pub fn claims_mounted_by(workload: &Object) -> impl Iterator<Item = &str> {
    let spec = &workload["spec"];
    let starts = spec["replicas"] != 0 && !spec["suspend"].is_true() && !spec["paused"].is_true();
    let pod = if workload.is("", "Pod") { spec } else { &spec["template"]["spec"] };
    let volumes = pod["volumes"].items().iter().filter(move |_| starts);
    volumes.filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
}

/// Marks the claims that a pod of this wait is about to mount.
fn mark_mounted(subjects: &mut [WaitSubject]) {
    let mut claims = HashSet::default();
    for subject in subjects.iter().filter(|subject| subject.is_watched() && subject.decision.policy == Policy::Ready) {
        claims.extend(claims_mounted_by(&subject.manifest).map(|name| (subject.namespace.clone(), name.to_owned())));
    }
    for claim in subjects.iter_mut().filter(|subject| subject.is("", "PersistentVolumeClaim")) {
        claim.mounted = claims.contains(&(claim.namespace.clone(), claim.manifest.name().to_owned()));
    }
}
