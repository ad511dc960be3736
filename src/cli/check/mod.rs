//! `waitlint check`.

mod input;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

pub use self::input::InputOptions;
use super::Exit;
use super::model_options::ModelOptions;
use super::report_options::{FailOn, ReportOptions, printed};
use crate::model::finding::Safety;
use crate::pipeline::check::Check;
use crate::pipeline::fix::passes::{self, Fixing};
use crate::pipeline::{Input, Report};
use crate::report::diff;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Apply the safe fixes to the files; fixed stdin goes to stdout, and the report then to stderr
    #[arg(long)]
    fix: bool,
    /// Print the fixes as a diff and change nothing; the report goes to stderr
    #[arg(long)]
    diff: bool,
    /// With --fix or --diff, also the fixes that can change how a deploy behaves
    #[arg(long)]
    unsafe_fixes: bool,
    /// Exit with 2 if anything could not be rendered or followed
    #[arg(long)]
    strict: bool,
    /// The file of accepted findings [default: .waitlint-baseline.json at the top of the repository]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Accept the present findings, so that later runs report only new ones
    #[arg(long, conflicts_with_all = ["fix", "diff"])]
    write_baseline: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: Args) -> miette::Result<Exit> {
    args.report.color.install();
    let model = args.input.model(&args.model)?;
    let mut input = args.input.read(&model, args.fix && !args.diff)?;
    let check = Check { model: &model, baseline: args.baseline.as_deref(), writes_baseline: args.write_baseline };
    let (report, is_stdout_taken) =
        if args.fix || args.diff { args.fix(&check, &mut input)? } else { (check.run(&input)?.report, false) };
    if is_stdout_taken {
        args.report.print(&report, io::stderr())?;
    } else {
        args.report.print(&report, io::stdout())?;
    }
    Ok(if !report.problems.is_empty() || (args.strict && !report.unchecked.is_empty()) {
        Exit::Trouble
    } else if args.report.fail_on.unwrap_or(FailOn::Error).is_reached(&report) {
        Exit::Findings
    } else {
        Exit::Fine
    })
}

impl Args {
    /// Gives the report, and whether stdout now holds a diff or manifests.
    fn fix(&self, check: &Check, input: &mut Input) -> miette::Result<(Report, bool)> {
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
