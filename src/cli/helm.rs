//! `waitlint helm`.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;

use clap::{CommandFactory, Parser};
use miette::{IntoDiagnostic, miette};

use super::model_options::ModelOptions;
use super::report_options::ReportOptions;
use super::wait::WatchOptions;
use super::{Exit, render};
use crate::cluster::WaitOptions;
use crate::helm::{CommandLine, HelmProgram, PostRendered, PostRenderer, Verb, deploy};
use crate::model::finding::Safety;
use crate::report::ReportFormat;

#[derive(Debug, clap::Args)]
#[command(
    arg_required_else_help = true,
    mut_arg("waiter", |option| option.hide(true)),
    mut_arg("stdin_path", |option| option.hide(true)),
    after_help = "Without --wait, Helm deploys as it would alone, and waitlint then waits. With --wait=false nothing \
        waits. The options above may also stand among Helm's."
)]
pub struct HelmArgs {
    /// `install`, `upgrade`, `rollback` or `uninstall`, with Helm's own arguments
    #[arg(value_name = "HELM ARGUMENTS", trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
    /// How the Helm that this command runs hands it the manifests.
    #[arg(long, hide = true)]
    relay: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Debug, Parser)]
#[command(name = "waitlint helm", no_binary_name = true, args_override_self = true)]
struct Options {
    #[command(flatten)]
    watch: WatchOptions,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: HelmArgs) -> miette::Result<Exit> {
    if let Some(socket) = &args.relay {
        return deploy::carry(socket).into_diagnostic().map(|()| Exit::Fine);
    }
    // From the first of Helm's words on, clap takes everything for Helm's. So the whole line is sorted afresh.
    let (ours, helms) = sort(std::env::args().skip(2));
    let options = Options::parse_from(ours);
    let line = CommandLine::parse(helms);
    if matches!(line.verb(), None | Some(Verb::Template)) || line.has("help") {
        return Err(miette!("cannot run Helm: {}", HelmProgram::find()?.command().args(line.to_args()).exec()));
    }

    options.report.color.install();
    let (model, mut waiting) = (options.model.load()?, WaitOptions::from(options.watch));
    let exit = |succeeded| if succeeded { Exit::Fine } else { Exit::Findings };
    if line.verb() == Some(Verb::Uninstall) {
        return deploy::uninstall(&HelmProgram::find()?, &line, &model.settings, waiting.logs).map(exit);
    }
    let renderer = PostRenderer {
        settings: &model.settings,
        config: &model.config,
        // Whatever else the configuration names, this deploy is Helm's.
        waiters: &[],
        allowed: Safety::Safe,
        helm: None,
        in_front: true,
        cluster: None,
        previous: None,
    };
    let is_brief = options.report.format == ReportFormat::Pretty && !options.report.verbose;
    if is_brief {
        waiting.progress = deploy::brief_progress();
    }
    let review = |rendered: &PostRendered| {
        let stops = render::stops(&options.report, rendered);
        options.report.save(&rendered.report)?;
        if stops || !is_brief {
            let only_errors = is_brief && options.report.fail_on.is_none();
            let shown = if only_errors { rendered.errors() } else { rendered.report.clone() };
            ReportOptions { report: None, ..options.report.clone() }.print(&shown, io::stderr())?;
        }
        Ok(stops.then(|| render::stop_summary(&options.report, "")))
    };
    deploy::run(&line, renderer, &review, waiting).map(exit)
}

/// Our options, and the rest. `--color` is Helm 4's too, and is left to it once Helm's words have begun.
fn sort(mut words: impl Iterator<Item = String>) -> (Vec<String>, Vec<String>) {
    let known = Options::command();
    let (mut ours, mut helms) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or_default();
        let is_named = |option: &&clap::Arg| {
            option.get_long().is_some_and(|long| name.strip_prefix("--") == Some(long))
                || option.get_short().is_some_and(|short| name == format!("-{short}"))
        };
        let is_helms =
            || !helms.is_empty() && (name == "--color" || CommandLine::parse(helms.clone()).takes_next_word_as_is());
        match known.get_arguments().find(is_named).filter(|_| !is_helms()) {
            Some(option) => {
                let value = (option.get_action().takes_values() && name == word).then(|| words.next());
                ours.extend(std::iter::once(word).chain(value.flatten()));
            }
            None if word == "--" && helms.is_empty() => {}
            None => helms.push(word),
        }
    }
    (ours, helms)
}
