//! `waitlint why`.

use std::io::{self, Write};

use super::Exit;
use super::report_options::printed;
use super::wait::{ClusterOptions, LogOptions, PolicyOptions};
use crate::cluster::ClusterClient;
use crate::helm::why::Latest;

#[derive(Debug, clap::Args)]
pub struct WhyArgs {
    /// The Helm release
    release: String,
    #[command(flatten)]
    logs: LogOptions,
    #[command(flatten)]
    policies: PolicyOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

pub fn run(args: WhyArgs) -> miette::Result<Exit> {
    let settings = args.policies.load()?;
    let cluster = ClusterClient::connect(&args.cluster.for_release())?;
    let latest = Latest::read(&cluster, &args.release)?;
    printed(writeln!(io::stdout(), "{}", latest.describe()))?;
    let blockers = latest.blockers(&settings, !args.logs.no_logs)?;
    let is_fine = blockers.is_empty() && matches!(&*latest.record.status, "deployed" | "uninstalled");
    printed(write!(io::stdout(), "{}", if is_fine { "Nothing holds it.\n" } else { &blockers }))?;
    Ok(if is_fine { Exit::Fine } else { Exit::Findings })
}
