//! SARIF messages, in which brackets make links and braces make placeholders, even in plain text.

use serde_json::{Value, json};

use crate::base::text::printable;
use crate::report::markdown::{self, escape};

/// The same content as plain text and as Markdown. No text in a message can become a link, an image or HTML.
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
            self.markdown.push(markdown::prose(text));
        }
    }

    /// A link to the related location with this `id`.
    pub fn link(&mut self, text: &str, id: usize) {
        self.text.push(format!("See [{}]({id}).", plain(text)));
        self.markdown.push(format!("See [{}]({id}).", markdown::literal(text)));
    }

    pub fn yaml(&mut self, yaml: &str) {
        self.text.push(yaml.lines().map(plain).collect::<Vec<_>>().join("\n"));
        self.markdown.push(markdown::block(yaml));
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

fn plain(text: &str) -> String {
    escape(&printable(text), "\\[]")
}

fn literal_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
