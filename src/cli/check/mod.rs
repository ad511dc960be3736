//! `waitlint check`.

mod input;
mod live;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use miette::miette;

pub use self::input::{InputOptions, PreviousOption};
use super::Exit;
use super::model_options::ModelOptions;
use super::output_file::{append_report, replace_report};
use super::report_options::{FailOn, ReportOptions, printed};
use crate::model::finding::Safety;
use crate::pipeline::check::{CheckPass, CheckRun};
use crate::pipeline::fix::passes::{self, Fixing};
use crate::pipeline::{BaseRevision, Input, Report};
use crate::report::{self, ReportFormat, ReportStyle, diff};

#[derive(Debug, clap::Args)]
pub struct CheckArgs {
    /// Apply the safe fixes to the files; fixed stdin goes to stdout, and the report then to stderr
    ///
    /// It repeats until nothing changes. A file keeps its comments, line ends, encoding, mode, owner and links, and is
    /// replaced whole or not at all. Nothing is written for a deploy tool that was only guessed, or for a finding that
    /// is ignored or in the baseline.
    #[arg(long)]
    fix: bool,
    /// Print the fixes as a diff and change nothing; the report goes to stderr
    ///
    /// Near a Secret the diff has no context lines, so `git apply` needs --unidiff-zero.
    #[arg(long)]
    diff: bool,
    /// With --fix or --diff, also the fixes that can change how a deploy behaves
    #[arg(long)]
    unsafe_fixes: bool,
    /// Exit with 2 if anything could not be rendered or followed, or there was nothing to check
    #[arg(long)]
    strict: bool,
    /// Exit with 2 if a smaller share of the deploys could be checked
    ///
    /// Only a deploy that was seen whole counts as checked. A run that found nothing to check fails too.
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    min_coverage: Option<f64>,
    /// Report only what is new since this Git commit, which is also taken as the previous revision
    ///
    /// The comparison is with the last commit that REF and HEAD share. A finding counts if it is new or worse, and so
    /// does an error that the change brings but only a later deploy would meet. Coverage counts the changed deploys,
    /// and what is unchecked or malformed counts once it is touched. Each revision is judged by its own configuration, or by today's if it has none.
    #[arg(long, value_name = "REF", conflicts_with_all = ["previous", "live", "write_baseline"], help_heading = "Change")]
    base: Option<String>,
    /// The file of accepted findings [default: .waitlint-baseline.json at the top of the repository]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept what is found, unchecked or malformed today, so that later runs report only what is new
    ///
    /// The file is written beside the configuration, or else at the top of the checkout, and keeps the entries of files
    /// that this run did not check. Only --baseline can put it outside the checkout.
    #[arg(long, conflicts_with_all = ["fix", "diff"])]
    write_baseline: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    report: ReportOptions,
    /// Write the report to this file as SARIF too
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    sarif: Option<PathBuf>,
    /// Add a summary in Markdown to this file, such as $GITHUB_STEP_SUMMARY
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    summary: Option<PathBuf>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse().ok();
    number.filter(|number| (0.0..=100.0).contains(number)).ok_or("write a number from 0 to 100")
}

pub fn run(args: CheckArgs) -> miette::Result<Exit> {
    args.report.color.install();
    let (model, mut input) = args.input.read(&args.model, args.fix && !args.diff)?;
    let base =
        |reference| BaseRevision::export(reference, &args.input.sources(), &args.model.sources(), &model, &input);
    let check = CheckRun {
        model: &model,
        baseline: args.baseline.as_deref(),
        writes_baseline: args.write_baseline,
        base: args.base.as_deref().map(base).transpose()?,
    };
    let (mut report, is_stdout_taken) = if args.fix || args.diff {
        args.fix(&check, &mut input)?
    } else {
        let CheckPass { repository, report } = check.run(&input)?;
        // Freeing each value of a large repository would only delay the exit.
        std::mem::forget(repository);
        (report, false)
    };
    let shortfall = args.shortfall(&report);
    report.remarks.extend(shortfall.clone());
    if is_stdout_taken {
        args.report.print(&report, io::stderr())?;
    } else {
        args.report.print(&report, io::stdout())?;
    }
    args.save(&report)?;
    let is_malformed = !report.problems.is_empty() || report.has_tool_failure;
    Ok(if is_malformed || shortfall.is_some() || (args.strict && !report.unchecked.is_empty()) {
        Exit::Trouble
    } else if args.report.fail_on.unwrap_or(FailOn::Error).is_reached(&report) {
        Exit::Findings
    } else {
        Exit::Fine
    })
}

impl CheckArgs {
    /// What to say where the coverage is below what the flags ask for. A change that reaches no deploy misses none.
    fn shortfall(&self, report: &Report) -> Option<String> {
        if self.strict && report.is_empty {
            return Some("--strict fails a run that has nothing to check".to_owned());
        }
        let least = self.min_coverage?;
        let reached = report.coverage?.percent().or((!report.is_of_change).then_some(0.0))?;
        (reached < least).then(|| format!("the coverage is below the {least}% that --min-coverage asks for"))
    }

    fn save(&self, report: &Report) -> miette::Result<()> {
        let style = self.report.applied_to(ReportStyle::default());
        let failed = |path: &PathBuf, error| miette!("cannot write the report to {}: {error}", path.display());
        if let Some(path) = &self.sarif {
            let style = ReportStyle { format: ReportFormat::Sarif, ..style.clone() };
            replace_report(path, |file| report::write(report, &style, file)).map_err(|error| failed(path, error))?;
        }
        if let Some(path) = &self.summary {
            append_report(path, &report::markdown(report, &style)).map_err(|error| failed(path, error))?;
        }
        Ok(())
    }

    /// Gives the report, and whether stdout now holds a diff or manifests.
    fn fix(&self, check: &CheckRun, input: &mut Input) -> miette::Result<(Report, bool)> {
        let fixing = Fixing {
            allowed: if self.unsafe_fixes { Safety::Unsafe } else { Safety::Safe },
            writes: !self.diff,
            // With a Flux object, stdin is a chart's output that nobody keeps, and the fixes belong in that object.
            stdin: input.stdin().filter(|_| input.request.flux_object.is_none()),
        };
        let (report, changes) = passes::until_stable(check, input, &fixing)?;
        let (terminal, mut out) = (io::stdout().is_terminal(), io::BufWriter::new(io::stdout().lock()));
        if self.diff {
            for (name, change) in &changes {
                printed(diff::write(name, change.old.text(), &change.new, terminal, &mut out))?;
            }
        } else if let Some(stdin) = fixing.stdin.and_then(|index| input.request.streams.get(index)) {
            printed(out.write_all(&stdin.encode(stdin.text())))?;
        }
        printed(out.flush())?;
        let is_filter = input.request.flux_object.is_none() && (fixing.stdin.is_some() || self.input.names_stdin());
        Ok((report, self.diff || is_filter))
    }
}
