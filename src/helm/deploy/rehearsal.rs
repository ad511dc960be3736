//! Learns what Helm is about to apply, hooks included, from a dry run of the same command.

use std::fmt::Write;
use std::fs::{self, File};
use std::process::Stdio;

use miette::IntoDiagnostic;
use serde_json::Value;

use super::{Wrapper, arguments};
use crate::helm::CommandLine;
use crate::manifest::Fields;

pub struct Rehearsal {
    /// Unknown where no dry run succeeded.
    pub name: Option<String>,
    pub manifests: String,
}

impl Wrapper<'_> {
    /// Nothing where Helm fails. It will then fail again in earnest, and say why.
    pub(super) fn rehearse(&self, is_install: bool) -> miette::Result<Option<Rehearsal>> {
        let printed = self.capture(&arguments::dry_run(&self.asked.line))?;
        // Downloads and dependency updates are reported on stdout too.
        let release =
            printed.and_then(|text| text.lines().rev().find_map(|line| serde_json::from_str::<Value>(line).ok()));
        let Some(release) = release else {
            // A dry run installs no CRD, and so refuses the first object of a kind that `crds/` defines.
            return Ok(self.template(is_install)?.map(|manifests| Rehearsal { name: None, manifests }));
        };
        let mut manifests = release["manifest"].text().to_owned();
        for hook in release["hooks"].items() {
            let _ = write!(manifests, "\n---\n# Source: {}\n{}\n", hook["path"].text(), hook["manifest"].text());
        }
        Ok(Some(Rehearsal { name: release["name"].as_str().map(str::to_owned), manifests }))
    }

    fn template(&self, is_install: bool) -> miette::Result<Option<String>> {
        let Some((version, served)) = self.cluster().filter(|_| is_install).and_then(|it| it.capabilities().ok())
        else {
            return Ok(None);
        };
        let printed = self.capture(&arguments::template(&self.asked.line, &version, &served))?;
        Ok(printed.and_then(|text| Some(text.get(text.find("---\n")?..)?.to_owned())))
    }

    /// Helm's stdout, if it succeeds.
    fn capture(&self, line: &CommandLine) -> miette::Result<Option<String>> {
        if self.options.interrupt.is_raised() {
            return Ok(None);
        }
        let path = self.folder.join("rehearsal");
        let stdout = File::create(&path).into_diagnostic()?;
        let launch = self.launch(line, false, |command| {
            command.stdout(stdout).stderr(Stdio::null());
        })?;
        let succeeded = launch.child.finish(|| launch.serve(&|manifests| Ok(manifests)));
        launch.into_result()?;
        Ok(succeeded.then(|| fs::read(&path).ok()).flatten().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }
}
