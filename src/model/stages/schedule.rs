//! The order in which one operation of one waiter applies objects, and where it waits.

use foldhash::HashSet;
use smallvec::SmallVec;

use crate::model::release::{Id, Operation};

#[derive(Clone, Debug)]
pub struct Stage {
    /// A phrase to follow "in", such as "the pre-install hooks" or "wave 2".
    pub name: String,
    /// The stages that must end before this one starts. Each has a lower index, and they ascend.
    pub after: Vec<usize>,
    /// The stage's objects are applied concurrently, so the order of their tasks means nothing.
    pub concurrent: bool,
    /// False for Argo CD's application health, which is watched after the sync and holds nothing up.
    pub blocks: bool,
}

/// One apply of one object. A hook may be applied in several phases.
#[derive(Clone, Debug)]
pub struct ApplyTask {
    pub id: Id,
    pub stage: usize,
    /// The stage that waits for this object, if any.
    pub waited_in: Option<usize>,
    pub hook: bool,
    /// The stage after which a hook's delete policy removes the object.
    pub deleted_after: Option<usize>,
    /// The task's order among the other such tasks of its stage is merely alphabetical.
    pub ordered_by_name: bool,
}

impl ApplyTask {
    pub fn new(id: Id, stage: usize, waited: bool) -> Self {
        Self { id, stage, waited_in: waited.then_some(stage), hook: false, deleted_after: None, ordered_by_name: false }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub operation: Operation,
    pub stages: Vec<Stage>,
    /// In apply order.
    pub tasks: Vec<ApplyTask>,
    /// For each object, whether it is assumed to exist and be ready from the start: on upgrade, what the install left,
    /// and in any operation, objects that the waiter never applies.
    pub present: Vec<bool>,
    /// The first stage after an uninstall's deletion or an upgrade's pruning, and the objects removed.
    pub removal: Option<(usize, HashSet<Id>)>,
    /// The stage whose kinds are all resolved through API discovery before any of its objects is applied.
    pub mapped_up_front: Option<usize>,
    /// The only stage that runs before that discovery: Helm's `crds/`.
    pub before_mapping: Option<usize>,
    /// The waiter moves each Namespace and CRD ahead of the objects that need it.
    pub hoists_definitions: bool,
    by_object: Vec<SmallVec<[usize; 2]>>,
    /// Each stage follows the one before it, so that comparing indexes gives their order.
    linear: bool,
}

impl Schedule {
    pub fn new(operation: Operation, objects: usize) -> Self {
        let (present, by_object) = (vec![false; objects], vec![SmallVec::new(); objects]);
        Self { operation, present, by_object, linear: true, ..Self::default() }
    }

    /// Adds a stage that starts when the last one ends.
    pub fn then(&mut self, name: impl Into<String>) -> usize {
        let last = self.stages.len().checked_sub(1);
        self.after(name, last.into_iter().collect())
    }

    pub fn after(&mut self, name: impl Into<String>, after: Vec<usize>) -> usize {
        let stage = self.stages.len();
        self.linear &= stage.checked_sub(1).is_none_or(|last| after.contains(&last));
        self.stages.push(Stage { name: name.into(), after, concurrent: false, blocks: true });
        stage
    }

    pub fn add(&mut self, task: ApplyTask) {
        self.by_object[task.id].push(self.tasks.len());
        self.tasks.push(task);
    }

    /// The positions in [`Schedule::tasks`] at which an object is applied.
    pub fn tasks_of(&self, id: Id) -> &[usize] {
        &self.by_object[id]
    }

    /// Whether stage `earlier` is sure to have ended when stage `later` starts.
    pub fn precedes(&self, earlier: usize, later: usize) -> bool {
        if self.linear || earlier >= later {
            return earlier < later;
        }
        let (mut open, mut seen) = (vec![later], HashSet::default());
        while let Some(stage) = open.pop() {
            let after = &self.stages[stage].after;
            let Err(first_later) = after.binary_search(&earlier) else { return true };
            open.extend(after[first_later..].iter().filter(|&&before| seen.insert(before)));
        }
        false
    }

    /// Whether the object has been removed by the time of `stage`.
    pub fn is_removed(&self, id: Id, stage: usize) -> bool {
        self.removal.as_ref().is_some_and(|(removal, removed)| *removal <= stage && removed.contains(&id))
    }

    /// Whether a task's object has been deleted again by the time of `stage`.
    pub fn is_gone(&self, task: usize, stage: usize) -> bool {
        let task = &self.tasks[task];
        task.deleted_after.is_some_and(|last| last < stage)
            || self.is_removed(task.id, stage) && !self.is_removed(task.id, task.stage)
    }
}
