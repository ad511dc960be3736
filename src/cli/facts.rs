//! `waitlint facts`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use miette::{IntoDiagnostic, miette};

use super::Exit;
use super::report_options::{printed, replace_file};
use super::wait::{ClusterOptions, duration};
use crate::base::text::printable;
use crate::catalog::Catalog;
use crate::live::cluster::Cluster;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Write the facts to this file, once all are read [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How long an object must have gone without an address to show that its class publishes none
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    settled: Duration,
    #[command(flatten)]
    cluster: ClusterOptions,
}

pub fn run(args: Args) -> miette::Result<Exit> {
    let survey = Cluster::connect(&args.cluster.into())?.survey(&Catalog::default(), args.settled)?;
    let text = survey.facts.to_yaml().into_diagnostic()?;
    for gap in &survey.gaps {
        let _ = writeln!(io::stderr(), "left unknown: {gap}");
    }
    match args.output.filter(|path| path != "-") {
        Some(path) => replace_file(&path, |file| file.write_all(text.as_bytes()))
            .map_err(|error| miette!("cannot write {}: {error}", printable(&path.to_string_lossy())))?,
        None => printed(io::stdout().write_all(text.as_bytes()))?,
    }
    Ok(Exit::Fine)
}
