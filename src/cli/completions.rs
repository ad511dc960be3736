//! `waitlint completions`.

use std::io::{self, Write};

use clap::CommandFactory;

use super::report_options::printed;
use super::{Cli, Exit};

#[derive(Debug, clap::Args)]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

pub fn run(args: CompletionsArgs) -> miette::Result<Exit> {
    // The generator panics if a write fails, so it gets a buffer.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "waitlint", &mut script);
    printed(io::stdout().write_all(&script))?;
    Ok(Exit::Fine)
}
