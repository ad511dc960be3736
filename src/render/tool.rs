//! Runs `helm` and `kustomize` on copies of what waitlint has read, and never on the checkout itself.
//!
//! A job holds all that its tool may read. So the checkout cannot lead the tool to another file or to the network,
//! and the job is the key under which its output is cached.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use super::chart::PackedChart;
use super::digest_of_parts;
use super::disk_cache::{DiskCache, ToolOutput};
use crate::base::memo::{Memo, locked};
use crate::base::process::{self, RunError};
use crate::base::scratch::ScratchFolder;
use crate::manifest::{self, Object, Source};
use crate::model::gap::Gap;

/// Stands for the job's folder in an argument.
pub const FOLDER: &str = "\0";
/// The name of the job's chart in that folder.
pub const CHART: &str = "chart.tgz";

#[derive(Clone, Copy, Debug)]
pub enum Tool {
    Helm,
    Kustomize,
}

#[derive(Default)]
pub struct ToolJob {
    pub chart: Option<Arc<PackedChart>>,
    /// By their paths from the job's folder.
    pub files: Vec<(String, Arc<[u8]>)>,
    pub arguments: Vec<String>,
}

#[derive(Default)]
pub struct Tools {
    limit: Duration,
    cache: Option<DiskCache>,
    /// A lock for each job's key, so that two threads never run one job. It holds the output that is not on disk.
    turns: Memo<String, Arc<Mutex<Option<ToolOutput>>>>,
    /// For each [`Tool`], what tells one release of it from another.
    versions: [OnceLock<Option<Vec<u8>>>; 2],
    failures: Mutex<BTreeSet<String>>,
}

impl Tool {
    /// `kubectl` has kustomize built in.
    fn program(self) -> Option<PathBuf> {
        match self {
            Self::Helm => process::find(process::helm_program()),
            Self::Kustomize => process::find("kustomize").or_else(|| process::find("kubectl")),
        }
    }

    /// `helm`, or the command that builds a kustomization.
    pub fn command(self) -> Result<Command, Gap> {
        let program = self.program().ok_or_else(|| match self {
            Self::Helm => Gap::unsupported("`helm` is not on PATH").cure("install Helm 3 or Helm 4"),
            Self::Kustomize => {
                Gap::unsupported("neither `kustomize` nor `kubectl` is on PATH").cure("install kustomize or kubectl")
            }
        })?;
        let mut command = Command::new(&program);
        if let Self::Kustomize = self {
            command.arg(if program.ends_with("kubectl") { "kustomize" } else { "build" });
        }
        Ok(command)
    }
}

impl Tools {
    pub fn new(limit: Duration, cache: Option<&Path>) -> Self {
        Self { limit, cache: cache.map(DiskCache::new), ..Self::default() }
    }

    pub fn remark_on_cache(&self) -> Option<String> {
        let folder = self.cache.as_ref()?.passed_over()?.display();
        Some(format!("renders were not cached, since {folder} is not yours alone (mode 700)"))
    }

    /// Why a tool could not do its work, for causes that lie outside the checkout. Each one fails the run.
    pub fn failures(&self) -> Vec<String> {
        locked(&self.failures).iter().cloned().collect()
    }

    pub fn note_failure(&self, gap: &Gap) {
        let cure = gap.cure.as_ref().map(|cure| format!(" ({cure})")).unwrap_or_default();
        locked(&self.failures).insert(format!("{}{cure}", gap.reason));
    }

    /// The objects that the tool prints, in a source called `name`.
    ///
    /// A gap with the cause `Malformed` is the tool's refusal, in its own words. Any other means that it did not
    /// run, or that waitlint cannot read what it printed.
    pub fn objects(&self, tool: Tool, job: &ToolJob, name: &str, chart: Option<&Path>) -> Result<Vec<Object>, Gap> {
        let printed = self.output(tool, job)?.map_err(Gap::malformed)?;
        let text = String::from_utf8(printed).map_err(|_| Gap::unsupported("its output is not UTF-8"))?;
        let source = Source::rendered(name, chart, text);
        let manifest = manifest::parse(&source);
        let Some(problem) = manifest.problems.first() else { return Ok(manifest.objects) };
        let start = problem.location.span.start;
        let template = source.text().get(..start).and_then(|before| before.rsplit_once("# Source: ")?.1.lines().next());
        let place = template.map_or_else(|| format!("line {} of its output", source.position(start).0), str::to_owned);
        Err(Gap::unsupported(format!("waitlint cannot read the YAML of {place}: {}", problem.message)))
    }

    /// Asks Helm its version in the background, since every thread needs that for its first job.
    pub fn prepare_helm(self: &Arc<Self>) {
        let tools = self.clone();
        std::thread::Builder::new().spawn(move || tools.cache_for(Tool::Helm).is_some()).ok();
    }

    /// The cache, and the version of the tool, which is a part of each key.
    fn cache_for(&self, tool: Tool) -> Option<(&DiskCache, &[u8])> {
        Some((self.cache.as_ref()?, self.versions[tool as usize].get_or_init(|| self.version(tool)).as_deref()?))
    }

