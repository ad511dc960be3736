//! What the rules share, and what runs them.

pub mod chain;
mod draft;
mod merge;
mod reorder;
mod simulation;
pub mod states;
mod trial;

pub use draft::Draft;
use rayon::prelude::*;
pub use simulation::{Simulation, StatusReading};

use super::registry::{Check, RULES};
use crate::model::finding::Finding;
use crate::model::needs::Needs;
use crate::model::release::{Operation, Release, WaitSetup};

/// Below this many objects, starting threads takes longer than they save.
const PARALLEL_OBJECTS: usize = 200;

pub fn judge(release: &Release, needs: &Needs) -> Vec<Finding> {
    let under = |setup| {
        let mut found = drafts(release, needs, setup);
        trial::vet(release, setup, &mut found);
        (setup, found)
    };
    let setups = &release.unit.setups;
    let is_large = setups.len() > 1 && release.objects().len() >= PARALLEL_OBJECTS;
    merge::merge(if is_large { setups.par_iter().map(under).collect() } else { setups.iter().map(under).collect() })
}

fn drafts(release: &Release, needs: &Needs, setup: &WaitSetup) -> Vec<Draft> {
    let simulation = Simulation::new(release, needs, setup);
    let found = RULES.iter().flat_map(|(_, check)| match check {
        Check::Waiter(check) => check(&simulation),
        _ => Vec::new(),
    });
    // A chart that renders differently as an upgrade is two units, and each answers for its own operation.
    let other = setup.operation.filter(|_| release.unit.is_for_one_operation).map(|now| match now {
        Operation::Install => Operation::Upgrade,
        _ => Operation::Install,
    });
    found.filter(|draft| other.is_none() || draft.finding.only_on != other).collect()
}
