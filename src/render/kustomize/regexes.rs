//! The patterns of kustomizations. Overlays repeat the same few, and compiling one takes longer than a small build.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::base::memo::Memo;

/// Whether the pattern is made of what names are made of, as nearly all are. Only its dots are then special.
pub fn is_plain(pattern: &str) -> bool {
    pattern.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._/:".contains(&byte))
}

/// Whether `pattern` matches the whole of `text`. `None` if it is no regular expression.
pub fn matches(pattern: &str, text: &str) -> Option<bool> {
    static KNOWN: LazyLock<Memo<String, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    if is_plain(pattern) {
        let fits = |(wanted, byte): (u8, u8)| wanted == byte || wanted == b'.';
        return Some(pattern.len() == text.len() && pattern.bytes().zip(text.bytes()).all(fits));
    }
    Some(KNOWN.get(pattern, || Regex::new(&format!("^(?:{pattern})$")).ok().map(Arc::new))?.is_match(text))
}
