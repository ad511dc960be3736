//! The entries of `ignore` and `severities`, indexed so that a finding meets only those that may match it.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use crate::base::globs::PathGlobs;
use crate::locate::file_of;
use crate::model::finding::Finding;
use crate::model::policy::{ObjectPattern, PatternKey};

/// Selects findings. An empty field matches every finding. An entry with several objects gives a selector for each.
#[derive(Clone, Debug)]
pub struct FindingSelector {
    pub rules: Vec<&'static str>,
    pub paths: Option<Arc<PathGlobs>>,
    pub object: Option<ObjectPattern>,
}

#[derive(Debug)]
pub struct SelectorList<T> {
    entries: Vec<(FindingSelector, T)>,
    /// The positions of the entries that match only a finding with this key. A step of its path counts as a name.
    by_key: HashMap<PatternKey, Vec<usize>>,
    unindexed: Vec<usize>,
}

impl<T> Default for SelectorList<T> {
    fn default() -> Self {
        Self::new(Vec::new())
    }
}

impl FindingSelector {
    /// For each glob, the keys that every path which it matches has.
    fn path_keys(&self) -> impl Iterator<Item = impl Iterator<Item = PatternKey>> {
        let globs = self.paths.iter().flat_map(|globs| &globs.literal_steps);
        globs.map(|steps| steps.iter().map(|step| PatternKey::Name(step.into())))
    }

    fn object_key(&self) -> Option<PatternKey> {
        self.object.as_ref().map(ObjectPattern::key)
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
        let mut uses: HashMap<PatternKey, usize> = HashMap::default();
        for (selector, _) in &entries {
            for key in selector.path_keys().flatten().chain(selector.object_key()) {
                *uses.entry(key).or_default() += 1;
            }
        }
        let (mut by_key, mut unindexed) = (HashMap::<PatternKey, Vec<usize>>::default(), Vec::new());
        for (position, (selector, _)) in entries.iter().enumerate() {
            // Each glob is filed under its rarest step, since many may share a folder or a file's name.
            let rarest = selector.path_keys().map(|steps| steps.min_by_key(|step| uses[step]));
            let by_path = rarest.collect::<Option<Vec<PatternKey>>>().filter(|keys| !keys.is_empty());
            let choices = by_path.into_iter().chain(selector.object_key().map(|key| vec![key]));
            match choices.min_by_key(|keys| keys.iter().map(|key| uses[key]).sum::<usize>()) {
                Some(keys) => keys.into_iter().for_each(|key| by_key.entry(key).or_default().push(position)),
                None => unindexed.push(position),
            }
        }
        Self { entries, by_key, unindexed }
    }

    /// The value of the last entry that selects the finding. `unit` is its chart or overlay.
    pub fn last_match(&self, finding: &Finding, unit: Option<&Path>) -> Option<&T> {
        if self.entries.is_empty() {
            return None;
        }
        let object = &finding.subject.object;
        let file = file_of(&finding.subject).or_else(|| object.template().map(Into::into));
        let steps = file.as_deref().into_iter().chain(unit).flatten().filter_map(|step| step.to_str());
        let keys = steps.map(|step| PatternKey::Name(step.into())).chain(PatternKey::all_for(object));
        let indexed = keys.filter_map(|key| self.by_key.get(&key)).flatten();
        let candidates = indexed.chain(&self.unindexed);
        let last =
            candidates.filter(|&&position| self.entries[position].0.matches(finding, file.as_deref(), unit)).max()?;
        Some(&self.entries[*last].1)
    }
}
