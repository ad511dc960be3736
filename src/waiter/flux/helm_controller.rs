//! helm-controller. It embeds Helm 3 up to 1.4 and Helm 4 from 1.5, and waits, for Jobs too, unless told not to.

use serde_json::Value;

use super::controller::EXPRESSIONS_SINCE;
use super::expression::DefaultTests;
use super::owner::{FluxOwner, Poller};
use crate::catalog::Entry;
use crate::manifest::Fields;
use crate::model::finding::Safety;
use crate::model::release::{Id, Operation, Release, WaitSetup};
use crate::model::stages::Schedule;
use crate::waiter::helm_order::HelmRun;
use crate::waiter::readiness::{JobReader, Judgement, kstatus};
use crate::waiter::{Behaviour, Remedy, RemedyGoal, WaiterQuirks, helm};

pub struct HelmController<'r> {
    owner: FluxOwner<'r>,
    legacy: bool,
    waits_for_jobs: bool,
}

impl<'r> HelmController<'r> {
    pub fn new(release: &'r Release<'r>, setup: &'r WaitSetup) -> Self {
        let owner = FluxOwner::new(release, setup);
        let legacy = owner.controller.legacy_cause(owner.spec).is_some();
        let waits_for_jobs =
            !["install", "upgrade"].iter().all(|action| owner.spec[action]["disableWaitForJobs"].is_true());
        Self { owner, legacy, waits_for_jobs }
    }

    /// With the poller strategy, health expressions and Flux's Job reader take precedence over `as_helm`.
    fn judge_or(&self, object: &Value, awaits_job: bool, as_helm: impl FnOnce() -> Judgement) -> Option<Judgement> {
        match self.legacy {
            true => Some(as_helm()),
            false if awaits_job && object["kind"] == "Job" => {
                self.owner.judge(object, || kstatus(object, JobReader::Flux))
            }
            false => self.owner.judge(object, as_helm),
        }
    }

    fn poller(&self) -> Poller {
        match (self.owner.spec["waitStrategy"]["name"].text(), self.legacy) {
            ("poller", _) => Poller::InPlace,
            (_, true) => Poller::Add(Safety::Unsafe),
            // Set the poller even though it is the default, which an unseen feature gate may have changed.
            (_, false) => Poller::Add(Safety::Safe),
        }
    }
}

impl Behaviour for HelmController<'_> {
    fn judge(&self, object: &Value, _: Option<&Entry>) -> Option<Judgement> {
        self.judge_or(object, self.waits_for_jobs, || helm::judge(object, self.legacy, self.waits_for_jobs))
    }

    fn judge_hook(&self, object: &Value, _: Option<&Entry>) -> Option<Judgement> {
        self.judge_or(object, true, || helm::judge_hook(object))
    }

    fn schedule(&self, operation: Operation) -> Schedule {
        let action = &self.owner.spec[operation.to_string()];
        let (waits, runs_hooks) = (!action["disableWait"].is_true(), !action["disableHooks"].is_true());
        let is_helm4 = !self.owner.controller.is_before(EXPRESSIONS_SINCE);
        let mut schedule = HelmRun { operation, is_helm4, waits, runs_hooks }.schedule(self.owner.release);
        // A health expression makes Flux wait on a hook of any kind.
        for task in schedule.tasks.iter_mut().filter(|task| task.hook && self.is_customised(task.id)) {
            task.waited_in = Some(task.stage);
        }
        schedule
    }

    fn quirks(&self) -> WaiterQuirks {
        WaiterQuirks {
            misses_deleted_jobs: self.legacy && self.waits_for_jobs,
            passes_minimum: self.legacy,
            ..WaiterQuirks::default()
        }
    }

    fn is_customised(&self, id: Id) -> bool {
        !self.legacy && self.owner.governs(id)
    }

    fn remedy(&self, want: &RemedyGoal, _: &Schedule) -> Remedy {
        match *want {
            RemedyGoal::Relax(id, _) => {
                // Only the legacy wait looks at a Service's address.
                let needs_expression = !self.legacy || self.owner.release.object(id).kind() != "Service";
                self.owner.remedy(id, needs_expression.then_some(DefaultTests::Kstatus), self.poller())
            }
            RemedyGoal::OwnTests(id) => self.owner.remedy(id, Some(DefaultTests::Kstatus), self.poller()),
            RemedyGoal::CatalogueTests(id) => self.owner.remedy(id, Some(DefaultTests::Catalogue), self.poller()),
            RemedyGoal::InTime { provider, needer, may_delay } => {
                Remedy::advice(helm::advice_on_order(self.owner.release, provider, needer, may_delay))
            }
            RemedyGoal::AwaitJobs => Remedy::advice("Drop `disableWaitForJobs`, or make it a hook."),
            RemedyGoal::Sequence(_) => Remedy::advice(
                "Deploy the object from a second HelmRelease that has this one in its `dependsOn`, or make it a \
                 `post-install,post-upgrade` hook.",
            ),
        }
    }
}
