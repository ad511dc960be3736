//! `waitlint explain`.

use std::io::{self, Write};
use std::path::PathBuf;

use miette::miette;

use super::Exit;
use super::model_options::ModelOptions;
use super::report_options::printed;
use crate::base::order::Order;
use crate::base::spelling::did_you_mean;
use crate::base::text::printable;
use crate::lint::registry;
use crate::report::{self, Color, ReportStyle, status};

#[derive(Debug, clap::Args)]
pub struct ExplainArgs {
    /// A rule, or a kind such as `Certificate` or `Service.serving.knative.dev`. With none, the rules are listed
    #[arg(value_name = "RULE|KIND")]
    name: Option<String>,
    /// Print the reference of all rules as Markdown
    #[arg(long, conflicts_with = "name")]
    markdown: bool,
    /// The configuration file [default: the nearest .waitlint.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A file that describes further kinds, or a folder of such files
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// A file or folder of CRDs to infer unknown kinds from
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,
    /// When to use colour
    ///
    /// `auto` colours a terminal, and honours NO_COLOR, CLICOLOR and CLICOLOR_FORCE.
    #[arg(long, value_enum, value_name = "WHEN", default_value_t)]
    color: Color,
}

pub fn run(args: ExplainArgs) -> miette::Result<Exit> {
    args.color.install();
    let style = ReportStyle::on(&io::stdout());
    let mut rules: Vec<_> = registry::rules().collect();
    rules.order_by_key(|rule| rule.id);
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
    let known: Vec<String> = known.collect();
    // Compare kinds without their API group, unless the user's input has one.
    let names = known.iter().map(|known| known.split('.').next().filter(|_| !name.contains('.')).unwrap_or(known));
    let help = did_you_mean(name, names).unwrap_or_else(|| {
        "`waitlint explain` lists the rules, and `--crds PATH` infers a kind from its CRD".to_owned()
    });
    miette!(help = help, "`{}` is no rule, and no kind in the catalogue", printable(name))
}
