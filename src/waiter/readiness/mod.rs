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

pub use argocd::{IGNORE_HEALTH, argocd, has_bundled_script, health_script};
pub use flux::HealthExprs;
pub use helm_legacy::helm_legacy;
pub use kapp::{kapp, kapp_matches};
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

/// `Wait` with the first reason present, or else `Pass` with `otherwise`.
fn wait_for(obstacles: impl IntoIterator<Item = Option<String>>, otherwise: &str) -> Judgement {
    match obstacles.into_iter().flatten().next() {
        Some(reason) => Verdict::Wait.because(reason),
        None => Verdict::Pass.because(otherwise),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn each_sample_of_the_catalogue_is_judged_as_it_says() {
        for entry in Catalog::default().entries() {
            for sample in &entry.samples {
                let (object, name) =
                    (entry.example(sample), format!("{}.{}: {}", entry.kind, entry.group, sample.means));
                assert_eq!(truth(&object, Some(&entry)).state, sample.state, "{name}");
                let verdict = argocd(&object, Some(&entry), None).map(|judgement| judgement.verdict);
                let scripted = verdict.filter(|_| has_bundled_script(&entry.group, &entry.kind));
                assert_eq!(
                    scripted,
                    sample.argocd.map(Verdict::from),
                    "`argocd` goes with a bundled script, in {name}"
                );
            }
        }
    }
}
