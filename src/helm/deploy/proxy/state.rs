//! How far Helm has come, as the proxy has seen it.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde_json::Value;
use tokio::sync::{oneshot, watch};

use super::request::HelmRequest;
use super::{ProxyPlan, ProxyQuestion, disguise};
use crate::base::memo::locked;
use crate::catalog::State as Readiness;
use crate::helm::overrides::Passes;
use crate::model::release::LiveKey;
use crate::waiter::readiness::truth;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HelmPhase {
    /// A chart's `lookup` must see the cluster as it is.
    #[default]
    Rendering,
    Deploying,
    /// The revision has failed.
    Undoing,
}

pub struct ProxyShared {
    pub plan: ProxyPlan,
    pub failing: watch::Sender<bool>,
    state: Mutex<ProxyState>,
}

#[derive(Default)]
pub struct ProxyState {
    pub phase: HelmPhase,
    pub questions: VecDeque<ProxyQuestion>,
    /// Each object's generation, and the value of `waits` when it was applied.
    applied: HashMap<LiveKey, (Option<i64>, u64)>,
    last_applied: Option<Instant>,
    /// The requests that Helm has made to wait. It makes none while it applies.
    waits: u64,
    /// An object that is held to its policy has been applied, and Helm has not been held back for it.
    owes_hold: bool,
    /// What Helm's watches have seen and are not done with, by the path of the watch.
    unfinished: HashMap<String, HashMap<LiveKey, Value>>,
}

impl ProxyShared {
    pub fn new(plan: ProxyPlan) -> Self {
        Self { plan, failing: watch::Sender::new(false), state: Mutex::default() }
    }

    pub fn state(&self) -> MutexGuard<'_, ProxyState> {
        locked(&self.state)
    }

    /// Takes note of a request. If it is Helm's first step after a wait that passed, gives the time that the wait took.
    pub fn advance(&self, step: &HelmRequest) -> Option<Duration> {
        let mut state = self.state();
        match (step, state.phase) {
            (HelmRequest::BeginsRevision, HelmPhase::Rendering) => state.phase = HelmPhase::Deploying,
            (HelmRequest::BeginsRevision, _) => state.phase = HelmPhase::Undoing,
            (HelmRequest::Polls | HelmRequest::Lists | HelmRequest::Watches, _) => state.waits += 1,
            (HelmRequest::Records(status), HelmPhase::Deploying) => match status.as_str() {
                "failed" | "uninstall" => state.phase = HelmPhase::Undoing,
                // A failed upgrade first saves the old revision, as deployed as it was. One that passed supersedes it.
                "deployed" if !self.plan.is_install => {}
                // A hook begins or the revision ends, so what has been applied is no longer waited for.
                _ => {
                    state.applied.clear();
                    let owes_hold = std::mem::take(&mut state.owes_hold);
                    return state.last_applied.filter(|_| owes_hold).map(|last| last.elapsed());
                }
            },
            _ => {}
        }
        None
    }

    /// False for a no.
    pub async fn ask(&self, question: impl FnOnce(oneshot::Sender<()>) -> ProxyQuestion) -> bool {
        let (sender, answer) = oneshot::channel();
        self.state().questions.push_back(question(sender));
        answer.await.is_ok()
    }

    pub fn note_applied(&self, live: &Value) {
        let mut state = self.state();
        if state.phase == HelmPhase::Deploying {
            let applied = (live["metadata"]["generation"].as_i64(), state.waits);
            state.applied.insert(self.plan.overrides.identify(live), applied);
            state.last_applied = Some(Instant::now());
            state.owes_hold |= self.plan.can_hold && self.plan.overrides.holds(live);
        }
    }

    pub fn awaits(&self, live: &Value) -> bool {
        let state = self.state();
        let is_awaited = |(generation, waits): &(Option<i64>, u64)| {
            live["metadata"]["generation"].as_i64() >= *generation && state.waits > *waits
        };
        state.phase == HelmPhase::Deploying
            && state.applied.get(&self.plan.overrides.identify(live)).is_some_and(is_awaited)
    }

    pub fn must_fail(&self) -> bool {
        *self.failing.borrow() && self.state().phase == HelmPhase::Deploying
    }

    /// Turns a live object into what Helm's wait is to see.
    pub fn show(&self, live: &mut Value) {
        let overrides = match self.state().phase {
            HelmPhase::Rendering => return,
            HelmPhase::Deploying => &self.plan.overrides,
            HelmPhase::Undoing => &self.plan.for_undo,
        };
        match overrides.get(live).map(|own| &own.passes) {
            None | Some(Passes::ByHelm) => {}
            Some(Passes::Always) => disguise::as_ready(live),
            Some(Passes::WhenObserved(entry)) => {
                if truth(live, entry.as_deref()).observed {
                    disguise::as_ready(live);
                }
            }
            Some(Passes::WhenReady(entry)) => match truth(live, entry.as_deref()).state {
                Readiness::Ready => disguise::as_ready(live),
                Readiness::Pending => disguise::as_not_stalled(live),
                Readiness::Failed | Readiness::Unknown => {}
            },
        }
    }

    /// As [`Self::show`], for the list or the watch at `path`.
    pub fn show_to_watch(&self, path: &str, live: &mut Value, is_deleted: bool) {
        self.show(live);
        let (identity, must_fail) = (self.plan.overrides.identify(live), self.must_fail());
        let mut state = self.state();
        let is_unfinished = !is_deleted && state.applied.contains_key(&identity) && !disguise::is_finished(live);
        let unfinished = state.unfinished.entry(path.to_owned()).or_default();
        match (is_unfinished, must_fail) {
            (true, true) => disguise::as_failed(live),
            (true, false) => {
                unfinished.insert(identity, live.clone());
            }
            (false, _) => {
                unfinished.remove(&identity);
            }
        }
    }

    /// What the watch at `path` must be shown for Helm's wait to fail.
    pub fn failures(&self, path: &str) -> Vec<Value> {
        let unfinished = self.must_fail().then(|| self.state().unfinished.get(path).cloned()).flatten();
        let mut objects: Vec<Value> = unfinished.unwrap_or_default().into_values().collect();
        objects.iter_mut().for_each(disguise::as_failed);
        objects
    }
}
