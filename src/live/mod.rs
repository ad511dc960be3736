//! All that talks to a cluster.

pub mod cluster;
pub mod helm;
