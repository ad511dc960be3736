//! Learns what Helm is about to apply, hooks included, from a dry run of the same command.

use std::fmt::Write;
use std::fs::{self, File};
use std::process::{Command, Stdio};

use miette::IntoDiagnostic;
use serde_json::Value;

use super::{Wrapper, arguments};
use crate::base::process;
use crate::helm::CommandLine;
use crate::manifest::{self, Fields, Object, Source};
use crate::pipeline::STDIN;

/// Past this many bytes of manifests, the memory that Helm takes matters more than a tenth of its time.
const MAX_EASED_BYTES: usize = 2 << 20;

pub struct Rehearsal {
    /// Unknown where no dry run succeeded.
    pub name: Option<String>,
    /// The manifest and the hooks, as one stream.
    pub manifests: String,
    /// The manifest, and each hook apart. Helm parses them so, and in a stream a hook could gain a last line break.
    documents: Vec<String>,
    /// The chart or a subchart may have a `crds/` folder, which `manifests` leaves out.
    pub may_hide_crds: bool,
}

impl Rehearsal {
    fn of_dry_run(release: &Value) -> Self {
        let mut manifests = release["manifest"].text().to_owned();
        let mut documents = vec![manifests.clone()];
        for hook in release["hooks"].items() {
            let _ = write!(manifests, "\n---\n# Source: {}\n{}\n", hook["path"].text(), hook["manifest"].text());
            // Helm's reader ends each line with a break, the last one too.
            let text = hook["manifest"].text();
            documents.push(format!("{}\n", text.strip_suffix('\n').unwrap_or(text)));
        }
        let chart = &release["chart"];
        let may_hide_crds = !chart["metadata"]["dependencies"].items().is_empty()
            || chart["files"].items().iter().any(|file| file["name"].text().starts_with("crds/"));
        Self { name: release["name"].as_str().map(str::to_owned), manifests, documents, may_hide_crds }
    }

    fn of_template(manifests: String) -> Self {
        Self { name: None, documents: vec![manifests.clone()], manifests, may_hide_crds: false }
    }

    /// Has the Helm that deploys collect garbage less often, unless the user has tuned that. It then takes a tenth less
    /// time, and about the memory that the dry run has just been given.
    pub fn ease_collector(&self, helm: &mut Command) {
        let is_tuned = ["GOGC", "GOMEMLIMIT"].iter().any(|name| std::env::var_os(name).is_some());
        if !is_tuned && self.name.is_some() && self.manifests.len() <= MAX_EASED_BYTES {
            helm.env("GOGC", "200");
        }
    }

    /// Each object with the values that Helm alone would apply.
    pub fn objects(&self) -> Vec<Object> {
        let parse = |text: &String| manifest::parse(&Source::new(STDIN.to_owned(), text.clone())).objects;
        self.documents.iter().flat_map(parse).collect()
    }
}

impl Wrapper<'_> {
    /// Nothing where Helm fails. Helm will then fail again in the real run, and say why.
    pub(super) fn rehearse(&self) -> miette::Result<Option<Rehearsal>> {
        let line = self.without_needless_install(&self.asked.line);
        let printed = self.capture(&arguments::dry_run(&line), &|| self.read_ahead())?;
        // Downloads and dependency updates are reported on stdout too.
        let release =
            printed.and_then(|text| text.lines().rev().find_map(|line| serde_json::from_str::<Value>(line).ok()));
        match release {
            Some(release) => Ok(Some(Rehearsal::of_dry_run(&release))),
            // A dry run installs no CRD, and so refuses the first object of a kind that `crds/` defines.
            None => Ok(self.template()?.map(Rehearsal::of_template)),
        }
    }

    fn template(&self) -> miette::Result<Option<String>> {
        let cluster = self.cluster().filter(|_| self.is_install());
        let Some((version, served)) = cluster.and_then(|cluster| cluster.capabilities().ok()) else { return Ok(None) };
        let printed = self.capture(&arguments::template(&self.asked.line, &version, &served), &|| ())?;
        Ok(printed.and_then(|text| Some(text.get(text.find("---\n")?..)?.to_owned())))
    }

    fn read_ahead(&self) {
        let renderer = self.post_renderer(&self.asked);
        if let Some((cluster, stored)) = self.cluster().zip(renderer.stored_release()) {
            cluster.read_ahead(&stored, renderer.settings);
        }
    }

    /// Helm's stdout, if it succeeds. `meanwhile` is called once Helm has started.
    fn capture(&self, line: &CommandLine, meanwhile: &dyn Fn()) -> miette::Result<Option<String>> {
        if self.options.interrupt.is_raised() {
            return Ok(None);
        }
        let path = self.folder.join("rehearsal");
        let stdout = File::create(&path).into_diagnostic()?;
        let launch = self.launch(line, false, |command| {
            process::collect_less_garbage(command).stdout(stdout).stderr(Stdio::null());
        })?;
        meanwhile();
        let succeeded = launch.child.finish(|| launch.serve(&|manifests| Ok(manifests)));
        launch.into_result()?;
        Ok(succeeded.then(|| fs::read(&path).ok()).flatten().map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }
}
