//! Holds README.md and docs/ to the binary: their commands, their links and the generated references.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod flag_reference;
mod key_reference;
mod links;
mod page;
mod transcripts;
