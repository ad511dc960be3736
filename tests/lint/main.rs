//! What the rules find and what the fixes write, through the real binary.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod cases;
mod changes;
mod corpus;
mod faults;
mod flux_fixes;
mod harness;
mod levers;
mod never_ready;
mod order;
mod plan;
mod stages;
mod waiters;
