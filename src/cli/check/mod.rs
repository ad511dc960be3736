//! `waitlint check`.

mod aim;
mod baseline;
mod diff;
mod ignores;
mod input;
pub(super) mod judge;
mod settle;
mod write;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use self::baseline::BaselineFile;
use self::input::Input;
pub use self::input::InputOptions;
use self::settle::{Plan, Settled, settle};
use super::Exit;
use super::model_options::{Model, ModelOptions};
use super::report_options::{FailOn, ReportOptions, printed};
use crate::model::finding::{Finding, Safety};
use crate::repo::Discovery;
use crate::report::Report;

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

/// One look at the input.
struct Pass {
    found: Discovery,
    findings: Vec<Finding>,
}

impl Pass {
    fn report(&self) -> Report {
        let found = &self.found;
        Report {
            findings: self.findings.clone(),
            unchecked: found.unchecked.clone(),
            problems: found.problems.clone(),
            remarks: found.remarks.clone(),
            units: found.units.len(),
            objects: found.units.iter().map(|unit| unit.objects.len()).sum(),
            ..Report::default()
        }
    }
}

pub fn run(args: Args) -> miette::Result<Exit> {
    let model = args.input.model(&args.model)?;
    let mut input = args.input.read_for(&model, args.fix && !args.diff)?;
    let first = args.check(&input, &model)?;
    let (report, is_stdout_taken) =
        if args.fix || args.diff { args.fix(first, &mut input, &model)? } else { (first.report(), false) };
    if is_stdout_taken {
        args.report.emit(&report, &mut io::stderr().lock(), io::stderr().is_terminal())?;
    } else {
        args.report.emit(&report, &mut io::stdout().lock(), io::stdout().is_terminal())?;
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
    fn check(&self, input: &Input, model: &Model) -> miette::Result<Pass> {
        let mut found = input.discover()?;
        let mut findings = judge::findings(&found, model);
        let baseline = BaselineFile::locate(self.baseline.as_deref(), &model.config, &found);
        let remarks = if self.write_baseline {
            vec![baseline.record(&std::mem::take(&mut findings), &found)?]
        } else {
            baseline.subtract(&mut findings, &found)?
        };
        found.remarks.extend(remarks);
        Ok(Pass { found, findings })
    }

    /// Gives the report, and whether stdout now holds a diff or manifests.
    fn fix(&self, first: Pass, input: &mut Input, model: &Model) -> miette::Result<(Report, bool)> {
        // With a Flux object, stdin is a chart's output that nobody keeps, and the fixes belong in that object.
        let is_filter = input.has_stdin && input.request.flux_object.is_none();
        let plan = Plan {
            allowed: if self.unsafe_fixes { Safety::Unsafe } else { Safety::Safe },
            writes: !self.diff,
            stdin: input.stdin().filter(|_| is_filter),
        };
        let unfixed = first.report();
        let Settled { last, fixed, changes } = settle(first, input, &plan, |input| self.check(input, model))?;

        let mut out = io::BufWriter::new(io::stdout().lock());
        let mut report = if self.diff { unfixed } else { last.report() };
        if self.diff {
            let terminal = io::stdout().is_terminal();
            printed(
                changes.iter().try_for_each(|(name, change)| {
                    diff::write(name, change.old.text(), &change.new, terminal, &mut out)
                }),
            )?;
        } else {
            report.findings.extend(fixed);
            let files = changes.iter().filter(|(_, change)| change.old.path().is_some());
            report.remarks.extend(files.map(|(name, _)| format!("rewrote {name}")));
            report.fixing = Some(plan.allowed);
            if let Some(stdin) = plan.stdin.and_then(|index| input.request.streams.get(index)) {
                printed(out.write_all(&stdin.encode(stdin.text())))?;
            }
        }
        printed(out.flush())?;
        Ok((report, self.diff || is_filter))
    }
}
