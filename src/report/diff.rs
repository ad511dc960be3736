//! The unified diff of `--diff`, which never shows a Secret's values.

use std::io::{self, Write};
use std::ops::Range;

use similar::{DiffOp, DiffTag, TextDiff};

use super::secrets::{holds_secret, secret_documents};
use crate::base::secrets;
use crate::base::text::printable;

const CONTEXT: usize = 3;
const MASK: &str = "(hidden: it may hold a Secret's values)\n";

/// `name` is as the report has it. On a terminal, control characters in the file are spelt out.
pub fn write(name: &str, old: &str, new: &str, terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    let (old_lines, new_lines): (Vec<&str>, Vec<&str>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let is_secret = secret_lines(old, &old_lines);
    let has_secret = |lines: Range<usize>| is_secret[lines].contains(&true);
    let diff = TextDiff::configure().diff_slices(&old_lines, &new_lines);
    let mut hunks = diff.grouped_ops(CONTEXT);
    if hunks.iter().flatten().any(|step| has_secret(step.old_range())) {
        hunks = diff.grouped_ops(0);
    }

    let name = printable(name);
    let (before, after) = if name.starts_with(['/', '<']) { ("", "") } else { ("a/", "b/") };
    writeln!(out, "--- {before}{name}\n+++ {after}{name}")?;
    for hunk in &hunks {
        writeln!(out, "@@ -{} +{} @@", range(hunk, DiffOp::old_range), range(hunk, DiffOp::new_range))?;
        for step in hunk {
            // A line that replaces one of a Secret's is mostly the same text.
            let is_hidden = has_secret(step.old_range());
            let is_equal = step.tag() == DiffTag::Equal;
            let removed = old_lines[step.old_range()].iter().map(|line| (if is_equal { ' ' } else { '-' }, *line));
            let added = new_lines[step.new_range()].iter().filter(|_| !is_equal).map(|line| ('+', *line));
            for (sign, line) in removed.chain(added) {
                let is_masked = is_hidden || holds_secret(line) || !secrets::spans_in_source(line).is_empty();
                write_line(sign, if is_masked { MASK } else { line }, terminal, out)?;
            }
        }
    }
    Ok(())
}

/// For each line, whether it is part of a Secret or holds a secret.
fn secret_lines(text: &str, lines: &[&str]) -> Vec<bool> {
    let spans = secrets::merged([secret_documents(text), secrets::spans_in_source(text)].concat());
    let mut offset = 0;
    let overlaps_span = |line: &&str| {
        let next = spans.get(spans.partition_point(|span| span.end <= offset));
        offset += line.len();
        next.is_some_and(|span| span.start < offset)
    };
    lines.iter().map(overlaps_span).collect()
}

/// An empty range is numbered by the line before it.
fn range(hunk: &[DiffOp], side: fn(&DiffOp) -> Range<usize>) -> String {
    let start = hunk.first().map_or(0, |step| side(step).start);
    let length: usize = hunk.iter().map(|step| side(step).len()).sum();
    format!("{},{length}", start + usize::from(length > 0))
}

fn write_line(sign: char, line: &str, terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    let text = line.strip_suffix('\n').unwrap_or(line);
    writeln!(out, "{sign}{}", if terminal { printable(text.trim_end_matches('\r')) } else { text.into() })?;
    if line.ends_with('\n') { Ok(()) } else { writeln!(out, "\\ No newline at end of file") }
}
