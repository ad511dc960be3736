//! `waitlint plugin`.

use std::io::{self, Write};

use super::Exit;
use super::report_options::printed;
use crate::helm::{HelmProgram, HelmVersion, plugin};

#[derive(Debug, clap::Args)]
pub struct PluginArgs {
    #[command(subcommand)]
    action: Action,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Make `--post-renderer waitlint` work in Helm 4, and `helm waitlint` in Helm 3 and 4
    ///
    /// It installs for the `helm` on PATH, or the one that HELM_BIN names, in that Helm's plugin folder (HELM_PLUGINS).
    Install,
}

pub fn run(PluginArgs { action: Action::Install }: PluginArgs) -> miette::Result<Exit> {
    let helm = HelmProgram::find()?;
    let installed = plugin::install(&helm)?;
    let folder = installed.folder.display();
    let (version, renderer) = match helm.version {
        HelmVersion::V3 => ("Helm 3", "waitlint    (needs no plugin: a name on PATH, or a path)"),
        HelmVersion::V4 => ("Helm 4", "waitlint"),
    };
    printed(writeln!(
        io::stdout(),
        "Installed for {version} in {folder}. Use either:\n  \
         helm upgrade --install NAME CHART --wait --post-renderer {renderer}\n  \
         helm waitlint upgrade --install NAME CHART"
    ))?;
    for helm3 in &installed.broken {
        printed(writeln!(
            io::stderr(),
            "warning: the Helm 3 at {} reads {folder} too, and cannot load any plugin from a folder that holds a Helm 4 \
             plugin.\n  Give one of them a folder of its own in HELM_PLUGINS. To undo this install: \
             {} plugin uninstall waitlint waitlint-cli",
            helm3.display(),
            helm.path().display(),
        ))?;
    }
    Ok(Exit::Fine)
}
