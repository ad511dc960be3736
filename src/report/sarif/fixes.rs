//! A fix as replacements of text, for a viewer to apply.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::message::Message;
use super::{artifact, region};
use crate::base::secrets;
use crate::manifest::{self, Edit, Location, Object, Source};
use crate::model::finding::{Fix, Safety};
use crate::report::Report;
use crate::report::repository::{self, Region};
use crate::report::secrets::QuoteFilter;

/// The editor proves each fix by reading its whole document again, so a fix for each item of a long `List` would take
/// quadratic time. After this many bytes of other items, fixes in lists are left to `--fix`, which makes all at once.
const LIST_BUDGET: usize = 8 << 20;
/// Room for a document's marker and comments, which are no other item.
const SLACK: usize = 1024;

#[derive(Debug)]
pub struct Fixes {
    /// Files that this run changed, so that positions in the text that was read no longer hold.
    rewritten: HashSet<PathBuf>,
    screen: QuoteFilter,
    budget: usize,
}

impl Fixes {
    pub fn new(report: &Report) -> Self {
        let applied = report.findings.iter().flat_map(|finding| &finding.fixes).filter(|fix| fix.applied);
        let rewritten = applied.flat_map(|fix| &fix.edits).filter_map(file).map(Path::to_owned).collect();
        Self { rewritten, screen: QuoteFilter::default(), budget: LIST_BUDGET }
    }

    /// `None` unless the whole fix can be made in plain files, without quoting a Secret or breaking SOPS's checksum.
    pub fn describe(&mut self, fix: &Fix) -> Option<Value> {
        let mut files: IndexMap<&Path, Vec<Edit>> = IndexMap::new();
        for edit in &fix.edits {
            let path = file(edit).filter(|path| !self.rewritten.contains(*path))?;
            if self.screen.hides_object(&edit.object) || !edit.object["sops"].is_null() {
                return None;
            }
            self.budget = self.budget.checked_sub(self.bytes_beside(&edit.object)?.saturating_sub(SLACK))?;
            files.entry(path).or_default().push(edit.clone());
        }
        let change = |(path, edits): (&&Path, &Vec<Edit>)| {
            let source = edits.first()?.object.source()?;
            let replacements = manifest::replacements(source, edits).ok().filter(|found| !found.is_empty())?;
            if replacements.iter().any(|(_, text)| !secrets::spans(text).is_empty()) {
                return None;
            }
            let replacements: Vec<_> =
                replacements.iter().map(|(span, text)| replacement(source, span, text)).collect();
            Some(json!({"artifactLocation": artifact(&repository::relative(path)), "replacements": replacements}))
        };
        let changes = files.iter().map(change).collect::<Option<Vec<_>>>().filter(|changes| !changes.is_empty())?;
        let title = format!("{}{}", fix.title, if fix.safety == Safety::Unsafe { " (unsafe)" } else { "" });
        let description = Message::new(&title).plain();
        Some(json!({"description": description, "artifactChanges": changes, "properties": {"safety": fix.safety}}))
    }

    fn bytes_beside(&mut self, object: &Object) -> Option<usize> {
        let own = Location { source: object.source()?.clone(), span: object.extent()? };
        Some(self.screen.document(&own)?.len().saturating_sub(own.span.len()))
    }
}

fn file(edit: &Edit) -> Option<&Path> {
    edit.object.source()?.path()
}

fn replacement(source: &Source, span: &Range<usize>, text: &str) -> Value {
    let deleted = Region { start: source.position(span.start), end: source.position(span.end) };
    json!({"deletedRegion": region(deleted), "insertedContent": {"text": text}})
}
