//! What a run could not see.

use serde::{Deserialize, Serialize};

use crate::manifest::ObjectRef;

/// Something that could not be rendered or followed. It is no finding.
#[derive(Clone, Debug)]
pub struct Unchecked {
    pub path: String,
    pub cause: Cause,
    pub reason: String,
    /// The command or setting that would let it be checked.
    pub cure: Option<String>,
    pub object: Option<ObjectRef>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// The content is not in the checkout.
    Remote,
    /// It needs values that nobody gave.
    Values,
    /// It takes a feature or a program that waitlint lacks, or more than a limit allows.
    Unsupported,
    /// The deploy tool would refuse it too.
    Malformed,
}

impl Unchecked {
    pub fn new(cause: Cause, path: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { path: path.into(), cause, reason: reason.into(), cure: None, object: None }
    }

    pub fn cure(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }

    pub fn about(self, object: ObjectRef) -> Self {
        Self { object: Some(object), ..self }
    }
}
