//! `waitlint status`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use miette::miette;
use serde_json::json;

use super::Exit;
use super::model_options::ModelOptions;
use super::report_options::printed;
use crate::base::text::{printable, write_json};
use crate::deploys::Request;
use crate::model::release::Waiter;
use crate::pipeline::{self, StatusInput};
use crate::report::{self, Color, ReportStyle};

#[derive(Debug, clap::Args)]
pub struct StatusArgs {
    /// Files or folders of objects with their statuses; `-` is stdin [default: -]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: StatusFormat,
    /// When to use colour
    ///
    /// `auto` colours a terminal, and honours NO_COLOR, CLICOLOR and CLICOLOR_FORCE.
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    color: Color,
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum StatusFormat {
    /// A table, with the reasons under each row that needs them
    #[default]
    Pretty,
    /// The table alone
    Concise,
    /// One JSON document
    Json,
}

pub fn run(args: StatusArgs) -> miette::Result<Exit> {
    args.color.install();
    if args.paths.is_empty() && io::stdin().is_terminal() {
        return Err(miette!(help = "try `kubectl get all -o yaml | waitlint status`", "no objects to judge"));
    }
    let model = args.model.load()?;
    let input = StatusInput::read(&args.paths, &model.request(Request::default()).filter);
    let waiters = if model.waiters.is_empty() { Waiter::ALL.to_vec() } else { model.waiters };
    let rows = pipeline::status::rows(input.objects, &model.settings, &waiters);
    let style = ReportStyle::on(&io::stdout());
    let mut out = io::BufWriter::new(io::stdout().lock());
    let written = match args.format {
        StatusFormat::Json => write_json(&json!({"version": 1, "objects": rows}), &mut out),
        _ if rows.is_empty() && !input.errors.is_empty() => Ok(()),
        format => out
            .write_all(report::status::of_objects(&rows, &waiters, format == StatusFormat::Pretty, &style).as_bytes()),
    };
    printed(written.and_then(|()| out.flush()))?;
    for (label, messages) in [("note", &input.notes), ("error", &input.errors)] {
        for message in messages {
            // The exit status says as much, should stderr be closed.
            let _ = writeln!(io::stderr(), "{label}: {}", printable(message));
        }
    }
    Ok(if input.errors.is_empty() { Exit::Fine } else { Exit::Trouble })
}
