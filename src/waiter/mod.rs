//! What each deploy tool does: its verdict on an object, its stages, and the settings that change them. A module a tool.

mod argocd;
pub mod flux;
mod helm;
pub mod helm_order;
mod kapp;
mod kind_tests;
pub mod pruning;
pub mod readiness;
pub mod removal;
pub mod writing;

use serde_json::Value;

use crate::catalog::Entry;
use crate::manifest::Edit;
use crate::model::finding::{Fix, Safety};
use crate::model::policy::Policy;
use crate::model::release::{Id, Operation, Release, WaitSetup, Waiter};
use crate::model::stages::Schedule;
use crate::waiter::readiness::{Judgement, Verdict};

pub use argocd::{Project, SECRET_TYPE, sync_wave};
pub use helm::{judge as helm_verdict, must_persist};
pub use helm_order::is_in_crds_folder;
pub use kind_tests::own_test;

/// One waiter, with its settings, at work on one release.
pub trait Behaviour: Sync {
    /// The verdict on a live object. `None` if it depends on a user's health check that waitlint cannot evaluate.
    fn judge(&self, object: &Value, entry: Option<&Entry>) -> Option<Judgement>;

    fn judge_hook(&self, object: &Value, entry: Option<&Entry>) -> Option<Judgement> {
        self.judge(object, entry)
    }

    fn schedule(&self, operation: Operation) -> Schedule;

    /// The objects of an ordering cycle, each before the next, which makes the waiter refuse the whole deploy.
    fn refused_order(&self) -> &[Id] {
        &[]
    }

    /// An unproven assumption under which the waiter blocks on the object, as a clause to follow "if".
    fn wait_condition(&self, _id: Id) -> Option<&'static str> {
        None
    }

    fn quirks(&self) -> WaiterQuirks {
        WaiterQuirks::default()
    }

    /// Whether the user has configured a health check for this object.
    fn is_customised(&self, _id: Id) -> bool {
        false
    }

    /// Whether no user setting affects the verdicts on the object's kind, so that they can be cached across releases.
    fn has_default_verdicts(&self, _id: Id) -> bool {
        false
    }

    /// Whether the waiter ships a health check for the object's custom kind.
    fn knows_kind(&self, _id: Id) -> bool {
        false
    }

    /// The policy set by the waiter's own annotation on the object, such as kapp's `disable-wait`.
    fn native_policy(&self, _id: Id) -> Option<Policy> {
        None
    }

    /// Advice, and a fix if possible, that achieves `want`. `schedule` is that of a first install.
    fn remedy(&self, want: &RemedyGoal, schedule: &Schedule) -> Remedy;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct WaiterQuirks {
    /// Retries an apply that a starting webhook rejects.
    pub retries_webhooks: bool,
    /// A Job that is deleted during the wait blocks or fails the deploy.
    pub misses_deleted_jobs: bool,
    /// Passes a Deployment or a DaemonSet that lacks no more ready pods than its `maxUnavailable`.
    pub passes_minimum: bool,
    /// Polls Jobs every few seconds, and so can miss one that is deleted as soon as it ends.
    pub polls_jobs: bool,
    /// The annotation that assigns waves, if the waiter has waves.
    pub wave_annotation: Option<&'static str>,
    /// Where custom health checks are configured, if that object is not in the input.
    pub unseen_settings: Option<&'static str>,
    /// Has no per-object wait setting, so a policy takes effect only under `waitlint helm`.
    pub needs_wrapper: bool,
    /// Reconciles the Applications that it deploys, so the AppProjects deployed with them apply.
    pub knows_projects: bool,
}

/// A change in a waiter's behaviour that would cure a finding.
#[derive(Clone, Debug)]
pub enum RemedyGoal {
    /// Stop waiting for the object to be ready.
    Relax(Id, Policy),
    /// Judge the object's kind as the catalogue does.
    CatalogueTests(Id),
    /// Judge the object by its own `waitlint/ready` and `waitlint/failed`, and the rest of its kind as before.
    OwnTests(Id),
    /// Apply `provider` in time for the wait on `needer`. `may_delay` is false where others wait for `needer` in turn.
    InTime { provider: Id, needer: Id, may_delay: bool },
    /// Apply each step's `then` only once its `first` are ready. A later step may build on an earlier one.
    Sequence(Vec<OrderingStep>),
    /// Wait until each Job has finished.
    AwaitJobs,
}

#[derive(Clone, Debug)]
pub struct OrderingStep {
    pub first: Vec<Id>,
    pub then: Id,
}

#[derive(Clone, Debug, Default)]
pub struct Remedy {
    /// Advice, in whole sentences.
    pub help: String,
    /// Another way out, as a sentence that follows `help`.
    pub alternative: Option<&'static str>,
    pub fix: Option<Fix>,
    pub snippet: Option<String>,
}

impl Remedy {
    pub fn advice(help: impl Into<String>) -> Self {
        Self { help: help.into(), ..Self::default() }
    }

    fn with_fix(self, title: impl Into<String>, safety: Safety, edits: Vec<Edit>) -> Self {
        Self { fix: Some(Fix { title: title.into(), safety, edits, cures: true, applied: false }), ..self }
    }
}

pub fn behaviour<'r>(release: &'r Release<'r>, setup: &'r WaitSetup) -> Box<dyn Behaviour + 'r> {
    match setup.waiter {
        Waiter::Helm3 | Waiter::Helm4 => Box::new(helm::Helm { release, setup }),
        Waiter::FluxHelm => Box::new(flux::HelmController::new(release, setup)),
        Waiter::FluxKustomize => Box::new(flux::KustomizeController::new(release, setup)),
        Waiter::Argocd => Box::new(argocd::ArgoCd::new(release, setup)),
        Waiter::Kapp => Box::new(kapp::Kapp::new(release)),
    }
}

/// [`Behaviour::judge`], with `Unknown` for a health check that waitlint cannot evaluate.
pub fn judge(behaviour: &dyn Behaviour, object: &Value, entry: Option<&Entry>) -> Judgement {
    let judgement = behaviour.judge(object, entry);
    judgement.unwrap_or_else(|| Verdict::Unknown.because("waitlint cannot evaluate the health expression for its kind"))
}

/// The safety of a fix that skips the wait: unsafe under the policy `observed`, which asks for more.
fn safety_of_skipping(policy: Policy) -> Safety {
    if policy == Policy::Skip { Safety::Safe } else { Safety::Unsafe }
}
