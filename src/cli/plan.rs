//! `waitlint plan`.

use std::io::{self, Write};

use super::Exit;
use super::check::InputOptions;
use super::model_options::ModelOptions;
use super::report_options::{ReportOptions, printed};
use crate::pipeline::plan;
use crate::report::plan::{mermaid, text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum PlanFormat {
    #[default]
    Text,
    Mermaid,
}

#[derive(Debug, clap::Args)]
pub struct PlanArgs {
    /// The form of the drawing
    #[arg(long, value_enum, default_value_t)]
    format: PlanFormat,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(args: PlanArgs) -> miette::Result<Exit> {
    let (model, input) = args.input.read(&args.model, false)?;
    let drawing = plan::run(&input, &model)?;
    let text = match args.format {
        PlanFormat::Text => text(&drawing),
        PlanFormat::Mermaid => mermaid(&drawing),
    };
    printed(io::stdout().write_all(text.as_bytes()))?;
    ReportOptions::default().print(&drawing.left_out, io::stderr())?;
    Ok(if drawing.left_out.problems.is_empty() { Exit::Fine } else { Exit::Trouble })
}
