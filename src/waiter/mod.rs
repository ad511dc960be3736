//! What each deploy tool does: its verdict on an object, its stages, and the settings that change them. A module a tool.

mod argocd;
pub mod flux;
mod helm;
mod helm_order;
mod kapp;
mod kind_tests;
pub mod readiness;
pub mod removal;
pub mod writing;

pub use argocd::Project;
use serde_json::Value;

use crate::catalog::Entry;
use crate::manifest::Edit;
use crate::model::finding::{Fix, Safety};
use crate::model::policy::Policy;
use crate::model::release::{Id, Operation, Release, WaitSetup, Waiter};
use crate::model::stages::Schedule;
use crate::waiter::readiness::{Judgement, Verdict};

pub use argocd::sync_wave;
#[allow(unused_imports)]
pub use helm::judge as helm_verdict;
pub use helm::must_last;
pub use helm_order::is_in_crds_folder;
pub use kind_tests::own_test;

/// One waiter, with its settings, at work on one release.
pub trait Behaviour: Sync {
    /// Its verdict on a live object, or `None` where that rests on code of the user's that we cannot run.
    fn judge(&self, object: &Value, entry: Option<&Entry>) -> Option<Judgement>;

    fn judge_hook(&self, object: &Value, entry: Option<&Entry>) -> Option<Judgement> {
        self.judge(object, entry)
    }

    fn schedule(&self, operation: Operation) -> Schedule;

    /// Objects that its settings put in a ring, each before the next. It then refuses the whole deploy.
    fn refused_order(&self) -> &[Id] {
        &[]
    }

    /// A clause to follow "if", where the deploy stops for the object only in a case that the input does not settle.
    fn wait_condition(&self, _id: Id) -> Option<&'static str> {
        None
    }

    fn habits(&self) -> Habits {
        Habits::default()
    }

    /// Whether the user has given it a health check of their own for this object.
    fn is_customised(&self, _id: Id) -> bool {
        false
    }

    /// Whether it judges the object's kind as it does in any release, with no setting of the user's having a say.
    fn judges_as_anywhere(&self, _id: Id) -> bool {
        false
    }

    /// Whether it comes with a health check of its own for the object's custom kind.
    fn knows_kind(&self, _id: Id) -> bool {
        false
    }

    /// The policy that the user has expressed by one of its own settings on the object.
    fn lever_policy(&self, _id: Id) -> Option<Policy> {
        None
    }

    /// What its settings can do about `want`, given the `schedule` of a first install.
    fn remedy(&self, want: &Want, schedule: &Schedule) -> Remedy;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// It sends an object again until a webhook that is starting up takes it.
    pub retries_webhooks: bool,
    /// A Job that is deleted during the wait blocks or fails it.
    pub misses_deleted_jobs: bool,
    /// It looks at a Job only every few seconds, and so can miss one that is deleted as soon as it ends.
    pub polls_jobs: bool,
    /// The annotation by which the user orders its stages, if any. A stage that waits for nothing is then a fault.
    pub wave_annotation: Option<&'static str>,
    /// Where the user would give it health checks, if that is not in the input.
    pub unseen_settings: Option<&'static str>,
    /// It reads no setting for one object's wait, so a policy takes effect only under `waitlint helm`.
    pub needs_wrapper: bool,
    /// The Applications that it deploys are its own, and so are bound by the projects beside them.
    pub knows_projects: bool,
}

/// A change in a waiter's behaviour that would cure a finding.
#[derive(Clone, Debug)]
pub enum Want {
    /// Stop waiting for the object to be ready.
    Relax(Id, Policy),
    /// Judge the object's kind as the catalogue does.
    Truth(Id),
    /// Judge the object by its own `waitlint/ready` and `waitlint/failed`, and the rest of its kind as before.
    OwnTests(Id),
    /// Apply `provider` in time for the wait on `needer`. `may_delay` is false where others wait for `needer` in turn.
    InTime { provider: Id, needer: Id, may_delay: bool },
    /// Apply each step's `then` only once its `first` are ready. A later step may build on an earlier one.
    Sequence(Vec<Step>),
    /// Wait until each Job has finished.
    AwaitJobs,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub first: Vec<Id>,
    pub then: Id,
}

#[derive(Clone, Debug, Default)]
pub struct Remedy {
    /// Whole sentences.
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

/// What the waiter makes of a live object, under any `argocd-cm` or kapp `Config` in or around its release.
pub fn judge(behaviour: &dyn Behaviour, object: &Value, entry: Option<&Entry>) -> Judgement {
    let judgement = behaviour.judge(object, entry);
    judgement.unwrap_or_else(|| Verdict::Unknown.because("waitlint cannot evaluate the health expression for its kind"))
}

/// The fix for a setting that can only skip an object, which is weaker than the policy `observed`.
fn safety_of_skipping(policy: Policy) -> Safety {
    if policy == Policy::Skip { Safety::Safe } else { Safety::Unsafe }
}
