//! Writes the one `healthCheckExprs` entry that carries out the policies of all the objects of a kind.
//!
//! An entry replaces kstatus for its whole kind, so it restates the default for each object that has no policy.

use serde_json::{Value, json};

use super::kustomize_controller::is_applied_early;
use crate::catalog::expr::{Expr, Formula};
use crate::catalog::{Entry, State, StatusFault};
use crate::model::finding::Safety;
use crate::model::policy::Policy;
use crate::model::release::{Id, Release, Waiter, is_built_in};
use crate::waiter::helm_order::HelmHook;
use crate::waiter::kind_tests::{KindMembers, KindTests, parsed};
use crate::waiter::readiness::{self, HealthExprs, JobReader, READY_ANNOTATION, Verdict};

/// kstatus's rule for a custom resource that reports a `Ready` condition.
const READY: &str = "status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')";
const STALLED: &str = "status.?conditions.orValue([]).exists(c, c.type == 'Stalled' && c.status == 'True')";
const RECONCILING: &str = "status.?conditions.orValue([]).exists(c, c.type == 'Reconciling' && c.status == 'True')";

/// Recognises hooks by annotation, since their names often change with each revision.
const IS_HOOK: &str = "'helm.sh/hook' in metadata.?annotations.orValue({})";

/// How the expression judges objects that have no policy or test of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DefaultTests {
    /// As kstatus does without any expression.
    Kstatus,
    Catalogue,
}

#[derive(Clone, Debug)]
pub struct HealthCheck {
    pub entry: Value,
    pub safety: Safety,
}

/// The entry for the kind of object `id`, or why there is none, as a clause to follow "because".
pub fn for_kind(release: &Release, waiter: Waiter, id: Id, standard: DefaultTests) -> Result<HealthCheck, String> {
    let (object, names) = (release.object(id), KindMembers::of_kind(release, id, false));
    let is_hook = |member: Id| waiter == Waiter::FluxHelm && HelmHook::of(release.object(member)).is_some();
    let (mut relaxed, waited): (Vec<Id>, Vec<Id>) =
        names.members.iter().partition(|&&member| release.policy(member).policy != Policy::Ready);
    let is_whole_kind = |member: Id| release.policy(member).whole_kind;
    let relaxes_kind = waited.iter().all(|&member| is_hook(member)) && relaxed.iter().any(|&it| is_whole_kind(it));
    relaxed.retain(|&member| !(is_whole_kind(member) && (relaxes_kind || is_hook(member))));

    let default = default_tests(release.entry(id).map(AsRef::as_ref), standard).filter(|_| !relaxes_kind);
    let reads_status = default.is_some();
    let silent = waited.iter().find(|&&member| reads_status && !is_hook(member) && may_lack_status(release, member));
    if let Some(other) = silent.map(|&other| release.object(other)) {
        return Err(format!("it would cover {other} too, which may never get a status and would then hold the wait"));
    }
    let (mut tests, safety) = default.unwrap_or_else(|| (KindTests::new("true", None), Safety::Safe));

    // helm-controller applies the entry to hooks too. Keep its default: await Jobs and Pods, and pass other hooks.
    let to_its_end = until_finished(object.group(), object.kind()).filter(|_| waiter == Waiter::FluxHelm);
    let is_selective = reads_status || to_its_end.is_some();
    match to_its_end {
        Some(theirs) => tests = tests.except(IS_HOOK.into(), theirs),
        None if reads_status && waited.iter().any(|&member| is_hook(member)) => tests = tests.passing(IS_HOOK.into()),
        None => {}
    }
    tests = tests.with_own_tests(&names, &waited)?;
    if is_selective && !relaxed.is_empty() {
        tests = tests.passing(names.test(&relaxed)?);
    }

    let text = |test: &Formula| {
        let joined = test.join().map_err(|error| format!("waitlint could not check it: {error}"))?;
        Ok::<_, String>(Value::from(joined.text()))
    };
    let mut entry = json!({"apiVersion": object.api_version(), "kind": object.kind(), "current": text(&tests.ready)?});
    if let Some(failed) = &tests.failed {
        entry["failed"] = text(failed)?;
    }
    if waiter == Waiter::FluxKustomize
        && is_applied_early(object.kind())
        && holds_a_new_object(release, &waited, &entry)
    {
        return Err(format!(
            "Flux waits on each {} before it applies the rest, which may hold that kind's controller",
            object.kind()
        ));
    }
    Ok(HealthCheck { entry, safety })
}

