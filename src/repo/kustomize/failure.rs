//! Why a build is not what the cluster gets.

use crate::base::disk::Refusal;
use crate::model::unchecked::{Cause, Unchecked};

#[derive(Clone)]
pub struct Failure {
    pub cause: Cause,
    pub reason: String,
    pub cure: Option<String>,
    pub lack: Lack,
}

/// What is wrong with the objects that were built in spite of a failure, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    /// Only a generator's data.
    Data,
    /// Some objects are absent. The rest can be judged.
    Objects,
    /// Nothing can be said of them.
    Unknown,
}

impl Failure {
    pub(super) fn new(cause: Cause, lack: Lack, reason: String) -> Self {
        Self { cause, reason, cure: None, lack }
    }

    /// `failure` is why its download failed, if that was tried.
    pub(super) fn unfetched(what: &str, failure: Option<String>) -> Self {
        let reason = match &failure {
            Some(cause) => format!("it includes {what}, which cannot be fetched, so only the rest is judged: {cause}"),
            None => format!("it includes {what}, and waitlint does not use the network, so only the rest is judged"),
        };
        let cure = failure.is_none().then(|| "run with --fetch-charts".to_owned());
        Self { cure, ..Self::new(Cause::Remote, Lack::Objects, reason) }
    }

    pub(super) fn refused(name: &str, refusal: &Refusal) -> Self {
        let is_outside = matches!(refusal, Refusal::Outside);
        let (cause, lack) = if is_outside { (Cause::Remote, Lack::Objects) } else { (Cause::Malformed, Lack::Unknown) };
        Self::new(cause, lack, format!("{name} {refusal}"))
    }

    pub(super) fn of_chart(gap: Unchecked) -> Self {
        Self { cure: gap.cure, ..Self::new(gap.cause, Lack::Objects, format!("{}: {}", gap.path, gap.reason)) }
    }
}
