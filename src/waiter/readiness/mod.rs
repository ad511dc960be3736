//! The algorithms that judge a live object: each deploy tool's, and our own. A waiter picks among them.
//!
//! Each takes the object alone. Where a tool also looks at an object's ReplicaSets or Pods, their state is read from
//! the counts in the object's own status.

mod argocd;
mod conventions;
mod flux;
mod helm_legacy;
mod kapp;
mod kstatus;
mod live;
mod truth;

pub use argocd::{argocd, has_bundled_script};
pub use flux::HealthExprs;
pub use helm_legacy::helm_legacy;
pub use kapp::kapp;
pub use kstatus::{JobReader, kstatus};
use serde::Serialize;
pub use truth::{FAILED_ANNOTATION, READY_ANNOTATION, Truth, truth};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Wait,
    Fail,
    /// The tool cannot read the status, and polls until its timeout.
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Judgement {
    pub verdict: Verdict,
    /// A clause about the object, in lower case with no full stop.
    pub reason: String,
}

impl Verdict {
    pub fn because(self, reason: impl Into<String>) -> Judgement {
        Judgement { verdict: self, reason: reason.into() }
    }
}

/// Waits for the first reason that there is, and passes if there is none.
fn wait_for(obstacles: impl IntoIterator<Item = Option<String>>, otherwise: &str) -> Judgement {
    match obstacles.into_iter().flatten().next() {
        Some(reason) => Verdict::Wait.because(reason),
        None => Verdict::Pass.because(otherwise),
    }
}
