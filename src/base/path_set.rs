//! Sets of paths that are quick to ask. A [`Path`] hashes step by step, which takes ten times as long as its bytes do.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use foldhash::HashSet;

/// Bytes that are the same just for the paths that are equal.
pub fn key(path: &Path) -> Cow<'_, [u8]> {
    let bytes = path.as_os_str().as_bytes();
    // With no early exit, many bytes are compared at once.
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    let may_be_untidy =
        pairs.fold(false, |found, (&it, &next)| found | (it == b'/') & ((next == b'/') | (next == b'.')));
    if may_be_untidy || bytes.ends_with(b"/") {
        path.components().collect::<PathBuf>().into_os_string().into_vec().into()
    } else {
        bytes.into()
    }
}

/// Whether any of `paths` is `top`, or lies in it.
pub fn any_within(paths: &BTreeSet<PathBuf>, top: &Path) -> bool {
    paths.range(top.to_owned()..).next().is_some_and(|first| first.starts_with(top))
}

#[derive(Clone, Debug, Default)]
pub struct PathSet(HashSet<Vec<u8>>);

impl PathSet {
    pub fn insert(&mut self, path: &Path) {
        let key = key(path);
        if !self.0.contains(&*key) {
            self.0.insert(key.into_owned());
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        !self.0.is_empty() && self.0.contains(&*key(path))
    }

    /// Whether it has this path, or a folder above it.
    pub fn covers(&self, path: &Path) -> bool {
        let key = key(path);
        let mut ends = memchr::memchr_iter(b'/', &key).map(|slash| slash.max(1)).chain([key.len()]);
        ends.any(|end| self.0.contains(&key[..end]))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<P: AsRef<Path>> FromIterator<P> for PathSet {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        Self(paths.into_iter().map(|path| key(path.as_ref()).into_owned()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_paths_on_every_short_spelling() {
        let (mut all, mut longest) = (Vec::new(), vec![String::new()]);
        for _ in 0..5 {
            longest = longest.iter().flat_map(|text| ["/", ".", "a"].map(|next| format!("{text}{next}"))).collect();
            all.extend(longest.iter().map(PathBuf::from));
        }
        for held in &all {
            let set = PathSet::from_iter([held]);
            for asked in &all {
                let wanted = (asked == held, asked.ancestors().any(|above| above == held));
                assert_eq!((set.contains(asked), set.covers(asked)), wanted, "{held:?} {asked:?}");
            }
        }
    }
}
