//! Writes new facts over a file, and keeps what was corrected by hand and what the new survey could not see.
//!
//! The file's last line has a digest of each section as waitlint wrote it, which tells a correction from an old fact.

use std::collections::BTreeMap;

use miette::{IntoDiagnostic, miette};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::file::{FactsFile, VERSION, parse};
use crate::base::order::Order;
use crate::manifest::Source;

const HEADER: &str = "# Cluster facts, from `waitlint facts`. What is not listed here is unknown.\n";
const DIGESTS: &str = "# As written, so that corrections can be kept:";
/// A survey may see some entries of these sections and miss others.
const KEYED_SECTIONS: [&str; 5] = ["addresses", "classes", "controllers", "flux", "namespaces"];
/// These list faults, and are left out once those are mended. An old entry would be reported for ever.
const FAULT_SECTIONS: [&str; 2] = ["webhooks", "withoutStatus"];

#[derive(Default)]
pub struct FactsText {
    pub text: String,
    /// A line on each section that stays as the old file has it.
    pub remarks: Vec<String>,
}

impl FactsText {
    /// `has_gaps` says that the survey behind `new` could not see everything.
    pub fn of(new: &FactsFile, has_gaps: bool, old: Option<&Source>) -> miette::Result<Self> {
        let new = sections(new)?;
        let old = old.map(StoredFacts::read).transpose()?.unwrap_or_default();
        let (mut written, mut digests) = (Self { text: HEADER.to_owned(), ..Self::default() }, DIGESTS.to_owned());
        written.text += &old.comments("");
        for name in new.keys().chain(old.sections.keys().filter(|name| !new.contains_key(*name))) {
            let (found, stored) = (new.get(name), old.sections.get(name));
            let is_corrected = old.is_corrected(name);
            // `autoscaled` is left out when it is false, which a survey that saw the nodes knows.
            let may_be_unseen = has_gaps
                && !(name == "autoscaled" && new.contains_key("nodes"))
                && !FAULT_SECTIONS.contains(&name.as_str());
            let value = match (is_corrected, stored) {
                _ if name == "version" => found.cloned(),
                (Some(true), _) => stored.cloned(),
                (Some(false), Some(stored)) if may_be_unseen => Some(filled(name, found, stored)),
                (None, Some(stored)) => Some(old.joined(name, found, stored)?),
                _ => found.cloned(),
            };
            let is_by_hand = is_corrected != Some(false) && value.as_ref() != found;
            if value.as_ref() != found {
                written.remarks.push(if is_by_hand {
                    format!("kept `{name}` as it was written by hand; to renew it, delete the file")
                } else {
                    format!("kept what `{name}` had and this run could not see")
                });
            }
            if let Some(own) = if is_by_hand { found } else { value.as_ref() }.filter(|_| name != "version") {
                digests += &format!(" {name}={}", digest(own));
            }
            written.text += &old.section_text(name, value)?;
        }
        written.text += &format!("{digests}\n");
        Ok(written)
    }
}

#[derive(Default)]
struct StoredFacts {
    name: String,
    sections: Map<String, Value>,
    /// Each section's lines, with the comments above it.
    texts: BTreeMap<String, String>,
    digests: Option<BTreeMap<String, String>>,
}

impl StoredFacts {
    fn read(source: &Source) -> miette::Result<Self> {
        let file = FactsFile::read(source)
            .map_err(|error| miette!(help = "correct or delete that file, or name another", "{error}"))?;
        let mut stored = Self { name: source.name().to_owned(), sections: sections(&file)?, ..Self::default() };
        let (mut section, mut comments) = ("", String::new());
        for line in source.text().lines().filter(|line| *line != HEADER.trim_end()) {
            if let Some(digests) = line.strip_prefix(DIGESTS) {
                let pairs = digests.split_whitespace().filter_map(|pair| pair.split_once('='));
                stored.digests = Some(pairs.map(|(name, digest)| (name.to_owned(), digest.to_owned())).collect());
            } else if line.starts_with('#') {
                comments += &format!("{line}\n");
            } else {
                section = line.split(':').next().filter(|key| stored.sections.contains_key(*key)).unwrap_or(section);
                *stored.texts.entry(section.to_owned()).or_default() +=
                    &format!("{}{line}\n", std::mem::take(&mut comments));
            }
        }
        *stored.texts.entry(section.to_owned()).or_default() += &comments;
        Ok(stored)
    }

