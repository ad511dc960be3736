//! Finds the text that must not be quoted because a Secret's values may be in it.
//!
//! This module reads text, not objects, since templates and malformed documents have no objects, and a Secret can sit inside
//! another kind's patch or annotation. A false match only costs a report some source lines.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem;

use crate::manifest::{Location, Object, Source};
use crate::model::finding::Label;

/// Says which text around a place may be quoted. Verdicts are cached, so that a large document is searched once.
///
/// Sources are known by their addresses, so the filter must not outlive the report that holds them.
#[derive(Debug, Default)]
pub struct QuoteFilter {
    documents: HashMap<*const Source, Vec<Range<usize>>>,
    verdicts: HashMap<(*const Source, Range<usize>), bool>,
}

impl QuoteFilter {
    /// The bytes that may be shown with `label`: its object's own, or the document of the file that it was traced to.
    pub fn around_label(&mut self, label: &Label, location: &Location) -> Option<Range<usize>> {
        if label.object.kind() == "Secret" {
            return None;
        }
        let own_text = label.object.source().is_some_and(|source| Arc::ptr_eq(source, &location.source));
        let extent = label.object.extent().filter(|extent| own_text && extent.contains(&location.span.start));
        let scope = extent.or_else(|| self.document(location))?;
        (!self.hides(&location.source, &scope)).then_some(scope)
    }

    /// The bytes that may be shown with a syntax error.
    ///
    /// The error may be in the very keys that give a Secret away, or have cut one in two, so one such key is enough.
    pub fn around_problem(&mut self, location: &Location) -> Option<Range<usize>> {
        let scope = self.document(location)?;
        let text = location.source.text().get(scope.clone())?;
        let has_data = has_key(text, "data") && !text.contains("kind: ConfigMap");
        let doubtful = !has_key(text, "kind") || has_data || names_secret_kind(text) || holds_secret(text);
        (!doubtful).then_some(scope)
    }

    pub fn hides_object(&mut self, object: &Object) -> bool {
        let text = object.source().zip(object.extent());
        object.kind() == "Secret" || text.is_none_or(|(source, extent)| self.hides(source, &extent))
    }

    fn hides(&mut self, source: &Arc<Source>, scope: &Range<usize>) -> bool {
        let verdict = self.verdicts.entry((Arc::as_ptr(source), scope.clone()));
        *verdict.or_insert_with(|| source.text().get(scope.clone()).is_none_or(holds_secret))
    }

    /// The document that a place is in.
    pub fn document(&mut self, location: &Location) -> Option<Range<usize>> {
        let source = &location.source;
        let documents = self.documents.entry(Arc::as_ptr(source)).or_insert_with(|| documents(source.text()));
        let after = documents.partition_point(|document| document.start <= location.span.start);
        documents.get(after.checked_sub(1)?).cloned()
    }
}

/// Whether a document, an item of a list or a line may hold a Secret's values.
pub fn holds_secret(text: &str) -> bool {
    has_key(text, "stringData")
        || has_key(text, "secretGenerator")
        || (names_secret_kind(text) && has_key(text, "data"))
}

/// The bytes of each document of a stream for which [`holds_secret`] is true.
pub fn secret_documents(text: &str) -> Vec<Range<usize>> {
    documents(text).into_iter().filter(|document| text.get(document.clone()).is_some_and(holds_secret)).collect()
}

/// Cuts a stream at its `---` lines. The pieces cover all of it.
fn documents(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let markers = memmem::find_iter(bytes, "\n---")
        .map(|newline| newline + 1)
        .filter(|marker| bytes.get(marker + 3).is_none_or(u8::is_ascii_whitespace));
    let mut start = 0;
    markers.chain([text.len()]).map(|end| std::mem::replace(&mut start, end)..end).collect()
}

/// The word `Secret` soon after `kind`, which leaves room for quotes, a tag, an anchor or a line break.
fn names_secret_kind(text: &str) -> bool {
    const REACH: usize = 48;
    words(text, "Secret").chain(words(text, "SecretList")).any(|word| {
        let before = &text.as_bytes()[word.start.saturating_sub(REACH)..word.start];
        memmem::find(before, b"kind").is_some()
    })
}

fn has_key(text: &str, key: &str) -> bool {
    words(text, key).any(|word| {
        let mut after = text.as_bytes()[word.end..].iter();
        after.find(|byte| !byte.is_ascii_whitespace() && !b"\"'\\".contains(byte)) == Some(&b':')
    })
}

/// Each place where `word` stands by itself. In a quoted string, the `n` of `\n` does not join it.
fn words<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let bytes = text.as_bytes();
    memmem::find_iter(bytes, word).map(|start| start..start + word.len()).filter(|found| {
        let before = &bytes[..found.start];
        (before.ends_with(b"\\n") || !before.last().is_some_and(u8::is_ascii_alphanumeric))
            && !bytes.get(found.end).is_some_and(u8::is_ascii_alphanumeric)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_seen_in_every_spelling() {
        for text in [
            "kind: Secret\ndata:\n  a: eA==",
            "data: {a: eA==}\nkind: !!str &k 'Secret'",
            r#"{"kind":"SecretList","items":[{"data":{"a":"eA=="}}]}"#,
            r#"last-applied-configuration: "{\"data\":{\"a\":\"eA==\"},\"kind\":\"Secret\"}""#,
            r#"patch: "kind: Secret\ndata:\n  a: eA==""#,
            "kind: {{ .Values.kind }}\nstringData:\n  a: x",
            "secretGenerator:\n- literals: [a=x]",
        ] {
            assert!(holds_secret(text), "{text}");
        }
    }

    #[test]
    fn a_mention_is_no_secret() {
        for text in [
            "kind: Gateway\nmetadata: {}\ncertificateRefs:\n- kind: Secret",
            "kind: ExternalSecret\nspec:\n  secretStoreRef: {kind: SecretStore}\n  data: []",
            "kind: ConfigMap\ndata: {a: b}",
        ] {
            assert!(!holds_secret(text), "{text}");
        }
    }

    #[test]
    fn only_a_marker_starts_a_document() {
        let text = "a: 1\n---\nstringData:\n  key: |\n-----BEGIN\nx\n--- # next\nb: 2\n";
        let secrets: Vec<_> = secret_documents(text).into_iter().map(|document| &text[document]).collect();
        assert_eq!(secrets, ["---\nstringData:\n  key: |\n-----BEGIN\nx\n"]);
    }
}
