//! Gets a report past Helm, to the terminal or the log where Helm's own messages go.
//!
//! Helm 3 shows a post-renderer's stderr only when it fails, and Helm 4 never does. Each report takes exactly one of the
//! other ways, so that nobody reads it twice.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use rustix::fs::OFlags;
use serde_json::json;

use super::{Caller, HelmVersion};

/// Room for what Helm 3 may still write to a log that it does not append to, which would overwrite the report.
const ROOM_FOR_HELM: usize = 2048;

const ERROR_BELOW: &str =
    "Helm's YAML parse error below is waitlint's way to stop Helm, and no fault in the chart's YAML.";
const THIS_ERROR: &str = "This parse error is waitlint's way to stop Helm, and no fault in the chart's YAML:";

/// A report as text, in the style that suits where it goes: a file that is open, or a message of Helm's.
pub type Text<'a> = &'a dyn Fn(Option<&File>) -> String;

impl Caller {
    /// Shows the report of a deploy that goes on. Where only Helm 4's log can carry it, this returns `lines`, the
    /// report with one plain line for each finding, as documents to put before the manifests.
    pub fn tell(&self, message: Text, lines: &str) -> String {
        let helmfile = self.helmfile();
        let reader = helmfile.unwrap_or(self.pid);
        if let Some(log) = shared_stderr(reader) {
            show(log, message);
        } else if self.invocation.version == HelmVersion::V4 && helmfile.is_none() && !only_terminal_is_known(reader) {
            return notices(lines);
        } else if let Some(mut log) = overwritten_stderr(reader) {
            let _ = writeln!(log, "{:ROOM_FOR_HELM$}", "");
            show(log, message);
        } else if let Some(terminal) = terminal() {
            show(terminal, message);
        }
        String::new()
    }

    /// Stops the deploy. Returns what to print in place of the manifests, and whether to exit with a failure.
    ///
    /// What is printed is a document that Helm refuses, in an error that quotes it. Printing nothing would be no safer:
    /// behind a wrapper script that loses the exit status, Helm 3 would deploy an empty release and delete everything.
    pub fn stop(&self, summary: &str, message: Text) -> (String, bool) {
        let fail = self.invocation.version == HelmVersion::V3;
        let log = if fail || self.helmfile().is_some() { None } else { shared_stderr(self.pid) };
        let text = match log {
            Some(log) => {
                show(log, &|out| format!("{}{ERROR_BELOW}\n", message(out)));
                format!("{THIS_ERROR} {summary}")
            }
            None => format!("{THIS_ERROR} {summary}\n{}", message(None)),
        };
        (format!("waitlint: !!int {}\n", quoted(&text)), fail)
    }
}

/// A report that cannot be shown is no reason to fail a deploy.
fn show(mut out: File, message: Text) {
    let text = message(Some(&out));
    let _ = out.write_all(text.as_bytes());
}

fn open(path: &str) -> Option<File> {
    // Opening a named pipe blocks until it has a reader.
    let flags = (OFlags::NOCTTY | OFlags::NONBLOCK).bits().cast_signed();
    let file = File::options().append(true).custom_flags(flags).open(path).ok()?;
    rustix::fs::fcntl_setfl(&file, OFlags::APPEND).ok()?;
    Some(file)
}

fn terminal() -> Option<File> {
    open("/dev/tty")
}

/// Without `/proc` there is no seeing where stderr goes, and a terminal is the best guess.
fn only_terminal_is_known(pid: u32) -> bool {
    fs::symlink_metadata(format!("/proc/{pid}/fd/2")).is_err() && terminal().is_some()
}

/// The process's stderr, if two can write to it: a terminal, a pipe or `2>>file`. A socket cannot be opened.
fn shared_stderr(pid: u32) -> Option<File> {
    let file = open(&format!("/proc/{pid}/fd/2"))?;
    if !file.metadata().ok()?.is_file() {
        return Some(file);
    }
    let info = fs::read_to_string(format!("/proc/{pid}/fdinfo/2")).ok()?;
    let flags = u32::from_str_radix(info.lines().find_map(|line| line.strip_prefix("flags:"))?.trim(), 8).ok()?;
    OFlags::from_bits_retain(flags).contains(OFlags::APPEND).then_some(file)
}

/// The file of `2>file`, unless stdout goes there too and leaves no telling how much will be overwritten.
fn overwritten_stderr(pid: u32) -> Option<File> {
    let identity = |fd: u8| fs::metadata(format!("/proc/{pid}/fd/{fd}")).map(|file| (file.dev(), file.ino())).ok();
    (identity(1) != identity(2)).then(|| open(&format!("/proc/{pid}/fd/2")))?
}

/// Helm 4 drops an object whose hook it does not know, and logs the hook's name. Helm 3 would create the object.
fn notices(lines: &str) -> String {
    let notice = |line: &str| {
        let hook = quoted(&format!("waitlint: {line}"));
        format!(
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: waitlint-report\n  annotations:\n    helm.sh/hook: {hook}\n---\n"
        )
    };
    lines.lines().filter(|line| !line.trim().is_empty()).map(notice).collect()
}

/// A double-quoted YAML scalar. JSON's escapes are YAML's too, but YAML forbids a few characters that JSON lets stand.
fn quoted(text: &str) -> String {
    let forbidden = |c: char| matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}');
    json!(text.replace(forbidden, "\u{fffd}")).to_string()
}
