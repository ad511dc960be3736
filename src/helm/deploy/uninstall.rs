//! `waitlint helm uninstall`: Helm does it all, and we say what it hangs on.

use std::time::{Duration, Instant};

use miette::IntoDiagnostic;

use super::child::HelmChild;
use crate::cluster::{ClusterClient, Interrupt};
use crate::helm::why::Latest;
use crate::helm::{CommandLine, HelmProgram, show};
use crate::model::release::Settings;

/// An uninstall that takes longer is waiting for something.
const PATIENCE: Duration = Duration::from_secs(5);

/// True if Helm succeeded.
pub fn uninstall(helm: &HelmProgram, line: &CommandLine, settings: &Settings, logs: bool) -> miette::Result<bool> {
    let cluster = ClusterClient::connect(&line.target()).ok().filter(|_| line.deploys());
    // Helm deletes its record of a release even where the objects stay.
    let names = line.positionals().into_iter().skip(1);
    let mut releases: Vec<_> = names.filter_map(|name| Latest::read(cluster.as_ref()?, name).ok()).collect();
    releases.iter_mut().for_each(|latest| "uninstalling".clone_into(&mut latest.record.status));
    let explain = |lead: &str| {
        for latest in &releases {
            match latest.blockers(settings, logs) {
                Ok(blockers) if !blockers.is_empty() => {
                    show(&format!("waitlint: {lead} {}:\n{blockers}\n", latest.record.name))
                }
                _ => {}
            }
        }
    };

    let child = HelmChild::start(helm.command().args(line.to_args()), &Interrupt::on_signals().into_diagnostic()?)?;
    let mut started = Some(Instant::now());
    let succeeded = child.finish(|| {
        if started.take_if(|started| started.elapsed() > PATIENCE).is_some() {
            explain("Helm is still uninstalling");
        }
    });
    if !succeeded {
        explain("what is left of");
    }
    Ok(succeeded)
}
