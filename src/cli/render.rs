//! `waitlint render`.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;

use clap::CommandFactory;

use super::check::PreviousOption;
use super::model_options::ModelOptions;
use super::report_options::{FailOn, ReportOptions, printed};
use super::{Cli, Exit};
use crate::cluster::ClusterClient;
use crate::helm::{Caller, PostRendered, PostRenderer, Text, deploy};
use crate::manifest;
use crate::model::finding::{Safety, Severity};
use crate::pipeline::{Report, STDIN};
use crate::report::{self, ReportFormat, ReportStyle};

#[derive(Debug, clap::Args)]
pub struct RenderArgs {
    /// Also apply fixes that change how an object is created, or that weaken or tighten a wait
    #[arg(long)]
    unsafe_fixes: bool,
    /// Read the cluster's facts, and under Helm the revision that is being replaced
    ///
    /// Under `helm upgrade --install`, this also tells an install from an upgrade.
    #[arg(long, conflicts_with = "previous")]
    live: bool,
    #[command(flatten)]
    previous: PreviousOption,
    #[command(flatten)]
    model: ModelOptions,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: RenderArgs) -> miette::Result<Exit> {
    args.report.color.install();
    if io::stdin().is_terminal() {
        printed(write!(io::stderr(), "{}", Cli::command().render_help()))?;
        return Ok(Exit::Trouble);
    }
    let caller = Caller::find();
    let result = render(&args, caller.as_ref()).and_then(|rendered| deliver(&args.report, rendered, caller.as_ref()));
    match (result, &caller) {
        (Err(error), Some(caller)) => {
            stop(caller, "waitlint could not run", &|_| format!("{error:?}\n"), Exit::Trouble)
        }
        (result, _) => result,
    }
}

/// Ends a run whose arguments are wrong. Helm 4 hides a post-renderer's stderr, so printing the reason is not enough.
pub fn refuse_arguments(error: clap::Error) -> Exit {
    // A wrapper script may run other commands of ours, or ask for the version, before it renders.
    let command = std::env::args_os().nth(1).filter(|word| word != "render");
    let is_render = command.is_none_or(|word| Cli::command().find_subcommand(word).is_none());
    let Some(caller) = (is_render && error.use_stderr()).then(Caller::find).flatten() else { error.exit() };
    // Helm 3 fails on a broken pipe where its post-renderer leaves the input unread.
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    stop(&caller, "waitlint could not run", &|_| error.to_string(), Exit::Trouble).unwrap_or(Exit::Trouble)
}

fn render(args: &RenderArgs, caller: Option<&Caller>) -> miette::Result<PostRendered> {
    let input = manifest::read_input(STDIN, io::stdin().lock())?;
    // To free the schemas of its CRDs would only delay the exit.
    let model = std::mem::ManuallyDrop::new(args.model.load()?);
    let previous = args.previous.objects(&model)?;
    let outer = deploy::outer_waiter();
    let connect = || ClusterClient::connect(&caller.map(|caller| caller.invocation.line.target()).unwrap_or_default());
    let cluster = args.live.then(connect).transpose()?;
    let renderer = PostRenderer {
        settings: &model.settings,
        config: &model.config,
        waiters: outer.as_ref().map_or(&model.waiters, std::slice::from_ref),
        allowed: if args.unsafe_fixes { Safety::Unsafe } else { Safety::Safe },
        helm: caller.map(|caller| &caller.invocation),
        in_front: false,
        cluster: cluster.as_ref(),
        previous: previous.as_ref(),
    };
    renderer.run(input)
}

fn deliver(options: &ReportOptions, mut rendered: PostRendered, caller: Option<&Caller>) -> miette::Result<Exit> {
    let losses = caller.map(|caller| rendered.losses(&caller.invocation)).unwrap_or_default();
    let stops_for_loss = !losses.is_empty() && options.fail_on != Some(FailOn::Never);
    rendered.report.remarks.extend(losses);
    let report = &rendered.report;
    options.save(report)?;
    let full = |out: Option<&File>| text(report, &options.applied_to(out.map(ReportStyle::on).unwrap_or_default()));
    if let Some(caller) = caller.filter(|_| stops_for_loss) {
        let summary = "waitlint stopped this deploy before anything was applied, since Helm 4 seems to have dropped \
                       annotations (to go on regardless, add --post-renderer-args=--fail-on=never)";
        return stop(caller, summary, &full, Exit::Findings);
    }
    if stops(options, &rendered) {
        return match caller {
            Some(caller) => stop(caller, &stop_summary(options, "--post-renderer-args="), &full, Exit::Findings),
            None => print_report(&full).map(|()| Exit::Findings),
        };
    }
    let mut notices = String::new();
    if let Some(caller) = caller.filter(|_| !report.findings.is_empty() || !report.remarks.is_empty()) {
        notices = caller.tell(&full, &lines(report, options));
    }
    print_whole([notices.as_bytes()].into_iter().chain(rendered.manifests().iter().map(AsRef::as_ref)))?;
    // The manifests are out, so it is too late to fail for want of a place to report.
    let _ = print_report(&full);
    // Freeing each value of a large release would only delay the exit.
    std::mem::forget(rendered);
    Ok(Exit::Fine)
}

/// Unless `--fail-on` says otherwise, only a deploy that is certain to stick is stopped.
pub fn stops(options: &ReportOptions, rendered: &PostRendered) -> bool {
    options.fail_on.map_or(rendered.certain, |level| level.is_reached(&rendered.report))
}

/// `prefix` is what goes before an option of ours on the user's command line.
pub fn stop_summary(options: &ReportOptions, prefix: &str) -> String {
    let why = match options.fail_on {
        Some(_) => "as --fail-on asks".to_owned(),
        None => format!("since it would fail or stick (to go on regardless, add {prefix}--fail-on=never)"),
    };
    format!("waitlint stopped this deploy before anything was applied, {why}")
}

fn stop(caller: &Caller, summary: &str, why: Text, exit: Exit) -> miette::Result<Exit> {
    let (refusal, fail) = caller.stop(summary, why);
    print_whole([refusal.as_bytes()])?;
    print_report(&|out| format!("{summary}\n{}", why(out)))?;
    Ok(if fail { exit } else { Exit::Fine })
}

fn text(report: &Report, style: &ReportStyle) -> String {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    let _ = report::write(report, style, &mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The concise report, followed by the advice that it leaves out.
fn lines(report: &Report, options: &ReportOptions) -> String {
    let mut lines =
        text(report, &ReportStyle { format: ReportFormat::Concise, ..options.applied_to(ReportStyle::default()) });
    for finding in report.findings.iter().filter(|finding| finding.severity > Severity::Note) {
        for advice in std::iter::once(&finding.help).chain(&finding.details).filter(|advice| !advice.is_empty()) {
            lines += &crate::base::text::printable(&format!("{}: {advice}", finding.subject.object));
            lines.push('\n');
        }
    }
    lines
}

fn print_report(text: Text) -> miette::Result<()> {
    let stderr = io::stderr().as_fd().try_clone_to_owned().ok().map(File::from);
    printed(io::stderr().write_all(text(stderr.as_ref()).as_bytes()))
}

/// If stdout is a file and the write fails, truncates it again, since half a release would be applied as if whole.
fn print_whole<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> miette::Result<()> {
    let write = || {
        let mut out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        let before = out.metadata()?;
        parts.into_iter().try_for_each(|part| out.write_all(part)).inspect_err(|_| {
            if before.is_file() {
                let _ = out.set_len(before.len());
            }
        })
    };
    printed(write())
}
