//! What the binary cannot show: the values that are read, the spans of fields, and edits of any shape.

mod editing;
mod json_schema;
mod kubectl;
mod layouts;
mod properties;
mod reading;
mod schemas;
mod shortcut;

use proptest::test_runner::{Config, RngSeed};

use super::parse::Manifest;
use super::{Source, parse};

fn read(text: &str) -> Manifest {
    parse(&Source::new("test.yaml", text.to_owned()))
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
