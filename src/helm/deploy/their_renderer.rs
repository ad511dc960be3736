//! The user's own post-renderer. Helm takes only one, so `waitlint helm` runs theirs before its own.

use std::cell::RefCell;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use miette::{bail, miette};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::base::text::printable;
use crate::helm::{CommandLine, HelmProgram, HelmVersion};
use crate::manifest::Fields;
use crate::model::release::Waiter;

/// Tells a waitlint inside the user's post-renderer which Helm the manifests are for.
const OUTER_HELM: &str = "WAITLINT_OUTER_HELM";

pub fn outer_waiter() -> Option<Waiter> {
    let id = std::env::var(OUTER_HELM).ok()?;
    Waiter::ALL.into_iter().find(|waiter| waiter.id() == id)
}

pub struct TheirRenderer {
    name: String,
    command: RefCell<Command>,
    /// The post-renderer's last input and output. Helm renders twice, and mostly the same.
    last: RefCell<Option<(Vec<u8>, Vec<u8>)>>,
}

impl TheirRenderer {
    /// `None` too where only Helm can run it or say what is wrong: a WebAssembly plugin, or one that is not installed.
    pub fn find(line: &CommandLine, helm: &HelmProgram) -> miette::Result<Option<Self>> {
        let Some(name) = line.value("post-renderer").filter(|name| !name.is_empty()) else { return Ok(None) };
        let command = match helm.version {
            HelmVersion::V3 => Some(Command::new(name)),
            HelmVersion::V4 => {
                helm.plugin_folders()?.iter().flat_map(fs::read_dir).flatten().flatten().find_map(|entry| {
                    let folder = entry.path();
                    let manifest: Value =
                        serde_saphyr::from_str(&fs::read_to_string(folder.join("plugin.yaml")).ok()?).ok()?;
                    let fits = manifest["name"] == name && manifest["type"] == "postrenderer/v1";
                    fits.then(|| plugin_command(name, &folder, &manifest["runtimeConfig"]["platformCommand"]))?
                })
            }
        };
        let Some(mut command) = command else { return Ok(None) };
        command.args(line.values("post-renderer-args")).env(OUTER_HELM, helm.version.waiter().id());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Some(Self { name: name.to_owned(), command: RefCell::new(command), last: RefCell::default() }))
    }

    pub fn run(&self, input: Vec<u8>) -> miette::Result<Vec<u8>> {
        let output = match self.last.take() {
            Some((last, output)) if last == input => output,
            _ => self.run_afresh(&input)?,
        };
        self.last.replace(Some((input, output.clone())));
        Ok(output)
    }

    fn run_afresh(&self, input: &[u8]) -> miette::Result<Vec<u8>> {
        let name = &self.name;
        let cannot_run = |error| miette!("cannot run the post-renderer {name}: {error}");
        let mut child = self.command.borrow_mut().spawn().map_err(cannot_run)?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // A post-renderer may rightly exit without reading its input.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(cannot_run)
        })?;
        if !output.status.success() {
            let said: Vec<_> =
                String::from_utf8_lossy(&output.stderr).lines().map(|line| printable(line).into_owned()).collect();
            bail!("the post-renderer {name} failed ({})\n{}", output.status, said.join("\n"));
        }
        if output.stdout.trim_ascii().is_empty() && !input.trim_ascii().is_empty() {
            bail!("the post-renderer {name} printed nothing, and an empty release would delete every object");
        }
        Ok(output.stdout)
    }
}

/// Helm 4's choice among a plugin's commands: for this system and processor, else for this system, else for any.
fn plugin_command(name: &str, folder: &Path, choices: &Value) -> Option<Command> {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let arch = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    let choice = [(os.as_str(), arch.as_str()), (&os, ""), ("", "")].into_iter().find_map(|(os, arch)| {
        let fits = |choice: &&Value| {
            choice["os"].text().eq_ignore_ascii_case(os) && choice["arch"].text().eq_ignore_ascii_case(arch)
        };
        choices.items().iter().find(fits)
    })?;
    let own = [("HELM_PLUGIN_NAME", name.to_owned()), ("HELM_PLUGIN_DIR", folder.display().to_string())];
    let variable = Regex::new(r"\$\{([^}]*)\}|\$([0-9]|[A-Za-z0-9_]+)").ok()?;
    let lookup = |found: &Captures| {
        let (_, [key]) = found.extract();
        let own = own.iter().find(|(name, _)| *name == key).map(|(_, value)| value.clone());
        own.or_else(|| std::env::var(key).ok()).unwrap_or_default()
    };
    let words = choice["command"].text().split(' ').chain(choice["args"].texts());
    let mut words = words.map(|word| variable.replace_all(word, lookup).into_owned());
    let mut command = Command::new(words.next()?);
    command.args(words).envs(own.clone());
    Some(command)
}
