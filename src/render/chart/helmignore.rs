//! `.helmignore`, which looks like `.gitignore` but gives `!` another meaning: all that does not match is left out.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

pub struct HelmIgnore {
    lines: Vec<String>,
    /// One for each line.
    globs: GlobSet,
}

impl HelmIgnore {
    pub fn new(text: &str) -> Result<Self, String> {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        let lines: Vec<String> =
            lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(str::to_owned).collect();
        let mut globs = GlobSetBuilder::new();
        for line in &lines {
            if line.contains("**") {
                return Err(format!("it does not know the `**` of `{line}`"));
            }
            // Braces are plain characters to Helm.
            let glob = line.trim_start_matches('!').trim_end_matches('/').replace('{', "[{]").replace('}', "[}]");
            let glob = if glob.contains('/') { glob.trim_start_matches('/').to_owned() } else { format!("**/{glob}") };
            globs.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(|error| error.to_string())?);
        }
        Ok(Self { lines, globs: globs.build().map_err(|error| error.to_string())? })
    }

    /// `path` counts from the chart's top.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let fitting = self.globs.matches(path);
        let hits = |(index, line): (usize, &String)| {
            (fitting.contains(&index) && (is_folder || !line.ends_with('/'))) != line.starts_with('!')
        };
        path.starts_with("templates/.") || self.lines.iter().enumerate().any(hits)
    }
}
