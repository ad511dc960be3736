//! `waitlint wait`.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use miette::{Context, IntoDiagnostic, miette};

use super::Exit;
use super::model_options::ModelOptions;
use super::report_options::printed;
use crate::base::disk::Disk;
use crate::base::text::{printable, write_json};
use crate::cluster::{ClusterClient, ClusterTarget, Interrupt, Mask, WaitEnd, WaitOptions, WaitOutcome};
use crate::helm::why::wait_for_release;
use crate::manifest::{self, Object, Source};
use crate::model::policy::PolicyRule;
use crate::model::release::Settings;
use crate::source::walk;

#[derive(Debug, clap::Args)]
pub struct WaitArgs {
    /// Files or folders of manifests that have been applied, or - for stdin [default: stdin]
    ///
    /// A chart, a kustomization or input with no object is refused.
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Wait for the objects of this Helm release's latest revision
    ///
    /// It first waits until Helm has finished that revision. A failed one is never ready. HELM_NAMESPACE,
    /// HELM_KUBECONTEXT and HELM_DRIVER (`secret` or `configmap`) are honoured.
    #[arg(long, value_name = "NAME", conflicts_with = "paths")]
    release: Option<String>,
    /// How long to wait; 0 looks once
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
    /// The form of the result on stdout
    #[arg(long, value_enum, default_value_t)]
    format: WaitFormat,
    #[command(flatten)]
    watch: WatchOptions,
    #[command(flatten)]
    policies: PolicyOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = None)]
pub struct WatchOptions {
    /// End the wait on a cause that will not clear, such as a missing image or a crash loop
    ///
    /// An image that cannot be pulled ends it at once, unless the registry is busy or out of reach. A crash loop ends
    /// it after 3 restarts. A missing Secret or key, a full quota, Pod Security and a LimitRange end it after 30 s. A
    /// lack of nodes, a failed mount and a failed probe never do, since they often clear. Only pods of the present
    /// rollout count.
    #[arg(long)]
    fail_fast: bool,
    #[command(flatten)]
    logs: LogOptions,
}

#[derive(Debug, clap::Args)]
pub struct LogOptions {
    /// Do not show the last log lines of a container that has failed
    ///
    /// Otherwise the last 20 lines are shown. The values of the Secrets that the pod reads are masked, and a log is
    /// left out where one of those Secrets cannot be read.
    #[arg(long)]
    pub no_logs: bool,
}

impl From<WatchOptions> for WaitOptions {
    fn from(WatchOptions { fail_fast, logs }: WatchOptions) -> Self {
        Self { fail_fast, logs: !logs.no_logs, ..Self::default() }
    }
}

#[derive(Debug, clap::Args)]
pub struct PolicyOptions {
    /// What to wait for on matching objects: ready, observed or skip
    ///
    /// The kind may be `Kind.group` or `*`, and the name a glob. A policy with a name beats one without, and then the
    /// last wins. One without a name does not reach hooks. The flag outranks the configuration.
    #[arg(long, value_name = "KIND[/NAME]=POLICY", help_heading = "Model")]
    policy: Vec<PolicyRule>,
    /// The configuration file [default: the nearest .waitlint.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    config: Option<PathBuf>,
    /// A file or folder outside the checkout that its configuration or a named link may lead to
    ///
    /// A checkout's own .waitlint.yaml can otherwise name only what is in that checkout. WAITLINT_ALLOW_PATH takes a
    /// list of such paths, separated by colons.
    #[arg(long, value_name = "PATH", help_heading = "Model")]
    allow_path: Vec<PathBuf>,
    /// Cluster facts, as written by `waitlint facts`
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    facts: Option<PathBuf>,
    /// A file that describes further kinds, or a folder of such files
    #[arg(long, value_name = "PATH", help_heading = "Model")]
    rules: Vec<PathBuf>,
}

