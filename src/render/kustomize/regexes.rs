//! The patterns of kustomizations. Overlays repeat the same few, and compiling one takes longer than a small build.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::base::memo::Memo;

pub fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    static KNOWN: LazyLock<Memo<String, Option<Arc<Regex>>>> = LazyLock::new(Memo::default);
    KNOWN.get(pattern, || Regex::new(pattern).ok().map(Arc::new))
}
