//! The unified diff of `--diff`, which never shows a Secret's values.

use std::io::{self, Write};
use std::ops::Range;

use foldhash::HashMap;
use imara_diff::{Algorithm, Diff, InternedInput};

use super::secrets::{holds_secret, secret_documents};
use crate::base::secrets;
use crate::base::text::printable;

const CONTEXT: usize = 3;
/// A diff of many changes takes more than linear time, so a longer file is compared in parts of about this many lines.
const PART_LINES: usize = 2_000;
const MASK: &str = "(hidden: it may hold a Secret's values)\n";

/// The `old` lines give way to the `new` ones.
struct LineChange {
    old: Range<usize>,
    new: Range<usize>,
}

/// `name` is as the report has it. On a terminal, control characters in the file are spelt out.
pub fn write(name: &str, old: &str, new: &str, terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    let (old_lines, new_lines): (Vec<&str>, Vec<&str>) =
        (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let is_secret = secret_lines(old, &old_lines);
    let has_secret = |lines: Range<usize>| is_secret[lines].contains(&true);
    let changes = changes(&old_lines, &new_lines);
    let around = |lines: &Range<usize>, context: usize| {
        lines.start.saturating_sub(context)..old_lines.len().min(lines.end + context)
    };
    let context = if changes.iter().any(|change| has_secret(around(&change.old, CONTEXT))) { 0 } else { CONTEXT };

    let name = printable(name);
    let (before, after) = if name.starts_with(['/', '<']) { ("", "") } else { ("a/", "b/") };
    writeln!(out, "--- {before}{name}\n+++ {after}{name}")?;
    let write = |sign: char, lines: &[&str], is_hidden: bool, out: &mut dyn Write| {
        lines.iter().try_for_each(|line| {
            let is_masked = is_hidden || holds_secret(line) || !secrets::spans_in_source(line).is_empty();
            write_line(sign, if is_masked { MASK } else { line }, terminal, out)
        })
    };
    for hunk in changes.chunk_by(|one, next| next.old.start - one.old.end <= 2 * context) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let shown = around(&(first.old.start..last.old.end), context);
        let new = first.new.start - (first.old.start - shown.start)..last.new.end + (shown.end - last.old.end);
        writeln!(out, "@@ -{} +{} @@", range(&shown), range(&new))?;
        let mut next = shown.start;
        for LineChange { old, new } in hunk {
            write(' ', &old_lines[next..old.start], false, out)?;
            // A line that replaces one of a Secret's is mostly the same text.
            let is_hidden = has_secret(old.clone());
            write('-', &old_lines[old.clone()], is_hidden, out)?;
            write('+', &new_lines[new.clone()], is_hidden, out)?;
            next = old.end;
        }
        write(' ', &old_lines[next..shown.end], false, out)?;
    }
    Ok(())
}

fn changes(old: &[&str], new: &[&str]) -> Vec<LineChange> {
    let (mut changes, mut start) = (Vec::new(), (0, 0));
    for end in cuts(old, new).into_iter().chain([(old.len(), new.len())]) {
        let mut input = InternedInput::default();
        input.update_before(old[start.0..end.0].iter().copied());
        input.update_after(new[start.1..end.1].iter().copied());
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_lines(&input);
        let span = |lines: Range<u32>, first: usize| first + lines.start as usize..first + lines.end as usize;
        changes
            .extend(diff.hunks().map(|it| LineChange { old: span(it.before, start.0), new: span(it.after, start.1) }));
        start = end;
    }
    changes
}

/// Where both texts may be cut: at a line that each has just once.
fn cuts(old: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let [in_old, in_new] = [old, new].map(|lines| {
        let mut only_places: HashMap<&str, Option<usize>> = HashMap::default();
        for (at, line) in lines.iter().enumerate() {
            only_places.entry(line).and_modify(|place| *place = None).or_insert(Some(at));
        }
        only_places
    });
    let mut cuts = Vec::new();
    for cut in old.iter().filter_map(|line| in_old[line].zip(*in_new.get(line)?)) {
        let last: (usize, usize) = cuts.last().copied().unwrap_or_default();
        if cut.0 >= last.0 + PART_LINES && cut.1 > last.1 {
            cuts.push(cut);
        }
    }
    cuts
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
fn range(lines: &Range<usize>) -> String {
    format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
}

fn write_line(sign: char, line: &str, terminal: bool, out: &mut dyn Write) -> io::Result<()> {
    let text = line.strip_suffix('\n').unwrap_or(line);
    writeln!(out, "{sign}{}", if terminal { printable(text.trim_end_matches('\r')) } else { text.into() })?;
    if line.ends_with('\n') { Ok(()) } else { writeln!(out, "\\ No newline at end of file") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_compared_in_parts_gives_each_change_once() {
        let text = |extra: &str| (0..PART_LINES).map(|at| format!("name: {at}\n{extra}port: 80\n")).collect::<String>();
        let (old, new) = (text(""), text("wait: skip\n"));
        let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.lines()));
        assert!(!cuts(&old, &new).is_empty());
        let found = changes(&old, &new).into_iter().map(|change| (change.old, change.new));
        assert!(found.eq((0..PART_LINES).map(|at| (2 * at + 1..2 * at + 1, 3 * at + 1..3 * at + 2))));
    }
}
