//! The objects that are deployed together, the tool that deploys them, and look-ups into the rest of the repository.

mod classes;
mod cluster_repository;
mod detect;
mod index;
mod links;
mod live;
mod lookups;
mod other_objects;
pub mod pods;
mod previous;
pub mod references;
pub mod selector;
mod setup;
mod unit;
mod view;
pub mod volumes;

pub use classes::ClassChoice;
pub use cluster_repository::ClusterRepository;
pub use index::Scoped;
pub use links::link_targets;
pub use live::{DryRunAnswer, LiveKey, LiveState, RefusalReason, ServerRefusal};
pub use lookups::{LookupIndexes, ObjectLookup};
pub use other_objects::{OtherObjects, SoughtObject, SoughtObjects};
pub use setup::{Operation, WaitSetup, Waiter};
pub use unit::{BuildTraits, Settings, Unit, UpgradeFailure};
pub use view::{Id, Release, is_built_in};
