//! Globs on paths, written as in `.gitignore`.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Clone, Debug)]
pub struct PathGlobs {
    base: PathBuf,
    matcher: Gitignore,
    /// For each glob but the `!` ones, the steps that every path which it matches must have.
    pub literal_steps: Vec<Vec<String>>,
}

#[derive(Debug)]
pub struct GlobError {
    /// The position of the bad glob among those given.
    pub index: usize,
    pub message: String,
}

impl PathGlobs {
    /// `None` for an empty list.
    pub fn new<'a>(base: &Path, globs: impl IntoIterator<Item = &'a str>) -> Result<Option<Self>, GlobError> {
        let mut globs = globs.into_iter().enumerate().peekable();
        if globs.peek().is_none() {
            return Ok(None);
        }
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        let mut literal_steps = Vec::new();
        for (index, glob) in globs {
            let line = Self::anchor(base, glob).map_err(|message| GlobError { index, message })?;
            if !line.starts_with('!') {
                literal_steps.push(literal_steps_of(&line));
            }
            builder.add_line(None, &line).map_err(|error| GlobError { index, message: error.to_string() })?;
        }
        let matcher = builder.build().map_err(|error| GlobError { index: 0, message: error.to_string() })?;
        Ok(Some(Self { base: base.to_owned(), matcher, literal_steps }))
    }

    /// Matches this absolute path, and what is below it.
    pub fn only(path: &Path) -> Option<Self> {
        let name = globset::escape(path.file_name()?.to_str()?).replace('\\', "\\\\").replace(' ', "\\ ");
        Self::new(path.parent()?, [format!("./{name}").as_str()]).ok()?
    }

    /// Git matches nothing with `./apps` or a full path, though people who write them mean `/apps`.
    fn anchor(base: &Path, glob: &str) -> Result<String, String> {
        let (negation, body) = glob.strip_prefix('!').map_or(("", glob), |body| ("!", body));
        if body.split('/').any(|part| part == "..") {
            return Err(format!("the glob `{glob}` can match nothing, since it leaves {}", base.display()));
        }
        let inside = Path::new(body).strip_prefix(base).ok().and_then(Path::to_str);
        Ok(match inside.or_else(|| body.strip_prefix("./")).or((body == ".").then_some("")) {
            Some("") => format!("{negation}*"),
            Some(rest) => format!("{negation}/{rest}"),
            None => glob.to_owned(),
        })
    }

    /// Whether a glob matches `path` or a folder above it. A relative path is taken from the base.
    pub fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let relative = path.strip_prefix(&self.base).unwrap_or(path);
        !relative.has_root()
            && !relative.as_os_str().is_empty()
            && self.matcher.matched_path_or_any_parents(relative, is_folder).is_ignore()
    }

    /// Whether a `!` glob might take back something inside a folder that matches.
    pub fn has_exceptions(&self) -> bool {
        self.matcher.num_whitelists() > 0
    }
}

fn literal_steps_of(glob: &str) -> Vec<String> {
    // A class or a set of alternatives may hold a slash, so no step is certain from there on.
    let steps = glob.trim_end().split('/').take_while(|step| !step.contains(['[', '{', '\\']));
    steps.filter(|step| !step.is_empty() && !step.contains(['*', '?'])).map(str::to_owned).collect()
}
