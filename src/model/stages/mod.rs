//! The engine behind every ordering rule: it simulates a waiter's stages against the objects' needs.
//!
//! A waiter supplies a [`Schedule`]. [`stalls`] finds what is waited for before it can be ready, and [`refusals`] finds
//! what is applied before the API server will take it. Rules only put the results into words.

mod refusal;
mod schedule;
mod stall;

pub use refusal::{GateRefusal, Timing, refusals};
pub use schedule::{ApplyTask, Schedule};
pub use stall::{Hop, Stall, StallEnd, meets, stalls};
