//! `waitlint facts`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use miette::miette;

use super::Exit;
use super::output_file;
use super::report_options::printed;
use super::wait::{ClusterOptions, duration};
use crate::base::text::printable;
use crate::catalog::Catalog;
use crate::cluster::{ClusterClient, Survey};
use crate::manifest::{self, Object, Source};
use crate::model::facts::FactsText;

#[derive(Debug, clap::Args)]
pub struct FactsArgs {
    /// Write the facts to this file, once all are read [default: stdout]
    ///
    /// Of the facts that the file holds, those that were corrected by hand and those that this run cannot see are kept.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Read a dump of objects, such as `kubectl get -o yaml` prints, in place of a cluster; - is stdin
    ///
    /// A dump is taken to hold every object of a kind or none, and one with storage classes to hold the volumes too.
    #[arg(long, value_name = "FILE")]
    from: Vec<PathBuf>,
    /// How long an object must have gone without an address to show that its class publishes none
    ///
    /// Addresses are judged from the objects that exist. If a class's only object lacks one for a reason of its own,
    /// the class is recorded as `published: false`: correct that line.
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    settled: Duration,
    #[command(flatten)]
    cluster: ClusterOptions,
}

pub fn run(args: FactsArgs) -> miette::Result<Exit> {
    let survey = if args.from.is_empty() {
        ClusterClient::connect(&args.cluster.into())?.survey(&Catalog::default(), args.settled)?
    } else {
        Survey::of_dump(&dump(&args.from)?, &Catalog::default(), args.settled)?
    };
    let output = args.output.filter(|path| path != "-");
    let failed =
        |path: &Path, error: io::Error| miette!("cannot write {}: {error}", printable(&path.to_string_lossy()));
    let mut old = None;
    if let Some(path) = &output {
        output_file::route(path).map_err(|error| failed(path, error))?;
        if path.exists() && !output_file::is_stream(path) {
            old = Some(Source::from_file(path)?).filter(|source| !source.text().trim().is_empty());
        }
    }
    let has_gaps = !survey.gaps.is_empty() || !args.from.is_empty();
    let FactsText { text, remarks } = FactsText::of(&survey.facts, has_gaps, old.as_deref())?;
    for gap in &survey.gaps {
        let _ = writeln!(io::stderr(), "left unknown: {gap}");
    }
    for remark in &remarks {
        let _ = writeln!(io::stderr(), "{remark}");
    }
    match output {
        Some(path) => output_file::replace(&path, text.as_bytes()).map_err(|error| failed(&path, error))?,
        None => printed(io::stdout().write_all(text.as_bytes()))?,
    }
    Ok(Exit::Fine)
}

/// A dump with a hole in it would read as a cluster that lacks something, so any malformed part is an error.
fn dump(paths: &[PathBuf]) -> miette::Result<Vec<Object>> {
    let mut objects = Vec::new();
    for path in paths {
        let source = if path == "-" { Source::from_reader("<stdin>", io::stdin())? } else { Source::from_file(path)? };
        let (manifest, name) = (manifest::parse(&source), printable(source.name()));
        if let Some(problem) = manifest.problems.first() {
            let (line, column) = source.position(problem.location.span.start);
            return Err(miette!("{name}:{line}:{column}: {}", printable(&problem.message)));
        }
        // YAML lets the last of two like keys win, so Lists that were appended to one file would lose all but one.
        if source
            .text()
            .split("\n---")
            .any(|document| document.lines().filter(|line| line.starts_with("items:")).count() > 1)
        {
            return Err(miette!(help = "put a `---` line between them", "{name} holds several Lists in one document"));
        }
        if manifest.objects.is_empty() {
            let help =
                "`kubectl get nodes,namespaces,storageclasses,resourcequotas -A -o yaml` writes a file that will do";
            return Err(miette!(help = help, "found no Kubernetes object in {name}"));
        }
        objects.extend(manifest.objects);
    }
    Ok(objects)
}
