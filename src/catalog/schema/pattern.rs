//! The `pattern` of a CRD, which is in the syntax of Go's `regexp`.

use std::sync::{Arc, LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::base::memo::Memo;

const MAX_COMPILED_BYTES: usize = 1 << 20;

/// Compiled on first use.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct GoPattern {
    pub text: String,
    compiled: OnceLock<Option<Arc<Regex>>>,
}

impl From<String> for GoPattern {
    fn from(text: String) -> Self {
        Self { text, compiled: OnceLock::new() }
    }
}

impl GoPattern {
    /// Whether Go is sure to find no match. Only ASCII is judged, for which a pattern compiles many times as fast.
    pub fn refuses(&self, text: &str) -> bool {
        // The CRDs of a run repeat a few patterns, such as that of a quantity, many times.
        static COMPILED: LazyLock<Memo<String, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
        let compile = || {
            let regex = RegexBuilder::new(&self.text).unicode(false).size_limit(MAX_COMPILED_BYTES).build();
            regex.ok().filter(|_| reads_alike(&self.text)).map(Arc::new)
        };
        let regex = self.compiled.get_or_init(|| COMPILED.get(self.text.as_str(), compile));
        text.is_ascii() && regex.as_ref().is_some_and(|regex| !regex.is_match(text.as_bytes()))
    }
}

/// Rust has nested classes, operations on classes, `\<` and `\>`, all of which Go takes literally.
fn reads_alike(pattern: &str) -> bool {
    let (mut rest, mut is_in_class) = (pattern.as_bytes(), false);
    loop {
        rest = match rest {
            [] => return true,
            [b'\\', b'<' | b'>', ..] => return false,
            [b'\\', _, tail @ ..] | [b':', b']', tail @ ..] if is_in_class => tail,
            [b'\\', _, tail @ ..] => tail,
            [b'[', b':', tail @ ..] if is_in_class => tail,
            [b'[', ..] | [b'&', b'&', ..] | [b'-', b'-', ..] | [b'~', b'~', ..] if is_in_class => return false,
            [byte, tail @ ..] => {
                is_in_class = *byte == b'[' || is_in_class && *byte != b']';
                tail
            }
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_refuses_only_what_go_would() {
        let refuses = |pattern: &str, text| GoPattern::from(pattern.to_owned()).refuses(text);
        assert!(refuses(r"^[[:alpha:]]+\d$", "a-1") && !refuses(r"^[[:alpha:]]+\d$", "a1"));
        assert!(!refuses("b", "abc"), "a pattern is not anchored");
        for (pattern, text) in [(r"^\<a\>$", "<a>"), ("^[+--]$", ","), ("^[a[b]]$", "[]"), ("^.$", "é"), ("(", "a")] {
            assert!(!refuses(pattern, text), "{pattern}");
        }
    }
}
