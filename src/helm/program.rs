//! The user's `helm`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use miette::{bail, miette};

use super::{CommandLine, HelmVersion, Invocation};
use crate::base::process;
use crate::base::text::printable;

/// For a question that Helm answers without a cluster.
const ANSWER_LIMIT: Duration = Duration::from_secs(60);

pub struct HelmProgram {
    path: OsString,
    pub version: HelmVersion,
}

impl HelmProgram {
    pub fn find() -> miette::Result<Self> {
        Self::at(process::helm_program())
    }

    pub fn at(path: OsString) -> miette::Result<Self> {
        let answer = ask(Command::new(&path).args(["version", "--short"]))?;
        let version = match answer.trim_start_matches('v').split('.').next() {
            Some("3") => HelmVersion::V3,
            Some("4") => HelmVersion::V4,
            _ => bail!("`{}` is neither Helm 3 nor Helm 4: its version is `{}`", path.display(), printable(&answer)),
        };
        Ok(Self { path, version })
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    pub fn invocation(&self, line: CommandLine) -> Invocation {
        Invocation { version: self.version, line }
    }

    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// The flags of a command that take the next word as their value, as its help lists them: `--name type`.
    pub fn value_flags(verb: &str) -> Vec<String> {
        let mut command = Command::new(process::helm_program());
        let help = process::capture(command.args([verb, "--help"]), ANSWER_LIMIT).map(|output| output.stdout);
        let flag = |line: &str| {
            let (name, kind) = line.split_once("--")?.1.split("  ").next()?.split_once(' ')?;
            (line.trim_start().starts_with('-') && !kind.contains('[')).then(|| name.to_owned())
        };
        String::from_utf8_lossy(&help.unwrap_or_default()).lines().filter_map(flag).collect()
    }

    /// Where it looks for plugins. It installs them in the first.
    pub fn plugin_folders(&self) -> miette::Result<Vec<PathBuf>> {
        let answer = ask(self.command().args(["env", "HELM_PLUGINS"]))?;
        Ok(std::env::split_paths(&answer).filter(|folder| !folder.as_os_str().is_empty()).collect())
    }
}

/// The last line that it prints: warnings about other plugins can come first.
fn ask(command: &mut Command) -> miette::Result<String> {
    let output = process::capture(command, ANSWER_LIMIT)
        .map_err(|error| miette!(help = "Put Helm on PATH, or name it in HELM_BIN.", "{error}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        bail!("`{}` failed: {}", command.get_program().display(), printable(complaint.trim()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default().to_owned())
}
