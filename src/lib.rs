//! waitlint predicts which Kubernetes objects a deploy tool will wait on for ever, and rewrites the wait.
//!
//! The command line is the product. The library exposes its entry point and nothing else, so that the
//! modules below stay free to change. `docs/architecture.md` shows how data flows through them.

mod base;
mod catalog;
mod cli;
mod cluster;
mod deploys;
mod gitops;
mod helm;
mod lint;
mod locate;
mod manifest;
mod model;
mod pipeline;
mod render;
mod report;
mod source;
mod waiter;

#[cfg(fuzzing)]
pub mod fuzzing;

pub use cli::run;
