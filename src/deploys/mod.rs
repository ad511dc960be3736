//! Finds the deploys of a repository, and which of them a change reaches.
//!
//! The whole repository is read even when one file is named, since a chart's owner or a claim's class may be anywhere
//! in it. Charts are rendered only on demand.

mod cluster_repository;
mod coverage;
mod deploy;
mod discover;
mod ending;
mod flux_object;
#[cfg(test)]
mod flux_parity;
mod folder;
mod inventory;
mod listing;
mod overlay;
pub mod pairing;
mod progress;
mod reach;
mod repository;
mod request;
mod scope;
mod units;
mod usage;
mod variants;

pub use coverage::Coverage;
pub use deploy::{Deploy, DeployId};
pub use discover::Focus;
pub use listing::manifest_files;
pub use reach::{Extent, Reach, ReachedDeploy};
pub use repository::Repository;
pub use request::{ChartDeployment, Request};
pub use scope::{Filter, Scope};
pub use units::DeployUnit;
