//! Runs the rules under each waiter, and holds the helpers that rules share.

pub mod chain;
mod draft;
mod field_changes;
mod grading;
mod merge;
mod reorder;
mod simulation;
pub mod states;
mod trial;
mod verdicts;

pub use draft::{Draft, graded};
pub use grading::is_retried;
pub use simulation::{Simulation, StatusReading};
pub use verdicts::Verdicts;

use super::registry::{RULES, RuleCheck};
use crate::model::finding::Finding;
use crate::model::needs::Needs;
use crate::model::release::{Operation, Release, WaitSetup};

pub fn judge(release: &Release, needs: &Needs) -> Vec<Finding> {
    let under = |setup| {
        let verdicts = Verdicts::default();
        let mut found = drafts(release, needs, setup, &verdicts);
        trial::try_fixes(trial::OriginalRelease { release, needs, setup, verdicts: &verdicts }, &mut found);
        (setup, found)
    };
    merge::merge(release.spread().map(&release.unit.setups, under))
}

fn drafts(release: &Release, needs: &Needs, setup: &WaitSetup, verdicts: &Verdicts) -> Vec<Draft> {
    let simulation = Simulation::new(release, needs, setup, verdicts);
    let found = release.spread().map(RULES, |(_, check)| match check {
        RuleCheck::Waiter(check) => check(&simulation),
        _ => Vec::new(),
    });
    // A chart that renders differently on upgrade becomes two units, and each reports only its own operation.
    let other = setup.operation.filter(|_| release.unit.is_for_one_operation).map(|now| match now {
        Operation::Install => Operation::Upgrade,
        _ => Operation::Install,
    });
    found.into_iter().flatten().filter(|draft| other.is_none() || draft.finding.only_on != other).collect()
}
