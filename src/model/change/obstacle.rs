//! Why the cluster refuses an object, or never makes it ready.

use crate::manifest::{Edit, FieldPath};
use crate::model::finding::Label;
use crate::model::release::Id;

/// The check that failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ObstacleKind {
    /// The object is invalid, however it is applied.
    #[default]
    Validity,
    /// The update changes an immutable field of the live object.
    Mutability,
    Admission,
    Placement,
    Start,
    Connection,
    Ending,
    Rollout,
}

impl ObstacleKind {
    /// Whether the API server refuses the write. Otherwise the object is stored, and never becomes ready.
    pub fn refuses_write(self) -> bool {
        matches!(self, Self::Validity | Self::Mutability)
    }
}

/// The operations in which an obstacle applies.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Occasion {
    #[default]
    Always,
    /// Only when the object is created: for the first time, or as a hook.
    Creation,
    Upgrade,
    /// Only for a hook that runs while the previous revision's pods still exist.
    UpgradeHook,
    /// Only for a hook that runs after the wait for the rest of the release.
    PostHook,
}

/// The ways of sending an object under which its write is refused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RefusedUnder {
    #[default]
    Any,
    ServerSideApply,
    /// Server-side apply of the fields as they are written. A tool that decodes the object first drops this one.
    UndecodedApply,
    /// A number or a boolean in the object's own annotations, which a kustomization puts in quotes.
    UnquotedAnnotation,
    /// The same in its labels, which kustomize-controller then drops.
    UnquotedLabel,
    /// A word such as `yes` or `on`, which is a boolean to all but kustomize.
    UnquotedWord,
}

#[derive(Clone, Debug, Default)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub occasion: Occasion,
    pub refused_under: RefusedUnder,
    pub field: FieldPath,
    /// A few words to show at `field`.
    pub label: String,
    /// The explanation, as a full clause in which "it" is the object.
    pub cause: String,
    /// An unproven assumption that the obstacle depends on, as a clause to follow "if".
    pub condition: Option<String>,
    /// The object in the release, such as a ResourceQuota, that causes the obstacle once it is applied.
    pub imposed_by: Option<Id>,
    /// Only some pods are kept out: each workload can still have all of its pods less its `maxUnavailable`.
    pub spares_minimum: bool,
    pub related: Vec<Label>,
    /// Advice, in whole sentences.
    pub help: String,
    /// Candidate fixes, best first. The first that the waiter can apply is offered.
    pub cures: Vec<ObstacleFix>,
    /// A noun phrase by which findings with the same root cause are grouped.
    pub shared_cause: Option<String>,
}

#[derive(Clone, Debug)]
pub struct ObstacleFix {
    /// An imperative clause.
    pub title: String,
    pub edit: Edit,
}

impl Obstacle {
    pub(super) fn new(kind: ObstacleKind, field: FieldPath, label: impl Into<String>, cause: String) -> Self {
        Self { kind, field, label: label.into(), cause, ..Self::default() }
    }

    pub(super) fn on(self, occasion: Occasion) -> Self {
        Self { occasion, ..self }
    }

    pub(super) fn only_if(self, condition: impl Into<String>) -> Self {
        self.perhaps_if(Some(condition))
    }

    /// Sets the condition, unless there is one already.
    pub(super) fn perhaps_if(self, condition: Option<impl Into<String>>) -> Self {
        Self { condition: self.condition.or(condition.map(Into::into)), ..self }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub(super) fn related(mut self, label: Label) -> Self {
        self.related.push(label);
        self
    }

    pub(super) fn cure(mut self, title: impl Into<String>, edit: Edit) -> Self {
        self.cures.push(ObstacleFix { title: title.into(), edit });
        self
    }

    pub(super) fn shared(self, cause: impl Into<String>) -> Self {
        Self { shared_cause: Some(cause.into()), ..self }
    }
}
