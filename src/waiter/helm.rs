//! Helm 3 and Helm 4, run from the command line. Neither reads any annotation that changes its wait.

use serde_json::Value;

use super::helm_order::{HelmHook, HelmRun, WEIGHT};
use super::{Behaviour, Remedy, RemedyGoal, WaiterQuirks};
use crate::catalog::Entry;
use crate::manifest::{Edit, Fields, Object};
use crate::model::finding::{Fix, Safety};
use crate::model::policy::{Policy, WAIT_ANNOTATION};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Operation, Release, WaitSetup, Waiter, is_built_in};
use crate::model::stages::Schedule;
use crate::waiter::readiness::{self, JobReader, Judgement, Verdict};

pub struct Helm<'r> {
    pub release: &'r Release<'r>,
    pub setup: &'r WaitSetup,
}

/// Helm's wait on an ordinary object: the checks of Helm 3, or the watcher of Helm 4.
pub fn judge(object: &Value, legacy: bool, waits_for_jobs: bool) -> Judgement {
    if legacy {
        readiness::helm_legacy(object, waits_for_jobs)
    } else if object["kind"] == "Deployment" && object["spec"]["paused"].is_true() {
        Verdict::Pass.because("a paused Deployment is left out of the wait")
    } else {
        readiness::kstatus(object, if waits_for_jobs { JobReader::Helm } else { JobReader::Kstatus })
    }
}

pub fn judge_hook(object: &Value) -> Judgement {
    match (object["kind"].text(), object["status"]["phase"].text()) {
        ("Job", _) => readiness::kstatus(object, JobReader::Helm),
        ("Pod", "Succeeded") => Verdict::Pass.because("it has succeeded"),
        ("Pod", "Failed") => Verdict::Fail.because("it has failed"),
        ("Pod", _) => Verdict::Wait.because("a hook Pod is waited for until it has succeeded"),
        _ => Verdict::Pass.because("a hook of this kind passes once it exists"),
    }
}

/// Whether the object must persist, as a workload or a claim must, and so cannot be a hook that each run recreates.
pub fn must_persist(object: &Object) -> bool {
    Pods::of(object).is_some() || object.kind() == "PersistentVolumeClaim" || !is_built_in(object.group())
}

/// Advice on changing the chart's hooks so that `provider` is applied before `needer`.
pub fn advice_on_order(release: &Release, provider: Id, needer: Id, may_delay: bool) -> String {
    let is_deployed = release.previous(provider).is_some();
    let (provider, needer) = (release.object(provider), release.object(needer));
    match (HelmHook::of(provider), HelmHook::of(needer)) {
        (Some(_), Some(hook)) => {
            format!("Make {provider} a hook of the same events as {needer}, with a `{WEIGHT}` below {}.", hook.weight())
        }
        (None, Some(hook)) => {
            // On an upgrade the provider exists already, so a migration can stay `pre-upgrade`.
            let later = match (hook.fires_on("pre-install"), hook.fires_on("pre-upgrade")) {
                (true, true) => "post-install,pre-upgrade",
                (true, false) => "post-install",
                (false, _) => "post-upgrade",
            };
            let role = if may_delay {
                format!("a `{later}` hook, or an ordinary object if the workloads need its work")
            } else {
                "an ordinary object".to_owned()
            };
            if must_persist(provider) {
                format!("Make {needer} {role}.")
            } else if is_deployed {
                // Advise a copy, since Helm would prune the live object once it became a hook.
                format!(
                    "Give the hook a copy of {provider}: a hook of the same events, with another name and a lower `{WEIGHT}`. Or make {needer} {role}."
                )
            } else {
                format!("Make {provider} a hook of the same events with a lower `{WEIGHT}`, or {needer} {role}.")
            }
        }
        (_, None) => format!(
            "Make {provider} an ordinary object, or a `pre-install,pre-upgrade` hook that is not deleted on success."
        ),
    }
}

