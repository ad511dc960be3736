//! Reads the pages, and keeps the generated ones current.

use std::fs;

use crate::support::project;

pub struct Page {
    /// From the top of the project.
    pub path: String,
    text: String,
}

impl Page {
    pub fn read(path: &str) -> Self {
        Self { path: path.to_owned(), text: fs::read_to_string(project(path)).unwrap() }
    }

    pub fn all() -> Vec<Self> {
        let names = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().file_name());
        let paths = names.map(|name| format!("docs/{}", name.display())).chain(["README.md".to_owned()]);
        paths.map(|path| Self::read(&path)).collect()
    }

    /// The content of each fenced block of this language.
    pub fn blocks(&self, language: &str) -> Vec<&str> {
        let fenced = self.text.split("\n```").skip(1).step_by(2);
        fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
    }

    /// All that is outside the fenced blocks.
    pub fn prose(&self) -> String {
        self.text.split("\n```").step_by(2).collect()
    }
}

/// Fails unless the page is `text`. With `WAITLINT_UPDATE_DOCS` set, it is first made so.
#[track_caller]
pub fn assert_generated(path: &str, text: &str) {
    if std::env::var_os("WAITLINT_UPDATE_DOCS").is_some() {
        fs::write(project(path), text).unwrap();
    }
    assert!(Page::read(path).text == text, "{path} is stale. Run: WAITLINT_UPDATE_DOCS=1 cargo test --test docs");
}

/// A row of a Markdown table, whose cells are plain text with `code` in it.
pub fn row(cells: &[&str]) -> String {
    let escape = |(index, part): (usize, &str)| match index % 2 {
        0 => part.replace('*', "\\*").replace('|', "\\|"),
        _ => part.replace('|', "\\|"),
    };
    let cell = |text: &&str| text.split('`').enumerate().map(escape).collect::<Vec<_>>().join("`");
    format!("| {} |\n", cells.iter().map(cell).collect::<Vec<_>>().join(" | "))
}
