//! The two spellings of a path: absolute to compare, and from the working folder to show.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

static WORKING_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| std::env::current_dir().unwrap_or_else(|_| "/".into()));

pub fn working_folder() -> &'static Path {
    &WORKING_FOLDER
}

/// An absolute path from the working folder, where it lies in that. Reports use this spelling.
pub fn shown(path: &Path) -> PathBuf {
    match path.strip_prefix(working_folder()) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_owned(),
        Err(_) => path.to_owned(),
    }
}

pub fn name(path: &Path) -> String {
    shown(path).display().to_string()
}

/// The path as a word of a command that the user can paste.
pub fn quoted(path: &Path) -> String {
    shell_words::quote(&name(path)).into_owned()
}

/// With no `.` or `..`. Links are left as they are.
pub fn absolute(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in working_folder().join(path).components() {
        match component {
            Component::ParentDir => _ = clean.pop(),
            Component::CurDir => {}
            other => clean.push(other),
        }
    }
    clean
}

/// With links resolved, where the path exists.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| absolute(path))
}

/// The way from `folder` to `path`, both absolute.
pub fn relative(path: &Path, folder: &Path) -> PathBuf {
    let shared = path.components().zip(folder.components()).take_while(|(left, right)| left == right).count();
    folder.components().skip(shared).map(|_| Component::ParentDir).chain(path.components().skip(shared)).collect()
}

pub fn common_folder<'a>(folders: impl IntoIterator<Item = &'a Path>) -> Option<&'a Path> {
    folders.into_iter().reduce(|common, next| common.ancestors().find(|up| next.starts_with(up)).unwrap_or(common))
}

/// The top of the git checkout that holds `path`.
pub fn checkout(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| is_checkout(folder)).filter(|top| !is_catch_all(top))
}

pub fn is_checkout(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// A folder such as `/tmp` or the home folder, whose files have nothing to do with each other.
pub fn is_catch_all(folder: &Path) -> bool {
    const STICKY: u32 = 0o1000;
    folder.parent().is_none()
        || std::env::home_dir().is_some_and(|home| home == folder)
        || folder.metadata().is_ok_and(|metadata| metadata.mode() & STICKY != 0)
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The paths of a sorted list that are `top` or lie in it.
pub fn below<'a>(sorted: &'a [PathBuf], top: &Path) -> impl Iterator<Item = &'a Path> + use<'a> {
    let from = &sorted[sorted.partition_point(|path| path.as_path() < top)..];
    from[..from.partition_point(|path| path.starts_with(top))].iter().map(PathBuf::as_path)
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}
