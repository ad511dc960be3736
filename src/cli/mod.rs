//! Arguments, input and output, and the exit status.

mod check;
mod completions;
mod explain;
mod facts;
mod helm;
mod model_options;
mod output_file;
mod plan;
mod plugin;
mod render;
mod report_options;
mod status;
mod wait;
mod why;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Finds the objects that Helm, Flux, Argo CD or kapp will wait on for ever, and rewrites the wait before apply.
///
/// With no command it is a post-renderer: manifests on stdin, manifests on stdout, the report on stderr.
#[derive(Debug, Parser)]
#[command(name = "waitlint", version, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    render: render::RenderArgs,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Rewrite the wait in the manifests on stdin (the default)
    ///
    /// Stdout gets all the manifests or none, and stderr gets the report. A document that cannot be read is passed on
    /// with a remark, since Helm may accept it.
    Render(render::RenderArgs),
    /// Report what will stick in files, charts, overlays and GitOps repositories
    ///
    /// It exits with 1 for a finding at or above --fail-on. It exits with 2 for a malformed file, though the other
    /// files are still checked. Charts are rendered with the `helm` on PATH, or the one that HELM_BIN names.
    Check(check::CheckArgs),
    /// Say what is true of each live object, and what each deploy tool makes of it
    ///
    /// It reads what `kubectl get -o yaml` prints, and does not talk to a cluster. CRDs, `argocd-cm` and a kapp Config
    /// in the input hold for the objects beside them. It exits with 2 if any input could not be read, and else with 0.
    Status(status::StatusArgs),
    /// Draw the stages of a deploy, and where it sticks
    Plan(plan::PlanArgs),
    /// Explain a rule or a kind
    Explain(explain::ExplainArgs),
    /// Set waitlint up as a Helm plugin
    Plugin(plugin::PluginArgs),
    /// Watch objects in a cluster until each meets its policy
    ///
    /// It only reads, and does not compare the live spec with the manifest, so apply first. It exits with 0 when every
    /// object passes at the same moment, with 1 on a failure or the timeout, and with 2 when it could not run or was
    /// interrupted. Progress goes to stderr, at least once a minute.
    Wait(wait::WaitArgs),
    /// Say what holds a Helm release, and the way out
    ///
    /// It looks once, and exits with 1 if anything holds the release. HELM_NAMESPACE, HELM_KUBECONTEXT and HELM_DRIVER
    /// (`secret` or `configmap`) are honoured.
    Why(why::WhyArgs),
    /// Run Helm under waitlint's policies, and say why a deploy is stuck
    ///
    /// Without --wait, Helm deploys and waitlint then waits. It takes the options below anywhere among Helm's. Other Helm
    /// commands are passed straight on. It exits with 0 on success, with 1 when the deploy failed or was stopped, and
    /// with 2 on trouble of its own, which never undoes a deploy.
    Helm(helm::HelmArgs),
    /// Record what a cluster offers, for offline checks
    ///
    /// The file holds no credential, server address or node name. Each section needs the right to list its kinds, and
    /// `flux` that to list Deployments. A missing right leaves the section out, with a `left unknown:` line on stderr
    /// and exit status 0.
    Facts(facts::FactsArgs),
    /// Print a completion script for a shell
    Completions(completions::CompletionsArgs),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Fine = 0,
    /// Findings at or above `--fail-on`, or a wait that failed.
    Findings = 1,
    /// Could not run, or malformed input.
    Trouble = 2,
}

/// Runs the `waitlint` command with this process's arguments.
pub fn run() -> ExitCode {
    crate::report::install_error_hook();
    crate::base::secrets::remember_arguments(std::env::args_os().filter_map(|word| word.into_string().ok()));
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command.unwrap_or(Command::Render(cli.render)),
        Err(error) => return ExitCode::from(render::refuse_arguments(error) as u8),
    };
    let result = match command {
        Command::Render(args) => render::run(args),
        Command::Check(args) => check::run(args),
        Command::Status(args) => status::run(args),
        Command::Plan(args) => plan::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Plugin(args) => plugin::run(args),
        Command::Wait(args) => wait::run(args),
        Command::Why(args) => why::run(args),
        Command::Helm(args) => helm::run(args),
        Command::Facts(args) => facts::run(args),
        Command::Completions(args) => completions::run(args),
    };
    let exit = result.unwrap_or_else(|error| {
        // If stderr is closed too, only the exit status reports the error.
        let _ = writeln!(std::io::stderr(), "{error:?}");
        Exit::Trouble
    });
    ExitCode::from(exit as u8)
}
