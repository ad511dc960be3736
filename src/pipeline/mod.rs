//! Configuration, and the steps of a run: read, lint, try each fix, ignore and write back.

pub mod config;
pub mod fix;
pub mod plan;
pub mod suppress;
