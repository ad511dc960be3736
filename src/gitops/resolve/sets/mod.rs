//! The objects that make others from a template: ApplicationSets, ResourceSets and the FluxInstance.

mod application_set;
mod clusters;
mod flux_instance;
mod generator;
mod git;
mod resource_set;
mod template;

pub use clusters::STAND_IN;

use crate::model::gap::Gap;

/// The Flux Operator's own limit on the inputs of one set.
const MAX_INPUTS: usize = 10_000;

fn within_limit(inputs: usize) -> Result<(), Gap> {
    match inputs {
        ..=MAX_INPUTS => Ok(()),
        _ => Err(Gap::unsupported(format!("it has more than {MAX_INPUTS} sets of parameters"))),
    }
}
