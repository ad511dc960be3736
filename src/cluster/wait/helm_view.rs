//! A release as Helm sees it: its hooks count, and Helm's verdict stands wherever no policy overrules it.

use std::time::SystemTime;

use futures::FutureExt;
use serde_json::Value;

use super::judge::{WaitState, WaitStatus, being_deleted};
use super::related::time;
use super::subject::{LiveObject, Observation, WaitSubject, hook_events};
use super::{EventSender, WaitEvent, WatchTask};
use crate::catalog::State;
use crate::cluster::Record;
use crate::cluster::api::{Api, Detail};
use crate::cluster::watch::{WatchEvent, Watcher};
use crate::manifest::{Fields, Object};
use crate::model::policy::Policy;
use crate::model::release::{WaitSetup, Waiter, is_built_in};
use crate::waiter::helm_verdict;
use crate::waiter::readiness::Verdict;

#[derive(Clone, Copy)]
pub struct HelmView<'a> {
    pub record: &'a Record,
    /// What the events of the hooks in play end in: `install`, `upgrade`, `rollback` or `delete`.
    pub operation: &'a str,
    pub setup: &'a WaitSetup,
    pub policy_effect: &'a dyn Fn(&Object) -> PolicyEffect,
    /// The Helm that is at work, and so decides when the wait is over.
    pub running: Option<&'a dyn RunningHelm>,
}

/// What an object's policy does to Helm's wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PolicyEffect {
    None,
    /// The object passes when either Helm or its policy passes it.
    Relaxes,
    /// The object passes only by its policy.
    Holds,
}

pub trait RunningHelm {
    /// Helm has ended, or waits for an answer from the proxy.
    fn needs_attention(&self) -> bool;
    /// Whether it has applied this generation of the object and is waiting, so that its wait can be ended.
    fn awaits(&self, live: &Value) -> bool;
}

/// What an object is held to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    Policy,
    Helm {
        legacy: bool,
        waits_for_jobs: bool,
        /// To meet its policy is enough too.
        is_relaxed: bool,
    },
    /// The hook must run to its end. A hook created before this time is left from an earlier revision.
    Hook(Option<SystemTime>),
    Removal,
}

impl HelmView<'_> {
    /// Nothing for an object that cannot hold Helm up.
    pub(super) fn criterion(&self, subject: &WaitSubject) -> Option<Criterion> {
        let (object, setup) = (&subject.manifest, self.setup);
        if let Some(mut events) = hook_events(object) {
            let runs = !setup.no_hooks && events.any(|event| event.ends_with(self.operation));
            let is_awaited = subject.is("batch", "Job") || subject.is("", "Pod");
            return (runs && is_awaited).then_some(Criterion::Hook(self.record.created));
        }
        if self.operation == "delete" {
            return (object.annotation("helm.sh/resource-policy") != Some("keep")).then_some(Criterion::Removal);
        }
        if !setup.waits {
            return None;
        }
        let effect = (self.policy_effect)(object);
        match effect {
            PolicyEffect::Holds => return Some(Criterion::Policy),
            PolicyEffect::Relaxes if subject.decision().policy == Policy::Skip => return None,
            _ => {}
        }
        let legacy = setup.legacy || setup.waiter == Waiter::Helm3;
        let is_passed_over = if is_built_in(object.group()) { subject.is_data() } else { legacy };
        (!is_passed_over).then_some(Criterion::Helm {
            legacy,
            waits_for_jobs: setup.waits_for_jobs,
            is_relaxed: effect == PolicyEffect::Relaxes,
        })
    }

    /// Says when Helm has recorded how the revision ended, which it does before it undoes anything.
    pub(super) fn follow_record<'a>(&self, api: &'a Api, post: EventSender) -> Option<WatchTask<'a>> {
        let scope = self.running.filter(|_| self.operation != "delete").map(|_| self.record.stored.clone())?;
        let keep = |stored: Value| Some(stored["metadata"]["labels"]["status"].text().to_owned());
        let report = move |change: WatchEvent<String>| {
            let status = match change {
                WatchEvent::Lost(_) => return,
                WatchEvent::Applied(status) => status,
                WatchEvent::Listed(mut statuses) => statuses.pop().unwrap_or_default(),
                WatchEvent::Deleted(_) => String::new(),
            };
            if status == "deployed" {
                post.send(WaitEvent::RevisionDeployed);
            } else if !status.starts_with("pending") {
                post.send(WaitEvent::RevisionEnded);
            }
        };
        Some(Watcher { api, scope, detail: Detail::Metadata, keep, report }.run().map(drop).boxed_local())
    }
}

/// Helm's verdict, in the words of `ours` where the two agree.
pub fn by_helm(live: &Value, legacy: bool, waits_for_jobs: bool, ours: WaitStatus) -> WaitStatus {
    let helm = helm_verdict(live, legacy, waits_for_jobs);
    match helm.verdict {
        Verdict::Pass => WaitStatus::new(WaitState::Passed, &helm.reason),
        _ if ours.blocks() => ours,
        _ => WaitStatus::new(WaitState::Waiting, &helm.reason),
    }
}

pub fn hook(subject: &WaitSubject, since: Option<SystemTime>) -> WaitStatus {
    let Some(Observation { object, truth, .. }) = subject.last_seen() else { return not_there(subject) };
    if time(&object["metadata"]["creationTimestamp"]) < since {
        let is_stuck = subject.present().is_some() && object["metadata"]["finalizers"].is_array();
        return being_deleted(object).filter(|_| is_stuck).unwrap_or_else(|| not_there(subject));
    }
    match (truth.state, object["status"]["phase"].as_str()) {
        (State::Failed, _) => WaitStatus::new(WaitState::Failed, &format!("this hook failed: {}", truth.reason)),
        (State::Ready, None | Some("Succeeded")) => WaitStatus::new(WaitState::Passed, "this hook has finished"),
        _ => WaitStatus::new(WaitState::Waiting, "this hook has not finished"),
    }
}

pub fn removal(subject: &WaitSubject) -> WaitStatus {
    let Some(Observation { object, .. }) = subject.present() else { return not_there(subject) };
    being_deleted(object).unwrap_or_else(|| WaitStatus::new(WaitState::Waiting, "it has not been deleted"))
}

fn not_there(subject: &WaitSubject) -> WaitStatus {
    match subject.live {
        LiveObject::Unread => WaitStatus::unread(),
        _ => WaitStatus::new(WaitState::Passed, "it is not there"),
    }
}
