//! What one waiter has made of each object. Asking costs more than the rules do, and a trial changes few objects.

use std::sync::{Arc, LazyLock};

use super::StatusReading;
use crate::base::memo::Memo;
use crate::catalog::Entry;
use crate::manifest::Object;
use crate::model::release::Waiter;
use crate::waiter::readiness::Judgement;

/// Where it matters, each says whether the object is waited on as a hook.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ask {
    Holds { hook: bool },
    PassesFresh { hook: bool },
    AwaitsStatus,
}

/// The answers hold while the waiter's settings stay the same. Each is kept by the address of what it is about, and
/// keeps that from being used again.
#[derive(Default)]
pub struct Verdicts {
    answers: Memo<(usize, Ask), (Object, bool)>,
    on_samples: Memo<(usize, usize, bool), (Object, Option<Judgement>)>,
    readings: Memo<usize, (Arc<Entry>, StatusReading)>,
}

impl Verdicts {
    pub fn answer(&self, object: &Object, ask: Ask, work: impl FnOnce() -> bool) -> bool {
        self.answers.get(&(object.address(), ask), || (object.clone(), work())).1
    }

    /// `sample` is a position among those of the object's kind.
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

/// [`Verdicts::reading`], where that is the same for all the releases of a run.
pub fn usual_reading(waiter: Waiter, entry: &Arc<Entry>, work: impl FnOnce() -> StatusReading) -> StatusReading {
    static BY_WAITER: LazyLock<Memo<Waiter, Arc<Verdicts>>> = LazyLock::new(Memo::default);
    BY_WAITER.get(&waiter, Arc::default).reading(entry, work)
}
