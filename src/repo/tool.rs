//! What running `helm` and running `kustomize` have in common.

use std::process::Command;
use std::time::Duration;

use crate::base::process::{self, RunError};
use crate::manifest::{self, Depth, Object, Source};

#[derive(Debug)]
pub enum Failure {
    NotInstalled,
    TimedOut(String),
    /// The tool's own words, or what is wrong with its output.
    Said(String),
}

pub const MORE_TIME: &str = "allow it longer with --render-timeout";

/// The objects that `command` prints, in a source called `name`.
pub fn objects_from(command: &mut Command, limit: Duration, name: &str) -> Result<Vec<Object>, Failure> {
    let output = process::capture(command, limit).map_err(|error| match error {
        RunError::NotFound(_) => Failure::NotInstalled,
        RunError::TimedOut(..) => Failure::TimedOut(error.to_string()),
        _ => Failure::Said(error.to_string()),
    })?;
    if !output.status.success() {
        let said = complaint(&String::from_utf8_lossy(&output.stderr));
        return Err(Failure::Said(if said.is_empty() { format!("it ended with {}", output.status) } else { said }));
    }
    let source = Source::from_bytes(name, output.stdout).map_err(|(error, _)| Failure::Said(error.cause))?;
    let manifest = manifest::parse(&source, Depth::Skimmed);
    match manifest.problems.first() {
        Some(problem) => {
            let line = source.position(problem.location.span.start).0;
            Err(Failure::Said(format!("line {line} of its output cannot be read: {}", problem.message)))
        }
        None => Ok(manifest.objects),
    }
}

/// The error on one line, without the warnings before it or the advice after it.
fn complaint(stderr: &str) -> String {
    const LONGEST: usize = 600;
    let is_error = |line: &&str| line.starts_with("Error:") || line.starts_with("error:");
    let first = stderr.lines().position(|line| is_error(&line)).unwrap_or(0);
    let lines = stderr.lines().skip(first).take_while(|line| !line.starts_with("Use --debug"));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).skip_while(|word| is_error(word)).collect();
    let text = words.join(" ");
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
