//! `waitlint check`, run on small repositories that each test lays out.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod base;
mod base_edits;
mod baseline;
mod breaks;
mod charts;
mod configuration;
mod corpus;
mod coverage;
mod files;
mod fixes;
mod flux_object;
mod identity;
mod ignores;
mod overlays;
mod owners;
mod previous;
mod refusals;
mod repository;
