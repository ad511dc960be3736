//! Resolves many paths of one tree. `canonicalize` alone would ask the system about every step of each.

use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::base::memo::Memo;

/// No system opens a longer path. It also bounds the recursion.
const LONGEST_PATH: usize = 4096;

pub struct Resolved {
    /// With no link in it.
    pub real: PathBuf,
    pub kind: FileType,
}

/// It takes the disk to stay as it first saw it.
#[derive(Default)]
pub struct Resolver(Memo<OsString, Result<Arc<Resolved>, Arc<io::Error>>>);

impl Resolver {
    pub fn resolve(&self, path: &Path) -> Result<Arc<Resolved>, Arc<io::Error>> {
        self.0.get(path.as_os_str(), || {
            let mut steps = path.components();
            let (last, above) = (steps.next_back(), steps.as_path());
            let is_ordinary = above.is_absolute() && path.as_os_str().len() < LONGEST_PATH;
            let Some(last) = last.filter(|_| is_ordinary) else { return ask(path) };
            let folder = self.resolve(above)?;
            match (last, folder.real.parent()) {
                (Component::Normal(name), _) => {
                    let real = folder.real.join(name);
                    let kind = real.symlink_metadata()?.file_type();
                    if kind.is_symlink() { ask(&real) } else { Ok(Arc::new(Resolved { real, kind })) }
                }
                (Component::ParentDir, Some(parent)) if folder.kind.is_dir() => self.resolve(parent),
                _ => ask(path),
            }
        })
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.resolve(path).is_ok_and(|it| it.kind.is_file())
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.resolve(path).is_ok_and(|it| it.kind.is_dir())
    }
}

fn ask(path: &Path) -> Result<Arc<Resolved>, Arc<io::Error>> {
    let real = path.canonicalize()?;
    Ok(Arc::new(Resolved { kind: real.metadata()?.file_type(), real }))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn it_agrees_with_the_system_on_every_short_path() {
        let top = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(top.path().join("folder/folder")).unwrap();
        std::fs::write(top.path().join("folder/file"), "").unwrap();
        for (name, target) in [("link", "folder/folder"), ("folder/link", "../folder/file"), ("file", "file")] {
            symlink(target, top.path().join(name)).unwrap();
        }
        let (resolver, mut paths) = (Resolver::default(), vec![top.path().to_owned()]);
        for _ in 0..4 {
            paths =
                paths.iter().flat_map(|path| ["folder", "file", "link", ".."].map(|step| path.join(step))).collect();
            for path in &paths {
                let ours = resolver.resolve(path).map(|it| it.real.clone()).map_err(|error| error.kind());
                assert_eq!(ours, path.canonicalize().map_err(|error| error.kind()), "{path:?}");
                assert_eq!(
                    (resolver.is_file(path), resolver.is_dir(path)),
                    (path.is_file(), path.is_dir()),
                    "{path:?}"
                );
            }
        }
    }
}
