//! `waitlint wait` and `waitlint facts` against a real API server, with the tests playing the controllers.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod access;
mod causes;
mod client;
mod facts;
mod facts_file;
mod input;
mod live_check;
mod objects;
mod outages;
mod policies;
mod proxy;
mod running;
mod slips;
mod workloads;
