//! `waitlint explain`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use miette::miette;

use super::model_options::ModelOptions;
use super::report_options::printed;
use super::{Exit, status};
use crate::lint::registry;
use crate::report::{self, Color, Style};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A rule, or a kind such as `Certificate` or `Service.serving.knative.dev`. With none, the rules are listed
    #[arg(value_name = "RULE|KIND")]
    name: Option<String>,
    /// Print the reference of all rules as Markdown
    #[arg(long, conflicts_with = "name")]
    markdown: bool,
    /// The configuration file [default: the nearest .waitlint.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A rule file, or a folder of them, to add to the catalogue
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// A file or folder of CRDs to infer unknown kinds from
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// When to use colour
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    color: Color,
}

pub fn run(args: Args) -> miette::Result<Exit> {
    let terminal = io::stdout().is_terminal();
    let style = Style { color: args.color.is_on(terminal), width: report::width(terminal), ..Style::default() };
    let mut rules: Vec<_> = registry::rules().collect();
    rules.sort_by_key(|rule| rule.id);
    let page = match args.name.as_deref() {
        None if args.markdown => report::rule_reference(&rules),
        None => report::rule_list(&rules, &style),
        Some(name) => match registry::rule(&name.to_lowercase().replace('_', "-")) {
            Some(rule) => report::rule_text(rule, &style),
            None => {
                let options =
                    ModelOptions { config: args.config, rules: args.rules, crds: args.crds, ..Default::default() };
                let settings = options.load()?.settings;
                let known = || rules.iter().map(|rule| rule.id.to_owned()).chain(status::kind_names(&settings.catalog));
                status::explain_kind(name, &settings, &style).ok_or_else(|| unknown(name, known()))?
            }
        },
    };
    printed(io::stdout().write_all(page.as_bytes()))?;
    Ok(Exit::Fine)
}

fn unknown(name: &str, known: impl Iterator<Item = String>) -> miette::Report {
    const CLOSE_ENOUGH: f64 = 0.6;
    let wanted = name.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // A kind is compared without its group, unless the name has one.
        let bare = candidate.split('.').next().filter(|_| !wanted.contains('.')).unwrap_or(&candidate);
        let likeness = strsim::normalized_damerau_levenshtein(&wanted, bare);
        if wanted.len() >= 4 && bare.contains(&wanted) { likeness.max(CLOSE_ENOUGH) } else { likeness }
    };
    let mut close: Vec<_> = known.map(|candidate| (likeness(&candidate), candidate)).collect();
    close.retain(|(likeness, _)| *likeness >= CLOSE_ENOUGH);
    close.sort_by(|left, right| right.0.total_cmp(&left.0));
    let close: Vec<_> = close.iter().take(3).map(|(_, candidate)| format!("`{candidate}`")).collect();
    let help = match close.as_slice() {
        [] => "`waitlint explain` lists the rules, and `--crds PATH` infers a kind from its CRD".to_owned(),
        close => format!("did you mean {}?", close.join(" or ")),
    };
    miette!(help = help, "`{}` is no rule, and no kind in the catalogue", crate::base::text::printable(name))
}
