//! SARIF messages, in which brackets make links and braces make placeholders, even in plain text.

use serde_json::{Value, json};

use crate::base::text::printable;

/// The same content as plain text and as Markdown. Nothing that it is given can become a link, an image or HTML.
#[derive(Debug, Default)]
pub struct Message {
    text: Vec<String>,
    markdown: Vec<String>,
}

impl Message {
    pub fn new(text: &str) -> Self {
        let mut message = Self::default();
        message.paragraph(text);
        message
    }

    pub fn paragraph(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.push(plain(text));
            self.markdown.push(markdown(text));
        }
    }

    /// A link to the related location with this `id`.
    pub fn link(&mut self, text: &str, id: usize) {
        self.text.push(format!("See [{}]({id}).", plain(text)));
        self.markdown.push(format!("See [{}]({id}).", escape(&printable(text), MARKUP)));
    }

    /// An indented block, which has no fence that its content could close.
    pub fn yaml(&mut self, yaml: &str) {
        self.text.push(yaml.lines().map(plain).collect::<Vec<_>>().join("\n"));
        self.markdown.push(yaml.lines().map(|line| format!("    {}", printable(line))).collect::<Vec<_>>().join("\n"));
    }

    pub fn plain(&self) -> Value {
        json!({"text": literal_braces(&self.text.join("\n"))})
    }

    pub fn formatted(&self) -> Value {
        let mut message = self.plain();
        message["markdown"] = literal_braces(&self.markdown.join("\n\n")).into();
        message
    }
}

/// What starts emphasis, a link, HTML, a table, a mention or a bare URL.
const MARKUP: &str = "\\`*_[]<>#|~&@:!$";

fn plain(text: &str) -> String {
    escape(&printable(text), "\\[]")
}

/// Keeps `code spans`, whose content is text anyway, as long as there is no doubt about where they end.
fn markdown(text: &str) -> String {
    let text = printable(text.trim_start());
    if text.contains("``") || text.matches('`').count() % 2 == 1 {
        return escape(&text, MARKUP);
    }
    let pieces = text.split('`').enumerate();
    let pieces = pieces.map(|(index, piece)| if index % 2 == 1 { piece.to_owned() } else { escape(piece, MARKUP) });
    pieces.collect::<Vec<_>>().join("`")
}

fn escape(text: &str, special: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if special.contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn literal_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
