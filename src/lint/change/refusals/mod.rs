//! The parts of `refused-object` that are about a valid object: how its tool sends it, and what the cluster lacks.

mod absent;
mod helm_upgrade;
mod sending;

use super::refused_object::RULE;
use crate::lint::engine::{Draft, Simulation};
use crate::model::release::{DryRunAnswer, Id};
pub use helm_upgrade::failing_template;

pub fn of_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let release = simulation.release;
    if matches!(release.dry_run_answer(release.object(id)), Some(DryRunAnswer::Accepted)) {
        return None;
    }
    let checks = [
        sending::repeated_key,
        sending::no_namespace,
        sending::pod_before_its_account,
        sending::replaced_whole,
        helm_upgrade::not_owned,
        helm_upgrade::crd_left_as_it_was,
        absent::kind,
        absent::namespace,
    ];
    checks.iter().find_map(|check| check(simulation, id))
}

/// `condition` follows "if", and `cause` is a clause in which "it" is the object.
fn failure(simulation: &Simulation, id: Id, condition: Option<&str>, cause: &str) -> Draft {
    let (severity, proviso) = super::graded(condition);
    let claim = format!("will fail on {}{proviso}: {cause}", simulation.release.object(id));
    Draft::new(&RULE, severity, simulation.release, id, claim)
}
