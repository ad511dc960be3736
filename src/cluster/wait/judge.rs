//! Holds one object to its policy. What its status means comes from [`crate::waiter::readiness::truth`]; this adds what only a
//! wait has to decide: absence, deletion, and the states that are unready by design.

use std::time::Duration;

use serde_json::Value;

use super::helm_view::{self, Criterion};
use super::logs::LogSource;
use super::related::Related;
use super::subject::{LiveObject, Observation, WaitSubject};
use super::trouble::Trouble;
use crate::catalog::{Entry, State, StatusFault};
use crate::cluster::error::one_line;
use crate::manifest::{Fields, Object};
use crate::model::policy::Policy;
use crate::model::release::is_built_in;
use crate::waiter::readiness::{FAILED_ANNOTATION, READY_ANNOTATION};

/// How long a status that names no generation is distrusted after the spec changes. A controller that finds nothing
/// to change writes nothing, so to insist on a new status would hang.
const SETTLING: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitState {
    Passed,
    /// The object passes without being ready, which is worth a line.
    Excused,
    Waiting,
    Failed,
    /// The object is not watched at all.
    Skipped,
}

/// Where an object stands. The text is fit to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitStatus {
    pub state: WaitState,
    pub reason: String,
    pub cause: Option<BlockerCause>,
    /// What the object itself shows. See [`Self::trouble`].
    pub own_trouble: Option<Trouble>,
    /// The cluster has yet to answer for the object.
    pub is_unread: bool,
}

/// What a blocker's pods and events add to the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockerCause {
    /// Empty where the reason has said it all.
    pub text: String,
    pub trouble: Option<Trouble>,
    pub is_of_earlier_rollout: bool,
    pub restarts: u64,
    pub log: Option<LogSource>,
}

