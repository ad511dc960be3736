//! Prints a run's results, a file a format.

mod concise;
pub mod diff;
mod entry;
mod excerpt;
mod github;
mod groups;
mod json;
mod markdown;
pub mod plan;
mod pretty;
mod repository;
mod rule_page;
mod sarif;
mod secrets;
pub mod status;
mod summary;
mod terminal;

use std::io::{self, Write};
use std::path::PathBuf;

pub use rule_page::{rule_list, rule_reference, rule_text};
pub use terminal::{Color, Ink, OutputStream, Palette, install_error_hook, wrap};

pub use crate::pipeline::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum ReportFormat {
    /// Each cause with its source lines and its remedy
    #[default]
    Pretty,
    /// One line for each cause
    Concise,
    /// One JSON document
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Debug, Default)]
pub struct ReportStyle {
    pub format: ReportFormat,
    pub color: bool,
    /// Shows each finding in full, where those of one cause would fold into an entry.
    pub verbose: bool,
    /// The column at which prose wraps. With `None`, prose stays on one line, where `grep` can find it.
    pub width: Option<usize>,
    /// The file that piped input stands for.
    pub stdin_path: Option<PathBuf>,
}

/// A summary for a pull request or a job's page.
pub fn markdown(report: &Report, style: &ReportStyle) -> String {
    markdown::page(&entry::ReportContents::of(report, style), style)
}

/// The text formats print nothing at all for an empty report with no `coverage`.
pub fn write(report: &Report, style: &ReportStyle, out: &mut dyn io::Write) -> io::Result<()> {
    let contents = entry::ReportContents::of(report, style);
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    match style.format {
        ReportFormat::Pretty => pretty::write(&contents, style, &mut out)?,
        ReportFormat::Concise => concise::write(&contents, style, &mut out)?,
        ReportFormat::Json => json::write(&contents, &mut out)?,
        ReportFormat::Sarif => sarif::write(&contents, style, &mut out)?,
        ReportFormat::Github => github::write(&contents, style, &mut out)?,
    }
    out.flush()
}