    fn output(&self, tool: Tool, job: &ToolJob) -> Result<ToolOutput, Gap> {
        let cache = self.cache_for(tool);
        let key = job.key(cache.map(|(_, version)| version).unwrap_or_default());
        let turn = self.turns.get(&key, Arc::default);
        let mut kept = locked(&turn);
        if let Some(output) = kept.clone().or_else(|| cache?.0.get(&key).filter(is_repeatable)) {
            return Ok(output);
        }
        let outcome = self.run(tool, job);
        // Few overlays need the real kustomize, so its absence only leaves those unchecked.
        if let Err(gap) = &outcome
            && (matches!(tool, Tool::Helm) || tool.program().is_some())
        {
            self.note_failure(gap);
        }
        outcome.inspect(|output| match cache {
            Some((cache, _)) if is_repeatable(output) => cache.put(&key, output),
            _ => *kept = Some(output.clone()),
        })
    }

    fn run(&self, tool: Tool, job: &ToolJob) -> Result<ToolOutput, Gap> {
        let mut command = tool.command()?;
        let unwritable = |error| Gap::unsupported(format!("cannot write a temporary file: {error}"));
        let folder = job.write().map_err(unwritable)?;
        let path = folder.path().to_string_lossy();
        command.args(job.arguments.iter().map(|argument| argument.replace(FOLDER, &path)));
        economise(&mut command);
        let output =
            process::capture(command.env("GIT_ALLOW_PROTOCOL", "none"), self.limit).map_err(|error| match error {
                RunError::TimedOut(..) => {
                    Gap::unsupported(error.to_string()).cure("allow it longer with --render-timeout")
                }
                _ => Gap::unsupported(error.to_string()),
            })?;
        let said = complaint(&String::from_utf8_lossy(&output.stderr).replace(&format!("{path}/"), ""));
        match output.status.code() {
            Some(0) => Ok(Ok(output.stdout)),
            Some(1) if !said.is_empty() => Ok(Err(said)),
            _ => Err(Gap::unsupported(format!("{} ended with {}", command.get_program().display(), output.status))),
        }
    }

    /// The tool's version and the size and time of its file. A version manager's shim is the same file for every
    /// version, and a build from source may print no version.
    fn version(&self, tool: Tool) -> Option<Vec<u8>> {
        let program = tool.program()?;
        let file = program.metadata().ok()?;
        let mut command = Command::new(&program);
        economise(&mut command).arg("version").args(program.ends_with("kubectl").then_some("--client"));
        let output = process::capture(&mut command, self.limit).ok().filter(|output| output.status.success())?;
        let file = format!("{} {} {} {}", program.display(), file.len(), file.mtime(), file.mtime_nsec());
        Some([output.stdout, file.into_bytes()].concat())
    }
}

impl ToolJob {
    fn key(&self, version: &[u8]) -> String {
        let arguments = format!("{:?}", self.arguments);
        let files = self.files.iter().flat_map(|(name, bytes)| [name.as_bytes(), bytes]);
        let chart = self.chart.as_deref().map(PackedChart::digest).unwrap_or_default();
        digest_of_parts([version, chart.as_bytes(), arguments.as_bytes()].into_iter().chain(files))
    }

    fn write(&self) -> io::Result<ScratchFolder> {
        let archive = self.chart.as_ref().map(|chart| chart.archive()).transpose()?;
        let folder = ScratchFolder::new()?;
        let files = self.files.iter().map(|(name, bytes)| (name.as_str(), &**bytes));
        for (name, bytes) in files.chain(archive.as_deref().map(|archive| (CHART, archive))) {
            let file = folder.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap_or(folder.path()))?;
            std::fs::write(file, bytes)?;
        }
        Ok(folder)
    }
}

/// Whether another run would end the same. A tool can also fail for a cause outside its job, such as too many open
/// files, so only a refusal that names a template or the schema of the values counts.
fn is_repeatable(output: &ToolOutput) -> bool {
    let blames_chart =
        |said: &String| ["/templates/", "meet the specifications"].iter().any(|sign| said.contains(sign));
    output.as_ref().err().is_none_or(blames_chart)
}

/// Both tools are Go programs that end in a moment, with others running beside them. Left alone, each would spend a
/// third of that moment on collecting garbage and on waking threads.
///
/// Helm would spend another third on loading the English help of kubectl, which it links in and never shows. The Korean
/// is a small file. With an encoding that no system has, nothing else takes it for a locale.
fn economise(command: &mut Command) -> &mut Command {
    process::collect_less_garbage(command).env_remove("LC_ALL").env("LC_MESSAGES", "ko_KR.none");
    command.envs(std::env::var_os("GOMAXPROCS").is_none().then_some(("GOMAXPROCS", "1")))
}

/// The error on one line, without the warnings before it or the advice after it.
pub fn complaint(stderr: &str) -> String {
    let is_error = |line: &&str| line.starts_with("Error:") || line.starts_with("error:");
    let first = stderr.lines().position(|line| is_error(&line)).unwrap_or(0);
    let lines = stderr.lines().skip(first).take_while(|line| !line.starts_with("Use --debug"));
    lines.flat_map(str::split_whitespace).skip_while(|word| is_error(word)).collect::<Vec<_>>().join(" ")
}
