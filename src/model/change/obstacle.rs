//! Why the cluster refuses an object, or never makes it ready.

use crate::manifest::{Edit, FieldPath};
use crate::model::finding::Label;
use crate::model::release::Id;

/// The question that was answered with "no".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    /// Is the object valid, however it is sent?
    Validity,
    /// May the live object be changed so?
    Mutability,
    Admission,
    Placement,
    Start,
    Connection,
    Ending,
    Rollout,
}

impl Question {
    /// Whether "no" means that the API server refuses the write. Otherwise the object is stored, and never gets ready.
    pub fn refuses_write(self) -> bool {
        matches!(self, Self::Validity | Self::Mutability)
    }
}

/// When an obstacle is met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occasion {
    Always,
    /// Only where the object is made anew: for the first time, or as a hook.
    Creation,
    Upgrade,
    /// Only by a hook that runs beside the pods of an earlier revision.
    UpgradeHook,
}

#[derive(Clone, Debug)]
pub struct Obstacle {
    pub question: Question,
    pub occasion: Occasion,
    pub field: FieldPath,
    /// A few words for the field.
    pub label: String,
    /// A clause that can stand alone, in which "it" is the object.
    pub cause: String,
    /// What has to be so for it to be real, where that is not proved. Follows "if".
    pub condition: Option<String>,
    /// The object of the release that imposes it, and so must be there first.
    pub imposer: Option<Id>,
    pub related: Vec<Label>,
    /// Whole sentences.
    pub help: String,
    /// The best first. The first that the waiter can apply is offered.
    pub cures: Vec<Cure>,
    /// A noun phrase that is the same for all that one decision settles.
    pub shared_cause: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Cure {
    /// An imperative clause.
    pub title: String,
    pub edit: Edit,
}

impl Obstacle {
    pub(super) fn new(question: Question, field: FieldPath, label: impl Into<String>, cause: String) -> Self {
        Self {
            question,
            occasion: Occasion::Always,
            field,
            label: label.into(),
            cause,
            condition: None,
            imposer: None,
            related: Vec::new(),
            help: String::new(),
            cures: Vec::new(),
            shared_cause: None,
        }
    }

    pub(super) fn on(self, occasion: Occasion) -> Self {
        Self { occasion, ..self }
    }

    pub(super) fn only_if(self, condition: impl Into<String>) -> Self {
        self.perhaps_if(Some(condition))
    }

    /// Keeps a condition that it already has.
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
        self.cures.push(Cure { title: title.into(), edit });
        self
    }

    pub(super) fn shared(self, cause: impl Into<String>) -> Self {
        Self { shared_cause: Some(cause.into()), ..self }
    }
}
