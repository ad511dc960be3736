//! The Helm that runs this process as its post-renderer.
//!
//! Helm tells a post-renderer nothing about the deploy, so its command line is read from the process table.

use super::ancestors::{Ancestor, lineage};
use super::{CommandLine, HelmVersion, Invocation};

pub struct Caller {
    pub invocation: Invocation,
    pub(super) pid: u32,
}

impl Caller {
    /// The nearest Helm that was given a post-renderer, with or without wrapper scripts between.
    pub fn find() -> Option<Self> {
        let may_be = |process: &Ancestor| process.args.iter().any(|word| word.starts_with("--post-renderer"));
        let (helm, line) = lineage(std::os::unix::process::parent_id()).filter(may_be).find_map(|process| {
            let line = CommandLine::parse(process.args.iter().cloned());
            let renders = line.verb().is_some() && line.has("post-renderer") && !is_helmfile(&process);
            renders.then_some((process, line))
        })?;
        crate::base::secrets::remember_arguments(&helm.args);
        // Helm 4 runs a post-renderer as the plugin of that name. Helm 3 runs a file, and sets no such variable.
        let as_plugin = std::env::var("HELM_PLUGIN_NAME").is_ok_and(|name| line.value("post-renderer") == Some(&name));
        let version = if as_plugin { HelmVersion::V4 } else { HelmVersion::V3 };
        Some(Self { invocation: Invocation { version, line }, pid: helm.pid })
    }

    /// The helmfile above Helm, which keeps Helm's stderr to itself unless Helm fails.
    pub(super) fn helmfile(&self) -> Option<u32> {
        lineage(self.pid).find(is_helmfile).map(|process| process.pid)
    }
}

pub(super) fn is_helmfile(process: &Ancestor) -> bool {
    process.program.starts_with("helmfile")
}