fn until_finished(group: &str, kind: &str) -> Option<KindTests> {
    match (group, kind) {
        ("batch", "Job") => Some(KindTests::new(
            "spec.?suspend.orValue(false) || status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True')",
            Some("status.?conditions.orValue([]).exists(c, c.type == 'Failed' && c.status == 'True')"),
        )),
        ("", "Pod") => Some(KindTests::new(
            "status.?phase.orValue('') == 'Succeeded'",
            Some("status.?phase.orValue('') == 'Failed'"),
        )),
        _ => None,
    }
}

fn holds_a_new_object(release: &Release, members: &[Id], entry: &Value) -> bool {
    let expressions = HealthExprs::new(&json!([entry]));
    members.iter().any(|&member| {
        let object = release.object(member).value();
        let fresh = release.entry(member).map_or_else(|| object.clone(), |meaning| meaning.fresh(object));
        !matches!(expressions.judge(&fresh), Some(Ok(judgement)) if judgement.verdict == Verdict::Pass)
    })
}

/// Whether the object may never get a status. An expression that reads `status` then fails, and Flux keeps waiting.
fn may_lack_status(release: &Release, id: Id) -> bool {
    let object = release.object(id);
    if parsed(object, READY_ANNOTATION).is_some() {
        return false;
    }
    let Some(entry) = release.entry(id).filter(|entry| entry.ready.is_some()) else { return true };
    let is_optional =
        release.traits(id).any(|held| matches!(held.fault, StatusFault::OptionalStatus | StatusFault::ClasslessStatus));
    // Some objects of a kind are ready with no status at all, such as a HelmRepository of type `oci`.
    let needs_none = readiness::truth(&entry.fresh(object.value()), Some(entry)).state == State::Ready;
    !is_built_in(object.group()) && entry.initial_status.is_none() && (is_optional || needs_none)
}

/// The tests for objects with no policy. `None` if every object of the kind should pass.
fn default_tests(entry: Option<&Entry>, standard: DefaultTests) -> Option<(KindTests, Safety)> {
    let Some(entry) = entry else { return Some((KindTests::new(READY, None), Safety::Safe)) };
    let mut tests = KindTests::of(entry)?;
    let examples: Vec<(State, Value)> = entry
        .samples
        .iter()
        .filter(|sample| sample.status.is_some())
        .map(|sample| (sample.state, entry.example(sample)))
        .collect();
    let kstatus = |example: &Value| readiness::kstatus(example, JobReader::Flux).verdict;
    let count = |verdict: Verdict| examples.iter().filter(|(_, example)| kstatus(example) == verdict).count();
    if standard == DefaultTests::Catalogue {
        return Some((tests, if count(Verdict::Pass) > 0 { Safety::Unsafe } else { Safety::Safe }));
    }
    let has_unready = examples.iter().any(|(state, _)| *state != State::Ready);
    if has_unready && count(Verdict::Pass) == examples.len() {
        return None;
    }
    let agrees = |current: &String| {
        let test = Expr::from(current.clone());
        examples.iter().all(|(state, example)| {
            let passes = test.test(example) == Ok(true);
            passes == (kstatus(example) == Verdict::Pass) && (passes || *state != State::Ready)
        })
    };
    let restated = [READY.to_owned(), format!("{READY} && !{RECONCILING}")].into_iter().find(agrees);
    if let Some(current) = restated.filter(|_| !is_built_in(&entry.group)) {
        // Rejecting stale conditions is safe: kstatus passes them only when it wins a race with the controller.
        let restated = KindTests::new(&current, (count(Verdict::Fail) > 0).then_some(STALLED));
        return Some((restated.unless_stale(entry), Safety::Safe));
    }
    // Drop the `failed` test if kstatus would wait out such failures, to keep the default behaviour.
    tests.failed = tests.failed.filter(|_| count(Verdict::Fail) > 0 || count(Verdict::Pass) == 0);
    let is_stricter = examples.iter().any(|(state, it)| *state != State::Ready && kstatus(it) == Verdict::Pass);
    Some((tests, if is_stricter { Safety::Unsafe } else { Safety::Safe }))
}
