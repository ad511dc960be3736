//! A deploy and its objects, what they need, what the cluster does with them, and what a rule reports.

pub mod change;
pub mod cycles;
pub mod facts;
pub mod finding;
pub mod gap;
pub mod needs;
pub mod policy;
pub mod release;
pub mod stages;
