//! `waitlint check` in Flux and Argo CD repositories.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

#[path = "../repo/shelf.rs"]
mod shelf;

mod argocd;
mod charts;
mod expressions;
mod fetching;
mod fixes;
mod following;
mod generated;
mod incident;
mod refuted;
mod repository;
mod revisions;
mod sets;
mod tree;
mod tree_rules;
mod variables;
mod wording;
