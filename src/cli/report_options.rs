//! The options that shape the report and the exit status, shared by `render` and `check`.

use std::io;
use std::path::PathBuf;

use miette::miette;

use super::output_file::replace_report;
use crate::model::finding::Severity;
use crate::report::{self, Color, OutputStream, Report, ReportFormat, ReportStyle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum FailOn {
    Note,
    Warning,
    Error,
    Never,
}

impl FailOn {
    /// Whether a finding that no fix has cured is at or above this level.
    pub fn is_reached(self, report: &Report) -> bool {
        let least = match self {
            Self::Note => Severity::Note,
            Self::Warning => Severity::Warning,
            Self::Error => Severity::Error,
            Self::Never => return false,
        };
        report.findings.iter().any(|finding| finding.severity >= least && !finding.is_fixed())
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Report")]
pub struct ReportOptions {
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    pub format: ReportFormat,
    /// Write the report to this file too
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Exit with 1 on a finding of this severity or worse
    ///
    /// For `check` the default is `error`. As a post-renderer, the default is to fail only where Helm's command line
    /// shows that an error applies to this very deploy. A finding that the run has fixed does not count.
    #[arg(long, value_enum, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,
    /// Show each finding and unchecked item, not one entry for those that are alike
    ///
    /// Without it, findings with one cause are one entry with a count, the notes of a rule take one line,
    /// unchecked items take at most five lines for each cause, and past 25 entries of warnings the rest are only
    /// counted. JSON and SARIF always have every finding.
    #[arg(long, short)]
    pub verbose: bool,
    /// When to use colour
    ///
    /// `auto` colours a terminal, and honours NO_COLOR, CLICOLOR and CLICOLOR_FORCE.
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    pub color: Color,
    /// The file to name in findings on piped input
    #[arg(long, value_name = "FILE")]
    pub stdin_path: Option<PathBuf>,
}

impl ReportOptions {
    /// Writes the report to `out` and to `--report`.
    ///
    /// A reader that has gone away is no error, so the exit status still tells of the findings.
    pub fn print(&self, report: &Report, mut out: impl OutputStream) -> miette::Result<()> {
        let saved = self.save(report);
        printed(report::write(report, &self.applied_to(ReportStyle::on(&out)), &mut out))?;
        saved
    }

    /// Writes the report to `--report` alone, if that was given.
    pub fn save(&self, report: &Report) -> miette::Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        let style = self.applied_to(ReportStyle::default());
        replace_report(path, |file| report::write(report, &style, file))
            .map_err(|error| miette!("cannot write the report to {}: {error}", path.display()))
    }

    /// These options, with the colour and the width of `look`.
    pub fn applied_to(&self, look: ReportStyle) -> ReportStyle {
        ReportStyle { format: self.format, verbose: self.verbose, stdin_path: self.stdin_path.clone(), ..look }
    }
}

/// The outcome of writing a command's output, where a closed pipe is a quiet end.
pub fn printed(outcome: io::Result<()>) -> miette::Result<()> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(miette!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}
