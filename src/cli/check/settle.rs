//! Applies fixes and checks again until nothing more changes, since one fix can make way for another.

use std::collections::BTreeMap;
use std::sync::Arc;

use miette::miette;

use super::input::Input;
use super::{Pass, aim, write};
use crate::manifest::Source;
use crate::model::finding::{Finding, Safety};
use crate::pipeline::fix::{self, Rewrite};
use crate::repo;

/// Real chains of fixes are two or three long. More than this many passes means that two fixes undo each other.
const MOST_PASSES: usize = 10;

pub struct Plan {
    pub allowed: Safety,
    /// Files are written. Otherwise the new text is only kept in memory.
    pub writes: bool,
    /// The position of stdin among the streams, if it may be edited.
    pub stdin: Option<usize>,
}

pub struct Change {
    pub old: Arc<Source>,
    pub new: String,
}

pub struct Settled {
    /// What is left to report once the fixes are in.
    pub last: Pass,
    pub fixed: Vec<Finding>,
    /// By the name of the file.
    pub changes: BTreeMap<String, Change>,
}

pub fn settle(
    first: Pass,
    input: &mut Input,
    plan: &Plan,
    check: impl Fn(&Input) -> miette::Result<Pass>,
) -> miette::Result<Settled> {
    let mut settled = Settled { last: first, fixed: Vec::new(), changes: BTreeMap::new() };
    for _ in 0..MOST_PASSES {
        let Pass { found, findings } = &mut settled.last;
        let stdin = plan.stdin.and_then(|index| input.request.streams.get(index));
        let mut rewrites =
            fix::apply(findings, Vec::new(), plan.allowed, &|object| aim::editable(object, found, stdin)).rewrites;
        rewrites.retain(|rewrite| rewrite.text != rewrite.source.text());
        if rewrites.is_empty() {
            return Ok(settled);
        }
        if plan.writes {
            write_files(&rewrites)?;
        }
        for Rewrite { source, text } in rewrites {
            match (source.path(), plan.stdin) {
                (Some(_), _) if plan.writes => {}
                (Some(path), _) => drop(input.request.drafts.insert(repo::real(path), source.with_text(text.clone()))),
                (None, Some(index)) => input.request.streams[index] = source.with_text(text.clone()),
                (None, None) => {}
            }
            let name = source.name().to_owned();
            settled.changes.entry(name).or_insert(Change { old: source, new: String::new() }).new = text;
        }
        settled.fixed.extend(findings.drain(..).filter(Finding::is_fixed));
        settled.last = check(input)?;
    }
    let files: Vec<&str> = settled.changes.keys().map(String::as_str).collect();
    Err(miette!(
        help = "this is a bug in waitlint: review those files",
        "the fixes to {} do not settle",
        files.join(", ")
    ))
}

fn write_files(rewrites: &[Rewrite]) -> miette::Result<()> {
    let mut files = Vec::new();
    for Rewrite { source, text } in rewrites {
        let Some(path) = source.path() else { continue };
        // Rendering can take long enough for someone to save the file.
        if Source::from_file(path)?.text() != source.text() {
            return Err(miette!(help = "run it again", "{} changed while it was being checked", source.name()));
        }
        files.push((path.to_owned(), source.encode(text).into_owned()));
    }
    write::replace_all(&files)
}
