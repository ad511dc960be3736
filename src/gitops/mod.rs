//! Follows Flux and Argo CD objects to what they deploy.
//!
//! Such an object is an *owner*. `resolve` turns one owner into recipes, `growth` does so for each owner that comes
//! out of another, and `roots` finds the files at which the tree begins.

mod apply;
mod change;
mod checkout;
mod cluster;
mod clustering;
mod context;
mod equal_owners;
mod growth;
mod outside;
mod owner;
mod resolve;
mod revision;
mod roots;
mod strictness;
mod tree;

pub use change::{Fate, TreeChange, UndeployedObject};
pub use cluster::NodeId;
pub use clustering::cluster_folder;
pub use context::{GitopsOptions, TreeContext};
pub use owner::{ObjectName, Owner, OwnerKind, OwnerTimeout, may_write_owners, release_name, target_namespace};
pub use resolve::STAND_IN;
pub use roots::{RootCandidate, RootForm, RootSearch};
pub use tree::{Node, Tree};
