//! `.helmignore`, which looks like `.gitignore` but gives `!` another meaning: all that does not match is left out.

use globset::{GlobBuilder, GlobMatcher};

pub struct HelmIgnore(Vec<Rule>);

struct Rule {
    pattern: Pattern,
    is_negated: bool,
    wants_folder: bool,
    /// It is matched against the whole path, and not the last name.
    is_anchored: bool,
}

/// Nearly all are a name or `*.extension`, and compiling those would take longer than reading the chart.
enum Pattern {
    Exact(String),
    Ending(String),
    Glob(GlobMatcher),
}

impl HelmIgnore {
    pub fn new(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        Self(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(Rule::new).collect())
    }

    /// `path` counts from the chart's top.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let hits = |rule: &Rule| {
            let text = if rule.is_anchored { path } else { name };
            let fits = match &rule.pattern {
                Pattern::Exact(exact) => text == exact,
                Pattern::Ending(ending) => text.ends_with(ending),
                Pattern::Glob(glob) => glob.is_match(text),
            };
            (fits && (is_folder || !rule.wants_folder)) != rule.is_negated
        };
        path.starts_with("templates/.") || self.0.iter().any(hits)
    }
}

impl Rule {
    fn new(line: &str) -> Option<Self> {
        let glob = line.trim_start_matches('!').trim_end_matches('/');
        let (is_anchored, glob) = (glob.contains('/'), glob.trim_start_matches('/'));
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '\\']);
        let pattern = match glob.strip_prefix('*') {
            None if is_plain(glob) => Pattern::Exact(glob.to_owned()),
            Some(ending) if is_plain(ending) && !is_anchored => Pattern::Ending(ending.to_owned()),
            _ => Pattern::Glob(GlobBuilder::new(glob).literal_separator(true).build().ok()?.compile_matcher()),
        };
        Some(Self { pattern, is_negated: line.starts_with('!'), wants_folder: line.ends_with('/'), is_anchored })
    }
}
