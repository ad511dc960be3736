//! Replaces the contents of files, so that a failure leaves none of them half written.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

#[derive(Debug)]
pub struct WriteError {
    /// As the caller spelt it.
    pub path: PathBuf,
    pub cause: io::Error,
    /// Files before it in the list were replaced already.
    pub is_partial: bool,
}

/// Makes or replaces a file, keeping its mode, its owner and the links to it.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    replace_all(&[(path, bytes)]).map_err(|error| error.cause)
}

/// Every file's new contents are on the disk before any file is changed.
pub fn replace_all(files: &[(impl AsRef<Path>, impl AsRef<[u8]>)]) -> Result<(), WriteError> {
    let mut staged = Vec::new();
    for (path, bytes) in files {
        let (path, bytes) = (path.as_ref(), bytes.as_ref());
        let copy = target_of(path).and_then(|target| Ok((stage(&target, bytes)?, target)));
        staged.push((path, bytes, copy.map_err(|cause| WriteError { path: path.into(), cause, is_partial: false })?));
    }
    for (index, (path, bytes, (copy, target))) in staged.into_iter().enumerate() {
        let done = match copy {
            (copy, true) => copy.persist(&target).map(drop).map_err(|error| error.error),
            (copy, false) => {
                drop(copy);
                overwrite(&target, bytes)
            }
        };
        done.map_err(|cause| WriteError { path: path.into(), cause, is_partial: index > 0 })?;
    }
    Ok(())
}

/// Where a write lands: at the end of any links, even if nothing is there yet.
pub(super) fn target_of(path: &Path) -> io::Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let Ok(next) = target.read_link() else {
            let (folder, name) = target.parent().zip(target.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
            return Ok(folder.canonicalize()?.join(name));
        };
        target.pop();
        target.push(next);
    }
    Err(rustix::io::Errno::LOOP.into())
}

/// A copy with the new contents, and whether it may be renamed over the file. Where a rename would break the file's
/// hard links or change its owner, the copy only reserves disk space.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<(NamedTempFile, bool)> {
    let folder = path.parent().unwrap_or(path);
    // Opened by hand, so that a new file gets the umask's permissions and not a temporary file's private ones.
    let mut copy = tempfile::Builder::new().prefix(".waitlint-").make_in(folder, |path| File::create_new(path))?;
    let can_replace = match path.metadata() {
        Ok(old) => copy_owner_and_mode(copy.as_file(), &old)? && old.nlink() == 1,
        Err(error) if error.kind() == io::ErrorKind::NotFound => true,
        Err(error) => return Err(error),
    };
    copy.as_file_mut().write_all(bytes)?;
    copy.as_file().sync_all()?;
    if !can_replace {
        File::options().write(true).open(path)?;
    }
    Ok((copy, can_replace))
}

/// Whether the copy could be given the file's owner, besides its mode.
fn copy_owner_and_mode(copy: &File, old: &Metadata) -> io::Result<bool> {
    let new = copy.metadata()?;
    let same_owner =
        (new.uid(), new.gid()) == (old.uid(), old.gid()) || fchown(copy, Some(old.uid()), Some(old.gid())).is_ok();
    copy.set_permissions(old.permissions())?;
    Ok(same_owner)
}

/// Grows the file first, since that is where a full disk shows, and puts the old bytes back on any failure.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = std::fs::read(path)?;
    let file = File::options().write(true).open(path)?;
    let (head, tail) = bytes.split_at(old.len().min(bytes.len()));
    let written = file
        .write_all_at(tail, head.len() as u64)
        .and_then(|()| file.sync_data())
        .and_then(|()| file.write_all_at(head, 0))
        .and_then(|()| file.set_len(bytes.len() as u64))
        .and_then(|()| file.sync_all());
    if written.is_err() {
        file.set_len(old.len() as u64)?;
        file.write_all_at(&old, 0)?;
    }
    written
}
