//! Arguments, input and output, and the exit status.

mod check;
mod completions;
mod explain;
mod facts;
mod helm;
mod model_options;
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
    render: render::Args,
}

#[derive(Debug, Subcommand)]
#[command(defer = true)]
enum Command {
    /// Rewrite the wait in the manifests on stdin (the default)
    Render(render::Args),
    /// Report what will stick in files, charts, overlays and GitOps repositories
    Check(check::Args),
    /// Say what is true of each live object, and what each deploy tool makes of it
    Status(status::Args),
    /// Draw the stages of a deploy, and where it sticks
    Plan(plan::Args),
    /// Explain a rule or a kind
    Explain(explain::Args),
    /// Set waitlint up as a Helm plugin
    Plugin(plugin::Args),
    /// Watch objects in a cluster until each meets its policy
    Wait(wait::Args),
    /// Say what holds a Helm release, and the way out
    Why(why::Args),
    /// Run Helm under waitlint's policies, and say why a deploy is stuck
    Helm(helm::Args),
    /// Record what a cluster offers, for offline checks
    Facts(facts::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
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
    let command = match command() {
        Ok(command) => command,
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
        // With stderr gone too, the exit status is all that is left to say it with.
        let _ = writeln!(std::io::stderr(), "{error:?}");
        Exit::Trouble
    });
    ExitCode::from(exit as u8)
}

fn command() -> Result<Command, clap::Error> {
    // Most deploys pass no option, and building the parser would be a twentieth of their run.
    let words: Vec<_> = std::env::args_os().skip(1).take(2).collect();
    if words.is_empty() || words == ["render"] {
        return Ok(Command::Render(render::Args::default()));
    }
    Cli::try_parse().map(|cli| cli.command.unwrap_or(Command::Render(cli.render)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_option_means_the_defaults() {
        assert_eq!(format!("{:?}", Cli::parse_from(["waitlint"]).render), format!("{:?}", render::Args::default()));
    }
}
