//! `waitlint wait`.

use std::ffi::OsStr;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ignore::WalkBuilder;
use miette::{Context, IntoDiagnostic, miette};

use super::Exit;
use super::model_options::ModelOptions;
use super::report_options::printed;
use crate::base::text::printable;
use crate::live::cluster::{Cluster, Driver, End, Interrupt, Outcome, Target, WaitOptions};
use crate::manifest::{self, Depth, Object, Source};
use crate::model::policy::PolicyRule;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Files or folders of manifests that have been applied, or - for stdin [default: stdin]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Wait for the objects of this Helm release's latest revision
    #[arg(long, value_name = "NAME", conflicts_with = "paths")]
    release: Option<String>,
    /// How long to wait; 0 looks once
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
    /// The form of the result on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// What to wait for on matching objects: ready, observed or skip
    #[arg(long, value_name = "KIND[/NAME]=POLICY", help_heading = "Model")]
    policy: Vec<PolicyRule>,
    /// The configuration file [default: the nearest .waitlint.yaml]
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    config: Option<PathBuf>,
    /// Cluster facts, as written by `waitlint facts`
    #[arg(long, value_name = "FILE", help_heading = "Model")]
    facts: Option<PathBuf>,
    /// A rule file, or a folder of them, to add to the catalogue
    #[arg(long, value_name = "PATH", help_heading = "Model")]
    rules: Vec<PathBuf>,
    #[command(flatten)]
    cluster: ClusterOptions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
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

impl From<ClusterOptions> for Target {
    fn from(ClusterOptions { namespace, context, kubeconfig }: ClusterOptions) -> Self {
        Self { namespace, context, kubeconfig, ..Self::default() }
    }
}

pub fn duration(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(text).map_err(|_| "write a number and a unit, such as 90s, 5m or 1h30m".to_owned())
}

pub fn run(args: Args) -> miette::Result<Exit> {
    let Args { policy, config, facts, rules, .. } = args;
    let settings = ModelOptions { policy, config, facts, rules, ..ModelOptions::default() }.load()?.settings;
    let mut target = Target::from(args.cluster);
    let (cluster, objects) = match &args.release {
        Some(name) => {
            // Helm's own settings say where a release lives, and are all that Helm passes on to a plugin.
            target.namespace = target.namespace.or_else(|| std::env::var("HELM_NAMESPACE").ok());
            target.context = target.context.or_else(|| std::env::var("HELM_KUBECONTEXT").ok());
            let cluster = Cluster::connect(&target)?;
            let objects = release_objects(&cluster, name)?;
            (cluster, objects)
        }
        None => {
            // Before connecting, since a credential plugin inherits stdin.
            let objects = manifest_objects(&args.paths)?;
            (Cluster::connect(&target)?, objects)
        }
    };
    let interrupt = Interrupt::on_signals().into_diagnostic().wrap_err("cannot listen for signals")?;
    let options = WaitOptions { timeout: args.timeout, interrupt, ..WaitOptions::default() };
    let outcome = cluster.wait(&objects, &settings, &options)?;
    printed(print(&outcome, args.format))?;
    Ok(match outcome.end {
        End::Ready => Exit::Fine,
        End::Failed | End::TimedOut => Exit::Findings,
        End::Interrupted => Exit::Trouble,
    })
}

fn print(outcome: &Outcome, format: Format) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match format {
        Format::Pretty => outcome.write_text(&mut out)?,
        Format::Json => {
            // The log is still read by people.
            let _ = outcome.write_text(&mut io::stderr().lock());
            writeln!(out, "{:#}", outcome.to_json())?;
        }
    }
    out.flush()
}

fn release_objects(cluster: &Cluster, name: &str) -> miette::Result<Vec<Object>> {
    let (shown, namespace) = (printable(name), printable(cluster.namespace()));
    let Some(record) = cluster.release(name, Driver::from_env()?)? else {
        return Err(miette!(
            help = "`helm list --all-namespaces` shows where each release lives",
            "there is no Helm release named {shown} in the namespace {namespace}"
        ));
    };
    let status = printable(&record.status);
    if status.starts_with("uninstall") {
        return Err(miette!("the Helm release {shown} is {status}, so there is nothing to wait for"));
    }
    if status != "deployed" {
        let revision = record.revision;
        let _ = writeln!(
            io::stderr(),
            "note: revision {revision} of {shown} is {status}, so Helm may not have applied all of it"
        );
    }
    Ok([record.objects()?, record.hook_objects()?].concat())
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
            let manifest = manifest::parse(source, Depth::Skimmed);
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
    for entry in WalkBuilder::new(path).standard_filters(false).hidden(true).sort_by_file_path(Ord::cmp).build() {
        let file = entry.into_diagnostic()?.into_path();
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
        if matches!(file.extension().and_then(OsStr::to_str), Some("yaml" | "yml" | "json")) && !file.is_dir() {
            sources.push(Source::from_file(&file)?);
        }
    }
    Ok(sources)
}
