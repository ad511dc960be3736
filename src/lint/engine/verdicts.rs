//! Caches one waiter's verdicts across trials of fixes, since verdicts are slow and a trial changes few objects.

use std::sync::{Arc, LazyLock};

use super::StatusReading;
use crate::base::memo::Memo;
use crate::catalog::Entry;
use crate::manifest::Object;
use crate::model::release::Waiter;
use crate::waiter::readiness::Judgement;

/// `hook` is whether the object is waited on as a hook.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum VerdictQuery {
    Holds { hook: bool },
    PassesFresh { hook: bool },
    AwaitsStatus,
}

/// Valid while the waiter's settings are unchanged. Keys are addresses, so each value holds a clone of its object or
/// entry to keep the address from being reused.
#[derive(Default)]
pub struct Verdicts {
    answers: Memo<(usize, VerdictQuery), (Object, bool)>,
    on_samples: Memo<(usize, usize, bool), (Object, Option<Judgement>)>,
    readings: Memo<usize, (Arc<Entry>, StatusReading)>,
}

impl Verdicts {
    pub fn answer(&self, object: &Object, ask: VerdictQuery, work: impl FnOnce() -> bool) -> bool {
        self.answers.get(&(object.address(), ask), || (object.clone(), work())).1
    }

    /// `sample` is an index into the samples of the object's catalogue entry.
    pub fn on_sample(
        &self,
        object: &Object,
        (sample, hook): (usize, bool),
        work: impl FnOnce() -> Option<Judgement>,
    ) -> Option<Judgement> {
        self.on_samples.get(&(object.address(), sample, hook), || (object.clone(), work())).1
    }

    pub fn reading(&self, entry: &Arc<Entry>, work: impl FnOnce() -> StatusReading) -> StatusReading {
        self.readings.get(&Arc::as_ptr(entry).addr(), || (entry.clone(), work())).1
    }
}

/// Like [`Verdicts::reading`], but cached for the whole run. Only for results that no release's settings affect.
pub fn shared_reading(waiter: Waiter, entry: &Arc<Entry>, work: impl FnOnce() -> StatusReading) -> StatusReading {
    static BY_WAITER: LazyLock<Memo<Waiter, Arc<Verdicts>>> = LazyLock::new(Memo::default);
    BY_WAITER.get(&waiter, Arc::default).reading(entry, work)
}
