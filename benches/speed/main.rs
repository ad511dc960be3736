//! waitlint's speed and memory, beside its peers. `scripts/bench` runs it, and the test harness only picks the parts.
#![cfg(test)]

mod growth;
mod helm;
mod incidents;
mod inputs;
mod live;
mod measure;
mod repositories;
mod streams;
#[path = "../../tests/support/mod.rs"]
mod support;
mod validation;

use std::fs;
use std::path::{Path, PathBuf};

fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

fn table(title: &str, headings: &[&str]) {
    println!("\n{title}\n\n| {} |\n|---{}|", headings.join(" | "), "|--:".repeat(headings.len() - 1));
}
