//! The entries of `ignore` and `severities`, indexed so that a finding meets only those that may match it.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::base::globs::PathGlobs;
use crate::locate::file_of;
use crate::model::finding::Finding;
use crate::model::policy::ObjectPattern;

/// Selects findings. An empty field matches every finding. An entry with several objects gives a selector for each.
#[derive(Clone, Debug)]
pub struct FindingSelector {
    pub rules: Vec<&'static str>,
    pub paths: Option<Arc<PathGlobs>>,
    pub object: Option<ObjectPattern>,
    /// The object's name, unless that is a glob.
    pub name: Option<String>,
}

#[derive(Debug)]
pub struct SelectorList<T> {
    entries: Vec<(FindingSelector, T)>,
    /// The positions of the entries that match only a finding with this word as its name or as a step of its path.
    by_word: HashMap<String, Vec<usize>>,
    unindexed: Vec<usize>,
}

impl<T> Default for SelectorList<T> {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl FindingSelector {
    fn literal_steps(&self) -> &[Vec<String>] {
        self.paths.as_ref().map_or(&[], |globs| &globs.literal_steps)
    }

    fn matches(&self, finding: &Finding, file: Option<&Path>, unit: Option<&Path>) -> bool {
        (self.rules.is_empty() || self.rules.contains(&finding.rule.id))
            && self.object.as_ref().is_none_or(|pattern| pattern.matches(&finding.subject.object))
            && self.paths.as_ref().is_none_or(|globs| {
                file.is_some_and(|file| globs.matches(file, false))
                    || unit.is_some_and(|unit| globs.matches(unit, true))
            })
    }
}

impl<T> SelectorList<T> {
    pub fn new(entries: Vec<(FindingSelector, T)>) -> Self {
        let mut uses: HashMap<&String, usize> = HashMap::default();
        for (selector, _) in &entries {
            for word in selector.name.iter().chain(selector.literal_steps().iter().flatten()) {
                *uses.entry(word).or_default() += 1;
            }
        }
        let (mut by_word, mut unindexed) = (HashMap::<String, Vec<usize>>::default(), Vec::new());
        for (position, (selector, _)) in entries.iter().enumerate() {
            // Each glob is filed under its rarest step, since many may share a folder or a file's name.
            let rarest = selector.literal_steps().iter().map(|steps| steps.iter().min_by_key(|step| uses[step]));
            let by_path = rarest.collect::<Option<Vec<&String>>>().filter(|words| !words.is_empty());
            let choices = by_path.into_iter().chain(selector.name.iter().map(|name| vec![name]));
            match choices.min_by_key(|words| words.iter().map(|word| uses[word]).sum::<usize>()) {
                Some(words) => {
                    words.into_iter().for_each(|word| by_word.entry(word.clone()).or_default().push(position))
                }
                None => unindexed.push(position),
            }
        }
        Self { entries, by_word, unindexed }
    }

    /// The value of the last entry that selects the finding. `unit` is its chart or overlay.
    pub fn last_match(&self, finding: &Finding, unit: Option<&Path>) -> Option<&T> {
        if self.entries.is_empty() {
            return None;
        }
        let object = &finding.subject.object;
        let file = file_of(&finding.subject).or_else(|| object.template().map(Into::into));
        let steps = file.as_deref().into_iter().chain(unit).flatten().filter_map(|step| step.to_str());
        let indexed = steps.chain([object.name()]).filter_map(|word| self.by_word.get(word)).flatten();
        let candidates = indexed.chain(&self.unindexed);
        let last =
            candidates.filter(|&&position| self.entries[position].0.matches(finding, file.as_deref(), unit)).max()?;
        Some(&self.entries[*last].1)
    }
}