impl Helm<'_> {
    fn is_legacy(&self) -> bool {
        self.setup.waiter == Waiter::Helm3 || self.setup.legacy
    }

    fn offer_legacy(&self, id: Id) -> Option<&'static str> {
        (!self.is_legacy() && !is_built_in(self.release.object(id).group()))
            .then_some("Or use `--wait=legacy`, which does not look at custom resources.")
    }

    fn relax(&self, id: Id, policy: Policy) -> Remedy {
        let object = self.release.object(id);
        let help = format!(
            "Helm cannot leave one object out of its wait. Run `waitlint helm upgrade …` in its place, which honours \
             `{WAIT_ANNOTATION}: {policy}`."
        );
        let fix = (object.annotation(WAIT_ANNOTATION) != Some(policy.as_str())).then(|| Fix {
            title: format!("add `{WAIT_ANNOTATION}: {policy}` for `waitlint helm` and `waitlint wait`"),
            safety: Safety::Safe,
            edits: vec![Edit::annotate(object, WAIT_ANNOTATION, policy.as_str())],
            cures: false,
            applied: false,
        });
        Remedy { help, alternative: self.offer_legacy(id), fix, snippet: None }
    }

    /// An edit to a hook weight that orders the two hooks. Helm 4 only: Helm 3 never passes hooks to a post-renderer.
    fn reorder_by_weight(&self, provider: Id, needer: Id, schedule: &Schedule) -> Option<Edit> {
        let (first, second) = (self.release.object(provider), self.release.object(needer));
        let (early, late) = (HelmHook::of(first)?, HelmHook::of(second)?);
        let events = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"];
        let same_events = events.iter().all(|event| early.fires_on(event) || !late.fires_on(event));
        if self.setup.waiter != Waiter::Helm4 || !same_events || schedule.present[provider] {
            return None;
        }
        match (first.annotation(WEIGHT), second.annotation(WEIGHT)) {
            (None, _) => Some(Edit::annotate(first, WEIGHT, &late.weight().saturating_sub(1).to_string())),
            (_, None) => Some(Edit::annotate(second, WEIGHT, &early.weight().saturating_add(1).to_string())),
            _ => None,
        }
    }
}

impl Behaviour for Helm<'_> {
    fn judge(&self, object: &Value, _: Option<&Entry>) -> Option<Judgement> {
        Some(judge(object, self.is_legacy(), self.setup.waits_for_jobs))
    }

    fn judge_hook(&self, object: &Value, _: Option<&Entry>) -> Option<Judgement> {
        Some(judge_hook(object))
    }

    fn schedule(&self, operation: Operation) -> Schedule {
        let WaitSetup { waiter, waits, no_hooks, .. } = *self.setup;
        HelmRun { operation, is_helm4: waiter == Waiter::Helm4, waits, runs_hooks: !no_hooks }.schedule(self.release)
    }

    fn quirks(&self) -> WaiterQuirks {
        WaiterQuirks {
            misses_deleted_jobs: !self.is_legacy() || self.setup.waits_for_jobs,
            passes_minimum: self.is_legacy(),
            needs_wrapper: true,
            ..WaiterQuirks::default()
        }
    }

    fn remedy(&self, want: &RemedyGoal, schedule: &Schedule) -> Remedy {
        match *want {
            RemedyGoal::Relax(id, policy) => self.relax(id, policy),
            RemedyGoal::CatalogueTests(id) | RemedyGoal::OwnTests(id) => {
                // Without a policy, `waitlint helm` uses Helm's own verdict for most kinds.
                let policy = format!(" --policy {}=ready", self.release.object(id).kind());
                let policy = if matches!(want, RemedyGoal::CatalogueTests(_)) { policy.as_str() } else { "" };
                let help = format!(
                    "Helm takes no health check of yours. Run `waitlint helm upgrade …{policy}` in its place, which reads this status."
                );
                Remedy { alternative: self.offer_legacy(id), ..Remedy::advice(help) }
            }
            RemedyGoal::InTime { provider, needer, may_delay } => {
                let remedy = Remedy::advice(advice_on_order(self.release, provider, needer, may_delay));
                match self.reorder_by_weight(provider, needer, schedule) {
                    Some(edit) => {
                        remedy.with_fix(format!("set `{WEIGHT}` on {}", edit.object), Safety::Safe, vec![edit])
                    }
                    None => remedy,
                }
            }
            RemedyGoal::AwaitJobs => Remedy::advice("Add `--wait-for-jobs`, or make it a hook."),
            RemedyGoal::Sequence(_) => Remedy::advice(
                "Helm does not wait between objects. Run `waitlint helm upgrade --install …` in its place, which holds the \
                 object back until the backend is up. Or make the object a `post-install,post-upgrade` hook and deploy with `--wait`.",
            ),
        }
    }
}
