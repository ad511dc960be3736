//! Applies fixes and checks again until nothing more changes, since one fix can make way for another.

use std::collections::BTreeMap;
use std::sync::Arc;

use miette::miette;

use super::{Rewrite, apply};
use crate::base::disk;
use crate::base::text::printable;
use crate::locate::editable;
use crate::manifest::{Object, Source};
use crate::model::finding::{Finding, Safety};
use crate::pipeline::check::{CheckPass, CheckRun};
use crate::pipeline::{Input, Report};
use crate::source::paths;

/// Real chains of fixes are two or three long. More than this many passes means that two fixes undo each other.
const MOST_PASSES: usize = 10;

pub struct Fixing {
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

/// The report on what the files now hold, and the changes by the name of the file.
pub fn until_stable(
    check: &CheckRun,
    input: &mut Input,
    fixing: &Fixing,
) -> miette::Result<(Report, BTreeMap<String, Change>)> {
    let mut pass = check.run(input)?;
    let unfixed = (!fixing.writes).then(|| pass.report.clone());
    let (mut fixed, mut changes) = (Vec::new(), BTreeMap::<String, Change>::new());
    for _ in 0..MOST_PASSES {
        let CheckPass { repository, mut report } = pass;
        let stdin = fixing.stdin.and_then(|index| input.request.streams.get(index));
        let may_edit = |object: &Object| editable(&repository, object, stdin);
        let rewrites = apply(&mut report.findings, Vec::new(), fixing.allowed, &may_edit).rewrites;
        if rewrites.is_empty() {
            report.findings.append(&mut fixed);
            let files = changes.iter().filter(|(_, change)| change.old.path().is_some());
            report.remarks.extend(files.map(|(name, _)| format!("rewrote {name}")));
            report.fixing = Some(fixing.allowed);
            return Ok((unfixed.unwrap_or(report), changes));
        }
        if fixing.writes {
            write_files(&rewrites)?;
        }
        for rewrite in rewrites {
            let (text, source) = (rewrite.text(), rewrite.source);
            match (source.path(), fixing.stdin) {
                (Some(_), _) if fixing.writes => {}
                (Some(path), _) => drop(input.request.drafts.insert(paths::real(path), source.with_text(text.clone()))),
                (None, Some(index)) => input.request.streams[index] = source.with_text(text.clone()),
                (None, None) => {}
            }
            let name = source.name().to_owned();
            changes.entry(name).or_insert(Change { old: source, new: String::new() }).new = text;
        }
        fixed.extend(report.findings.into_iter().filter(Finding::is_fixed));
        pass = check.run(input)?;
    }
    let files = changes.into_keys().collect::<Vec<_>>().join(", ");
    Err(miette!(help = "this is a bug in waitlint: review those files", "the fixes to {files} undo each other"))
}

fn write_files(rewrites: &[Rewrite]) -> miette::Result<()> {
    let mut files = Vec::new();
    for rewrite @ Rewrite { source, .. } in rewrites {
        let Some(path) = source.path() else { continue };
        // Rendering can take long enough for someone to save the file.
        if Source::from_file(path)?.text() != source.text() {
            return Err(miette!(help = "run it again", "{} changed while it was being checked", source.name()));
        }
        files.push((path, source.encode(&rewrite.text()).into_owned()));
    }
    disk::replace_all(&files).map_err(|error| {
        let help = if error.is_partial { "that file is as it was" } else { "no file was changed" };
        miette!(help = help, "cannot write {}: {}", printable(&error.path.to_string_lossy()), error.cause)
    })
}