impl PolicyOptions {
    pub fn load(self) -> miette::Result<Settings> {
        let Self { policy, config, allow_path, facts, rules } = self;
        Ok(ModelOptions { policy, config, allow_path, facts, rules, ..ModelOptions::default() }.load()?.settings)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum WaitFormat {
    #[default]
    Pretty,
    Json,
}

// kubectl's ways to choose a cluster. A doc comment here would replace the description of each command that has them.
#[derive(Debug, clap::Args)]
pub struct ClusterOptions {
    /// The namespace [default: the context's]
    #[arg(short, long, value_name = "NAME", help_heading = "Cluster")]
    namespace: Option<String>,
    /// The kubeconfig context [default: the current one]
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    context: Option<String>,
    /// The kubeconfig file [default: $KUBECONFIG, or ~/.kube/config]
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,
}

impl ClusterOptions {
    /// Helm's own variables say where a release lives, and are all that Helm passes on to a plugin.
    pub fn for_release(self) -> ClusterTarget {
        let namespace = self.namespace.or_else(|| std::env::var("HELM_NAMESPACE").ok());
        let context = self.context.or_else(|| std::env::var("HELM_KUBECONTEXT").ok());
        Self { namespace, context, ..self }.into()
    }
}

impl From<ClusterOptions> for ClusterTarget {
    fn from(ClusterOptions { namespace, context, kubeconfig }: ClusterOptions) -> Self {
        Self { namespace, context, kubeconfig, ..Self::default() }
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|_| "write a number and a unit, such as 90s, 5m or 1h30m".to_owned())
}

pub fn run(args: WaitArgs) -> miette::Result<Exit> {
    let settings = args.policies.load()?;
    // Only once connected: until then Ctrl-C must end a read of stdin or a credential plugin's prompt.
    let options = |mask| -> miette::Result<WaitOptions> {
        let interrupt = Interrupt::on_signals().into_diagnostic().wrap_err("cannot listen for signals")?;
        Ok(WaitOptions { timeout: args.timeout, interrupt, mask, ..args.watch.into() })
    };
    let outcome = match &args.release {
        Some(name) => {
            let cluster = ClusterClient::connect(&args.cluster.for_release())?;
            wait_for_release(&cluster, name, &settings, options(Mask::default())?)?
        }
        None => {
            let objects = manifest_objects(&args.paths)?;
            ClusterClient::connect(&args.cluster.into())?.wait(&objects, &settings, &options(Mask::of(&objects))?)?
        }
    };
    printed(print(&outcome, args.format))?;
    Ok(match outcome.end {
        WaitEnd::Ready => Exit::Fine,
        WaitEnd::Failed | WaitEnd::TimedOut => Exit::Findings,
        WaitEnd::Interrupted | WaitEnd::Overtaken => Exit::Trouble,
    })
}

fn print(outcome: &WaitOutcome, format: WaitFormat) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match format {
        WaitFormat::Pretty => write!(out, "{}", outcome.to_text())?,
        WaitFormat::Json => {
            // The log is still read by people.
            let _ = write!(io::stderr(), "{}", outcome.to_text());
            write_json(&outcome.to_json(), &mut out)?;
        }
    }
    out.flush()
}

fn manifest_objects(paths: &[PathBuf]) -> miette::Result<Vec<Object>> {
    if paths.is_empty() && io::stdin().is_terminal() {
        return Err(miette!(
            help = "name files or folders, pipe manifests in, or use `--release NAME`",
            "there is nothing to wait for"
        ));
    }
    let stdin = [PathBuf::from("-")];
    let mut objects = Vec::new();
    for path in if paths.is_empty() { &stdin } else { paths } {
        let (sources, before) = (sources_at(path)?, objects.len());
        for source in &sources {
            let manifest = manifest::parse(source);
            // A folder may hold other YAML, but elsewhere a document with no kind is an object that we would miss.
            let foreign = manifest.foreign.first().filter(|_| !path.is_dir());
            let foreign = foreign.map(|location| (location, "this document lacks `apiVersion` or `kind`"));
            let problem = manifest.problems.first().map(|problem| (&problem.location, problem.message.as_str()));
            // With no excerpt, which might be of a Secret.
            if let Some((location, message)) = problem.or(foreign) {
                let (line, column) = source.position(location.span.start);
                return Err(miette!("{}:{line}:{column}: {}", printable(source.name()), printable(message)));
            }
            objects.extend(manifest.objects);
        }
        // The usual cause is a command before the pipe that failed, which must not read as a deploy that is ready.
        if objects.len() == before && (paths.len() <= 1 || path == "-") {
            let name = if path == "-" { "stdin".into() } else { path.to_string_lossy() };
            return Err(miette!("{} holds no Kubernetes object", printable(&name)));
        }
    }
    if objects.is_empty() {
        return Err(miette!("none of these paths holds a Kubernetes object"));
    }
    Ok(objects)
}

fn sources_at(path: &Path) -> miette::Result<Vec<Arc<Source>>> {
    if path == "-" {
        return Ok(vec![Source::from_reader("stdin", io::stdin().lock())?]);
    }
    if !path.is_dir() {
        return Ok(vec![Source::from_file(path)?]);
    }
    let mut sources = Vec::new();
    for file in walk::all_files(&Disk::default(), path)? {
        let cure = match file.file_name().and_then(OsStr::to_str) {
            Some("Chart.yaml") => Some("use `--release NAME`"),
            Some("kustomization.yaml" | "kustomization.yml") => Some("pipe in the output of `kubectl kustomize`"),
            _ => None,
        };
        if let Some(cure) = cure {
            let file = printable(&file.to_string_lossy()).into_owned();
            return Err(miette!(help = cure, "{file} shows that these files are not applied as they stand"));
        }
        // The files that `kubectl apply --recursive` takes.
        if matches!(file.extension().and_then(OsStr::to_str), Some("yaml" | "yml" | "json")) {
            sources.push(Source::from_file(&file)?);
        }
    }
    Ok(sources)
}
