//! `waitlint plan`.

use std::io::{self, IsTerminal, Write};

use super::Exit;
use super::check::{InputOptions, judge};
use super::model_options::ModelOptions;
use super::report_options::{ReportOptions, printed};
use crate::model::release::Release;
use crate::pipeline::plan::{self, Faults, Plan};
use crate::repo::Provenance;
use crate::report::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "pretty")]
    Text,
    Mermaid,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The form of the drawing
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    model: ModelOptions,
}

pub fn run(args: Args) -> miette::Result<Exit> {
    let model = args.input.model(&args.model)?;
    let found = args.input.read(&model)?.discover()?;
    let findings = judge::findings(&found, &model);
    let faults = Faults::new(&findings);

    let (mut plans, mut stuck) = (Vec::new(), Vec::new());
    for (unit, provenance) in found.units.iter().zip(&found.provenances) {
        let mut own = Plan::all(&Release::new(unit, &model.settings), &faults);
        // The tree's graph shows every unit of a repository, so only those that stick need their stages drawn too.
        if let Provenance::Tree { index, .. } = provenance {
            own.retain(Plan::sticks);
            stuck.extend((!own.is_empty()).then_some(*index));
        }
        plans.append(&mut own);
    }
    let tree = found.tree.graph(&stuck, &findings, args.format == Format::Mermaid);
    let drawing = match args.format {
        Format::Text => {
            let parts = Some(tree).filter(|tree| !tree.is_empty()).into_iter().chain(plans.iter().map(plan::text));
            parts.collect::<Vec<String>>().join("\n")
        }
        Format::Mermaid if tree.is_empty() => format!("flowchart TD\n{}", plan::mermaid(&plans)),
        Format::Mermaid => format!("{}\n{}", tree.trim_end(), plan::mermaid(&plans)),
    };
    printed(io::stdout().write_all(drawing.as_bytes()))?;

    let exit = if found.problems.is_empty() { Exit::Fine } else { Exit::Trouble };
    let left_out = Report { unchecked: found.unchecked, problems: found.problems, ..Report::default() };
    ReportOptions::default().emit(&left_out, &mut io::stderr().lock(), io::stderr().is_terminal())?;
    Ok(exit)
}
