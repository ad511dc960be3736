//! Why something was not checked.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::manifest::{Location, ObjectRef, Problem};

/// Something that could not be rendered or followed. Reports list it as unchecked.
#[derive(Clone, Debug)]
pub struct Gap {
    /// The file or folder that a report names. It is empty until the gap is given to a deploy.
    pub path: String,
    pub object: Option<ObjectRef>,
    pub cause: Cause,
    pub loss: Loss,
    pub reason: String,
    /// The command or setting that would let it be checked.
    pub cure: Option<String>,
    /// Set where the deploy tool will not find the path either, which is reported as a finding instead.
    pub absent: Option<Arc<AbsentPath>>,
    /// The syntax error behind it.
    pub problem: Option<Arc<Problem>>,
    /// Where the fault is, for a refusal that is no syntax error.
    pub place: Option<Box<Location>>,
    /// A script may make or fill the file at fault before the tool runs, unless the tool takes it from Git.
    pub may_be_generated: bool,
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

/// What the objects that were rendered in spite of a gap may lack, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// Only the data of a generated ConfigMap or Secret, or the revision that a source pins.
    Data,
    /// Some `${VARIABLES}` are left as they are written.
    Variables,
    /// A chart was rendered without some of its values.
    Values,
    /// Some objects are absent. The rest can be judged.
    Objects,
    /// The build failed, so none of its objects can be trusted.
    Everything,
}

/// A path that a source lacks, although the source is this checkout.
#[derive(Debug)]
pub struct AbsentPath {
    /// As the owner has it.
    pub written: String,
    pub place: PathBuf,
    /// False where only the source's other paths suggest that it is this checkout.
    pub is_certain: bool,
}

impl Gap {
    pub fn new(cause: Cause, reason: impl Into<String>) -> Self {
        let (path, reason) = (String::new(), reason.into());
        Self {
            path,
            object: None,
            cause,
            loss: Loss::Objects,
            reason,
            cure: None,
            absent: None,
            problem: None,
            place: None,
            may_be_generated: false,
        }
    }

    pub fn remote(reason: impl Into<String>) -> Self {
        Self::new(Cause::Remote, reason)
    }

    pub fn values(reason: impl Into<String>) -> Self {
        Self::new(Cause::Values, reason)
    }

    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self::new(Cause::Unsupported, reason)
    }

    pub fn malformed(reason: impl Into<String>) -> Self {
        Self::new(Cause::Malformed, reason)
    }

    pub fn at(self, path: impl Into<String>) -> Self {
        Self { path: path.into(), ..self }
    }

    pub fn about(self, object: ObjectRef) -> Self {
        Self { object: Some(object), ..self }
    }

    pub fn losing(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    pub fn cure(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }
}
