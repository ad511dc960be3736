//! The order in which one operation of one waiter applies objects, and where it waits.

use foldhash::HashSet;
use smallvec::SmallVec;

use crate::model::release::{Id, Operation};

#[derive(Clone, Debug)]
pub struct Stage {
    /// Follows "in": "the pre-install hooks", "wave 2".
    pub name: String,
    /// The stages that must end before it starts. Each comes earlier in the list.
    pub after: Vec<usize>,
    /// Its objects are sent at the same time, so their order in the list means nothing.
    pub concurrent: bool,
    /// False for Argo CD's application health, which is watched after the sync and holds nothing up.
    pub blocks: bool,
}

/// One application of one object. A hook may be applied in several phases.
#[derive(Clone, Debug)]
pub struct Task {
    pub id: Id,
    pub stage: usize,
    /// The stage that does not end until the waiter passes it.
    pub waited_in: Option<usize>,
    pub hook: bool,
    /// The last stage that it lasts for, where a hook's delete policy removes it.
    pub deleted_after: Option<usize>,
    /// Only its name puts it before or after the other such tasks of its stage.
    pub ordered_by_name: bool,
}

impl Task {
    pub fn new(id: Id, stage: usize, waited: bool) -> Self {
        Self { id, stage, waited_in: waited.then_some(stage), hook: false, deleted_after: None, ordered_by_name: false }
    }
}

#[derive(Clone, Debug)]
pub struct Schedule {
    pub operation: Operation,
    pub stages: Vec<Stage>,
    /// In the order of applying.
    pub tasks: Vec<Task>,
    /// For each object, whether it is taken to be there and ready from the start. An upgrade finds what the install
    /// left, and an object that the waiter never applies is somebody else's business.
    pub present: Vec<bool>,
    /// The objects that an uninstall deletes or an upgrade prunes, and the first stage that is without them.
    pub removal: Option<(usize, HashSet<Id>)>,
    /// The stage whose kinds must all be known to the API server before anything is applied.
    pub mapped_up_front: Option<usize>,
    /// The one stage that comes before that look-up: Helm's `crds/`.
    pub before_mapping: Option<usize>,
    /// The waiter moves each Namespace and CRD ahead of the objects that need it.
    pub hoists_definitions: bool,
    by_object: Vec<SmallVec<[usize; 2]>>,
    linear: bool,
}

impl Schedule {
    pub fn new(operation: Operation, objects: usize) -> Self {
        Self {
            operation,
            stages: Vec::new(),
            tasks: Vec::new(),
            present: vec![false; objects],
            removal: None,
            mapped_up_front: None,
            before_mapping: None,
            hoists_definitions: false,
            by_object: vec![SmallVec::new(); objects],
            linear: true,
        }
    }

    /// The same stages, for another operation.
    pub fn of(self, operation: Operation) -> Self {
        Self { operation, ..self }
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

    pub fn add(&mut self, task: Task) {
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
            open.extend(self.stages[stage].after.iter().filter(|&&before| before >= earlier && seen.insert(before)));
        }
        seen.contains(&earlier)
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