impl WaitState {
    /// The word in logs and in JSON.
    pub fn word(self) -> &'static str {
        match self {
            Self::Passed | Self::Excused => "passed",
            Self::Waiting => "waiting",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

impl WaitStatus {
    pub fn new(state: WaitState, reason: &str) -> Self {
        Self { state, reason: one_line(reason), cause: None, own_trouble: None, is_unread: false }
    }

    pub fn unread() -> Self {
        Self { is_unread: true, ..waiting("it has not been read yet") }
    }

    fn with_trouble(self, trouble: Trouble) -> Self {
        Self { own_trouble: Some(trouble), ..self }
    }

    pub fn cause_text(&self) -> Option<&str> {
        self.cause.as_ref().map(|cause| cause.text.as_str()).filter(|text| !text.is_empty())
    }

    pub fn trouble(&self) -> Option<Trouble> {
        self.own_trouble.into_iter().chain(self.cause.as_ref().and_then(|cause| cause.trouble)).min()
    }

    pub fn blocks(&self) -> bool {
        matches!(self.state, WaitState::Waiting | WaitState::Failed)
    }
}

fn waiting(reason: &str) -> WaitStatus {
    WaitStatus::new(WaitState::Waiting, reason)
}

fn excused(reason: &str) -> WaitStatus {
    WaitStatus::new(WaitState::Excused, reason)
}

pub fn judge(subject: &WaitSubject, related: &Related) -> WaitStatus {
    if !subject.is_watched() {
        return subject.status.clone();
    }
    let mut status = match (subject.criterion, subject.present()) {
        (Criterion::Hook(since), _) => helm_view::hook(subject, since),
        (Criterion::Removal, _) => helm_view::removal(subject),
        (Criterion::Helm { legacy, waits_for_jobs, is_relaxed }, Some(now)) => {
            let own = by_policy(subject, related);
            if is_relaxed && !own.blocks() { own } else { helm_view::by_helm(&now.object, legacy, waits_for_jobs, own) }
        }
        _ => by_policy(subject, related),
    };
    if let Some(last) = subject.last_seen().filter(|_| status.blocks()) {
        let conditions = last.object["status"]["conditions"].items().iter();
        status.own_trouble = conditions.filter_map(Trouble::reported_in).chain(status.own_trouble).min();
    }
    match &subject.lost {
        Some(why) if status.state == WaitState::Waiting && !status.is_unread => {
            waiting(&format!("{}, when last seen; {why}", status.reason))
        }
        Some(why) => waiting(why),
        None => status,
    }
}

fn by_policy(subject: &WaitSubject, related: &Related) -> WaitStatus {
    match &subject.live {
        LiveObject::Unread => WaitStatus::unread(),
        LiveObject::Unserved | LiveObject::Absent if subject.may_be_absent => {
            excused("this hook is not in the cluster")
        }
        LiveObject::Unserved => {
            waiting(&format!("the cluster serves no such kind in {}", subject.manifest.api_version()))
        }
        LiveObject::Absent => collected(subject, related).unwrap_or_else(|| waiting("it does not exist")),
        LiveObject::Gone(last) => departed(subject, last, related),
        LiveObject::Present(now) if now.object["metadata"]["deletionTimestamp"].is_string() => {
            departed(subject, now, related)
        }
        LiveObject::Present(now) => present(subject, now, related),
    }
}

/// Whether the subject's trouble will last until the user changes something.
pub fn is_hopeless(subject: &WaitSubject) -> bool {
    let cause = subject.status.cause.as_ref();
    // Until the controller has seen this spec, the trouble may be what the spec mends.
    let is_seen =
        subject.is("", "Pod") || subject.is("batch", "Job") || subject.present().is_some_and(|now| now.truth.observed);
    let (restarts, lasted) = (cause.map_or(0, |cause| cause.restarts), subject.troubled_since.elapsed());
    is_seen
        && !cause.is_some_and(|cause| cause.is_of_earlier_rollout)
        && subject.lost.is_none()
        && subject.status.trouble().is_some_and(|trouble| trouble.will_not_clear(restarts, lasted))
}

/// What leads the account of a blocker: what is wrong with its pod, if that is known, and else its own status.
pub fn headline(subject: &WaitSubject) -> String {
    let status = &subject.status;
    let is_failed_hook = subject.is_hook() && status.state == WaitState::Failed;
    let Some(predicate) = status.trouble().and_then(Trouble::predicate).filter(|_| !is_failed_hook) else {
        return status.reason.clone();
    };
    let pod = match subject.manifest.kind() {
        "Pod" => "the pod",
        "Job" => "its pod",
        _ if status.cause.as_ref().is_some_and(|cause| cause.is_of_earlier_rollout) => "an old pod",
        _ => "the new pod",
    };
    format!("{pod} {predicate}")
}

fn present(subject: &WaitSubject, now: &Observation, related: &Related) -> WaitStatus {
    let Observation { object, truth, .. } = now;
    let policy = subject.decision().policy;
    if policy == Policy::Skip {
        return excused("its policy is skip, by the annotation on the live object");
    }
    if let Some(why) = idle_by_design(subject, object, related).filter(|_| !subject.is_insisted_on()) {
        return excused(why);
    }
    if owes_first_status(subject, object) {
        return waiting("its controller has not reported");
    }
    if now.lagging_since.is_some_and(|since| since.elapsed() < SETTLING)
        && is_custom(subject)
        && !names_generation(object)
    {
        return waiting("its status is older than its spec");
    }
    if let Some(kind) = stale_condition(object, truth.state).filter(|_| policy == Policy::Ready && !subject.is_data()) {
        return waiting(&format!("its {kind} condition is about an earlier generation"));
    }
    let heeds_failure = policy == Policy::Ready || subject.has_test(FAILED_ANNOTATION);
    let has_a_test = subject.has_tests() || subject.entry.is_some() && !subject.is_data();
    match (truth.state, truth.observed) {
        (State::Failed, true) if heeds_failure => WaitStatus::new(WaitState::Failed, &truth.reason),
        (State::Ready, true) => WaitStatus::new(WaitState::Passed, &truth.reason),
        (_, true) if policy == Policy::Observed => excused(&format!("its policy is observed; {}", truth.reason)),
        _ if policy == Policy::Observed && is_observed_on_creation(subject) => {
            excused("its policy is observed, and it exists")
        }
        (State::Unknown, _) if !has_a_test && !has_reported(object) => WaitStatus::new(WaitState::Passed, "it exists"),
        (State::Unknown, true) if !has_a_test => excused("its status says nothing that we know how to read"),
        (State::Ready | State::Failed, false) => waiting("its controller has not reported on this generation"),
        _ => waiting(&truth.reason),
    }
}

/// Why an object that is not ready is already all that its manifest asks for.
fn idle_by_design(subject: &WaitSubject, object: &Value, related: &Related) -> Option<&'static str> {
    let spec = &object["spec"];
    if subject.is("apps", "Deployment") && spec["paused"].is_true() {
        return Some("it is paused, so nothing will roll out");
    }
    // A queue such as Kueue suspends a Job only until its turn comes.
    if subject.is("batch", "Job") && spec["suspend"].is_true() && subject.manifest["spec"]["suspend"].is_true() {
        return Some("it is suspended, so it will not run");
    }
    let unclaimed = awaits_binding(subject) && (subject.known_to_wait || related.waits_for_consumer(subject, object));
    unclaimed.then_some("its class binds a claim only once a pod mounts it, and none does")
}

/// A Pending claim that nothing is about to mount.
pub fn awaits_binding(subject: &WaitSubject) -> bool {
    let Some(Observation { object, .. }) = subject.present() else { return false };
    subject.is("", "PersistentVolumeClaim")
        && !subject.mounted
        && object["status"]["phase"] == "Pending"
        && object["spec"]["volumeName"].text().is_empty()
        && object["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].is_null()
}

/// An object that is gone or going. One that runs once has done its work if it finished first.
fn departed(subject: &WaitSubject, last: &Observation, related: &Related) -> WaitStatus {
    let has_finished = subject.is("batch", "Job") && last.truth.state == State::Ready
        || subject.is("", "Pod") && last.object["status"]["phase"] == "Succeeded";
    let is_gone = matches!(subject.live, LiveObject::Gone(_));
    if has_finished {
        return WaitStatus::new(WaitState::Passed, "it finished before it was deleted");
    }
    // Any other failed object that is being deleted is likely being replaced.
    if last.truth.state == State::Failed && has_ttl(subject) && subject.decision().policy == Policy::Ready {
        return WaitStatus::new(WaitState::Failed, &last.truth.reason);
    }
    if is_gone && subject.may_be_absent {
        return excused("this hook has been deleted");
    }
    if is_gone {
        // A Job may have finished and been collected while we were out of touch.
        let ending = related.job_ending(subject, last.object["metadata"]["uid"].as_str()).filter(|_| has_ttl(subject));
        return ending
            .map_or_else(|| waiting("it was deleted, and has not come back"), |ending| ended(subject, ending));
    }
    being_deleted(&last.object).unwrap_or_else(|| waiting("it is being deleted"))
}

/// For an object on its way out: each finalizer that holds it, and whose that is.
pub fn being_deleted(object: &Value) -> Option<WaitStatus> {
    let metadata = &object["metadata"];
    metadata["deletionTimestamp"].as_str()?;
    let describe = |finalizer: &str| {
        let owns = |manager: &&Value| {
            manager["fieldsV1"]["f:metadata"]["f:finalizers"].get(format!("v:{}", Value::from(finalizer))).is_some()
        };
        match (finalizer, metadata["managedFields"].items().iter().find(owns)) {
            ("kubernetes.io/pvc-protection", _) => format!("{finalizer} (Kubernetes' own, until no pod mounts it)"),
            (_, Some(manager)) => format!("{finalizer} (set by {})", manager["manager"].text()),
            (_, None) => finalizer.to_owned(),
        }
    };
    Some(match metadata["finalizers"].texts().map(describe).collect::<Vec<_>>().join(", ").as_str() {
        "" => waiting("it is being deleted"),
        held => waiting(&format!("it is being deleted, and is held by {held}")).with_trouble(Trouble::Finalizer),
    })
}

pub fn has_ttl(subject: &WaitSubject) -> bool {
    subject.is("batch", "Job") && subject.manifest["spec"]["ttlSecondsAfterFinished"].is_number()
}

/// A Job with a time to live that was gone before we looked. Only its events can say how it ended.
fn collected(subject: &WaitSubject, related: &Related) -> Option<WaitStatus> {
    if !has_ttl(subject) || !related.has_read_events_of(subject) {
        return None;
    }
    Some(match related.job_ending(subject, None) {
        Some(ending) => ended(subject, ending),
        None => excused("it is absent and has a time to live, so it is taken to have run; its result is not on record"),
    })
}

fn ended(subject: &WaitSubject, ending: Result<(), &str>) -> WaitStatus {
    match ending {
        Ok(()) => WaitStatus::new(WaitState::Passed, "it completed, and was collected"),
        Err(why) if subject.decision().policy != Policy::Ready => excused(&format!("its policy is observed; {why}")),
        Err(why) => WaitStatus::new(WaitState::Failed, &format!("it failed, and was collected: {why}"))
            .with_trouble(Trouble::PodsFailed),
    }
}

fn is_observed_on_creation(subject: &WaitSubject) -> bool {
    counts_as_observed(&subject.manifest, subject.entry.as_deref())
}

/// Whether the object counts as observed once it exists. Its controller shows that it has seen a spec only by
/// fulfilling the spec, or its status is no evidence at all.
pub fn counts_as_observed(object: &Object, entry: Option<&Entry>) -> bool {
    let mut traits = entry.iter().flat_map(|entry| &entry.traits);
    object.is("", "Service")
        || object.is("", "PersistentVolumeClaim")
        || object.is("networking.k8s.io", "Ingress")
        || traits.any(|each| each.fault == StatusFault::ClasslessStatus && each.when.is_none())
}

fn owes_first_status(subject: &WaitSubject, object: &Value) -> bool {
    subject.expects_status && is_custom(subject) && !subject.has_test(READY_ANNOTATION) && !has_reported(object)
}

/// Whether a blocker would pass under the policy `observed`.
pub fn would_pass_observed(subject: &WaitSubject) -> bool {
    let Some(Observation { object, truth, .. }) = subject.present() else { return false };
    let fails_own_test = truth.state == State::Failed && subject.has_test(FAILED_ANNOTATION);
    object["metadata"]["deletionTimestamp"].is_null()
        && !fails_own_test
        && !owes_first_status(subject, object)
        && (truth.observed || is_observed_on_creation(subject))
}

/// The condition behind a verdict, if it was written for an earlier spec. As with `kubectl wait`, its own
/// `observedGeneration` counts even where the rest of the status has moved on.
fn stale_condition(object: &Value, state: State) -> Option<&'static str> {
    let deciding: &[&str] = match state {
        State::Ready => &["Ready", "Programmed", "Available", "Accepted"],
        State::Failed => &["Stalled", "Failed", "Ready", "Accepted"],
        State::Pending | State::Unknown => &[],
    };
    let conditions = object["status"]["conditions"].items();
    let (kind, condition) =
        deciding.iter().find_map(|kind| Some((*kind, conditions.iter().find(|each| each["type"] == *kind)?)))?;
    let written_for = condition["observedGeneration"].as_i64().filter(|generation| *generation > 0)?;
    (written_for < object["metadata"]["generation"].as_i64()?).then_some(kind)
}

fn is_custom(subject: &WaitSubject) -> bool {
    !is_built_in(subject.manifest.group())
}

fn has_reported(object: &Value) -> bool {
    object["status"].entries().next().is_some()
}

pub fn names_generation(object: &Value) -> bool {
    let status = &object["status"];
    std::iter::once(status).chain(status["conditions"].items()).any(|part| !part["observedGeneration"].is_null())
}
