//! Writes the files that flags name. None replaces an input, or follows a checkout's link out of that checkout.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::Path;

use serde_json::Value;

use crate::base::disk::{self, Disk};
use crate::base::files_read;
use crate::manifest::{self, Source};
use crate::pipeline::config::LinkRoute;

/// Leaves the old report or the whole new one.
pub fn replace_report(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut bytes = Vec::new();
    fill(&mut bytes)?;
    refuse_input(path)?;
    replace(path, &bytes)
}

pub fn append_report(path: &Path, text: &str) -> io::Result<()> {
    refuse_input(path)?;
    File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())
}

/// For a caller that has made sure that the old contents may go.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    route(path)?;
    if is_stream(path) { File::options().append(true).open(path)?.write_all(bytes) } else { disk::replace(path, bytes) }
}

/// A device, a pipe or the file behind `/dev/stderr` is someone's open stream, which a rename would cut off.
pub fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|stream| path.starts_with(stream))
        || path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

/// Fails if a link takes `path` out of a checkout.
pub fn route(path: &Path) -> io::Result<LinkRoute> {
    let route = LinkRoute::of(&Disk::default(), path).ok_or(rustix::io::Errno::LOOP)?;
    match route.link_out() {
        Some(link) => Err(io::Error::other(format!(
            "the link {} leads out of the checkout; to write there, name the place itself",
            link.display()
        ))),
        None => Ok(route),
    }
}

/// `--sarif *.yaml`, with the report's own name forgotten, names a manifest.
fn refuse_input(path: &Path) -> io::Result<()> {
    let route = route(path)?;
    let Some(metadata) = path.metadata().ok().filter(|_| !is_stream(path)) else { return Ok(()) };
    let bytes = fs::read(path)?;
    let json: Option<Value> = serde_json::from_slice(&bytes).ok();
    if bytes.trim_ascii().is_empty() || is_report(&bytes, json.as_ref()) {
        return Ok(());
    }
    if let Ok(stdin) = io::stdin().as_fd().try_clone_to_owned().and_then(|stdin| File::from(stdin).metadata()) {
        files_read::note(&stdin);
    }
    let is_input = match route.end.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if extension == "yaml" || extension == "yml" => true,
        // A search reads every JSON file, so to have been read does not make one an input.
        Some(extension) if extension == "json" => {
            json.as_ref().and_then(Value::as_object).is_some_and(|fields| !fields.is_empty())
                && files_read::contains(&metadata)
        }
        _ => files_read::contains(&metadata),
    };
    let has_objects = || Source::from_bytes("", bytes).is_ok_and(|source| !manifest::parse(&source).objects.is_empty());
    if is_input || has_objects() {
        return Err(io::Error::other("that file is an input and no report; name another, or delete it first"));
    }
    Ok(())
}

fn is_report(bytes: &[u8], json: Option<&Value>) -> bool {
    match json {
        Some(json) => json["runs"].is_array() || (json["findings"].is_array() && json["errors"].is_array()),
        None => bytes.split(|byte| *byte == b'\n').any(|line| line.starts_with(b"waitlint checked ")),
    }
}
