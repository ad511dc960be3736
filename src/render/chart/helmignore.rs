//! `.helmignore`, which looks like `.gitignore` but gives `!` another meaning: all that does not match is left out.

use globset::{GlobBuilder, GlobMatcher};

pub struct HelmIgnore(Vec<IgnoreLine>);

struct IgnoreLine {
    pattern: IgnorePattern,
    is_negated: bool,
    wants_folder: bool,
    /// It is matched against the whole path, and not the last name.
    is_anchored: bool,
}

/// Nearly all are a name or `*.extension`, and compiling those would take longer than reading the chart.
enum IgnorePattern {
    Exact(String),
    Ending(String),
    Glob(GlobMatcher),
}

impl HelmIgnore {
    pub fn new(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        Self(lines.filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(IgnoreLine::new).collect())
    }

    /// `path` counts from the chart's top.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let hits = |rule: &IgnoreLine| {
            let text = if rule.is_anchored { path } else { name };
            let fits = match &rule.pattern {
                IgnorePattern::Exact(exact) => text == exact,
                IgnorePattern::Ending(ending) => text.ends_with(ending),
                IgnorePattern::Glob(glob) => glob.is_match(text),
            };
            (fits && (is_folder || !rule.wants_folder)) != rule.is_negated
        };
        path.starts_with("templates/.") || self.0.iter().any(hits)
    }
}

impl IgnoreLine {
    fn new(line: &str) -> Option<Self> {
        let glob = line.trim_start_matches('!').trim_end_matches('/');
        let (is_anchored, glob) = (glob.contains('/'), glob.trim_start_matches('/'));
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '\\']);
        let pattern = match glob.strip_prefix('*') {
            None if is_plain(glob) => IgnorePattern::Exact(glob.to_owned()),
            Some(ending) if is_plain(ending) && !is_anchored => IgnorePattern::Ending(ending.to_owned()),
            _ => IgnorePattern::Glob(GlobBuilder::new(glob).literal_separator(true).build().ok()?.compile_matcher()),
        };
        Some(Self { pattern, is_negated: line.starts_with('!'), wants_folder: line.ends_with('/'), is_anchored })
    }
}