    /// Whether someone has changed, added or removed the section. `None` for a file with no digests.
    fn is_corrected(&self, name: &str) -> Option<bool> {
        Some(self.digests.as_ref()?.get(name) != self.sections.get(name).map(digest).as_ref())
    }

    /// Without digests, a value that differs may be a correction or an old fact, and only the user knows which.
    fn joined(&self, name: &str, found: Option<&Value>, stored: &Value) -> miette::Result<Value> {
        let joined = filled(name, found, stored);
        if found.is_some_and(|found| digest(&filled(name, Some(stored), found)) != digest(&joined)) {
            let help = "delete that section or the file to take the new facts, or write them to another file";
            return Err(miette!(
                help = help,
                "`{name}` in {} differs from what was found, and may be a correction",
                self.name
            ));
        }
        Ok(joined)
    }

    /// The old lines if they still hold, so that their comments and layout stay.
    fn section_text(&self, name: &str, value: Option<Value>) -> miette::Result<String> {
        let Some(value) = value else { return Ok(self.comments(name)) };
        let still_holds = |text: &&String| {
            let alone = if name == "version" { (*text).clone() } else { format!("version: {VERSION}\n{text}") };
            let read = FactsFile::read(&Source::new("", alone)).ok().and_then(|file| sections(&file).ok());
            read.is_some_and(|read| read.get(name) == Some(&value))
        };
        if let Some(text) = self.texts.get(name).filter(still_holds) {
            return Ok(text.clone());
        }
        // The typed form knows which parts to write on one line. It always begins with the version.
        let alone: FactsFile = parse(&json!({"version": VERSION, name: value}).to_string()).into_diagnostic()?;
        let text = serde_saphyr::to_string(&alone).into_diagnostic()?;
        let skipped = usize::from(name != "version");
        Ok(self.comments(name) + &text.split_inclusive('\n').skip(skipped).collect::<String>())
    }

    fn comments(&self, name: &str) -> String {
        let lines = self.texts.get(name).into_iter().flat_map(|text| text.lines().map(str::trim_start));
        lines.filter(|line| line.starts_with('#')).map(|line| format!("{line}\n")).collect()
    }
}

fn sections(file: &FactsFile) -> miette::Result<Map<String, Value>> {
    serde_json::to_value(file).and_then(serde_json::from_value).into_diagnostic()
}

/// `first`, with the entries that only `second` has.
fn filled(section: &str, first: Option<&Value>, second: &Value) -> Value {
    let mut filled = first.unwrap_or(second).clone();
    match (&mut filled, second) {
        _ if !KEYED_SECTIONS.contains(&section) => {}
        (Value::Object(entries), Value::Object(others)) => {
            for (key, other) in others {
                entries.entry(key).or_insert_with(|| other.clone());
            }
        }
        (Value::Array(addresses), Value::Array(others)) => {
            let key = |address: &Value| (address["kind"].to_string(), address["class"].to_string());
            let known: Vec<_> = addresses.iter().map(key).collect();
            addresses.extend(others.iter().filter(|other| !known.contains(&key(other))).cloned());
        }
        _ => {}
    }
    filled
}

/// The order of keys and of a section's items means nothing.
fn digest(section: &Value) -> String {
    let mut section = section.clone();
    section.sort_all_objects();
    if let Value::Array(items) = &mut section {
        items.order_by_key(Value::to_string);
    }
    Sha256::digest(section.to_string()).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}
