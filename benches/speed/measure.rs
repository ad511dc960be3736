//! Times whole commands, start-up included.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SHORT: Duration = Duration::from_millis(500);

/// A command, and the file that is piped to it.
#[derive(Clone)]
pub struct Job {
    words: Vec<PathBuf>,
    environment: Vec<(&'static str, PathBuf)>,
    input: Option<PathBuf>,
    folder: PathBuf,
    may_find: bool,
}

impl Job {
    pub fn new(program: impl AsRef<Path>, args: &[&str]) -> Self {
        let words = std::iter::once(program.as_ref().to_owned()).chain(args.iter().map(PathBuf::from)).collect();
        let environment = vec![("KUBECONFIG", "/dev/null".into())];
        Self { words, environment, input: None, folder: ".".into(), may_find: false }
    }

    pub fn arg(mut self, arg: impl AsRef<Path>) -> Self {
        self.words.push(arg.as_ref().to_owned());
        self
    }

    pub fn env(mut self, name: &'static str, value: impl AsRef<Path>) -> Self {
        self.environment.push((name, value.as_ref().to_owned()));
        self
    }

    pub fn stdin(self, input: &Path) -> Self {
        Self { input: Some(input.to_owned()), ..self }
    }

    pub fn within(self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), ..self }
    }

    /// Lets it exit with the status for findings, or for malformed files among the rest.
    pub fn may_find(self) -> Self {
        Self { may_find: true, ..self }
    }

    /// Runs a fresh copy of its program. Linux maps one that a linker has just written, or that it has long held, in
    /// smaller pieces, and that alone can be a fifth of a short run.
    pub fn installed_in(mut self, folder: &Path) -> Self {
        let copy = folder.join(self.words[0].file_name().unwrap());
        fs::copy(&self.words[0], &copy).unwrap();
        self.words[0] = copy;
        self
    }

    fn run_under(&self, wrapper: &[&OsStr]) -> Duration {
        let mut words = wrapper.iter().copied().chain(self.words.iter().map(|word| word.as_os_str()));
        let mut command = Command::new(words.next().unwrap());
        command.args(words).envs(self.environment.clone()).stdout(Stdio::null()).stderr(Stdio::null());
        // Cargo sets this, and each start would search its folders in vain.
        command.env_remove("LD_LIBRARY_PATH").current_dir(&self.folder);
        command.stdin(self.input.as_ref().map_or(Stdio::null(), |input| File::open(input).unwrap().into()));
        let started = Instant::now();
        let status = command.status().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        assert!(
            status.success() || self.may_find && matches!(status.code(), Some(1 | 2)),
            "{command:?} ended with {status}"
        );
        started.elapsed()
    }

    pub fn run(&self) -> Duration {
        self.run_under(&[])
    }

    /// The sum of the figures that GNU time prints for this format.
    fn measured(&self, format: &str) -> f64 {
        let report = tempfile::NamedTempFile::new().unwrap();
        self.run_under(&["time".as_ref(), "-qf".as_ref(), format.as_ref(), "-o".as_ref(), report.path().as_ref()]);
        fs::read_to_string(report.path()).unwrap().split_whitespace().map(|it| it.parse::<f64>().unwrap()).sum()
    }

    /// Peak resident memory.
    pub fn megabytes(&self) -> f64 {
        self.measured("%M") * 1024.0 / 1e6
    }

    /// User and system time, that of its children included. It does not depend on the number of cores.
    pub fn processor_seconds(&self) -> f64 {
        self.measured("%U %S")
    }
}

/// Each job's median in milliseconds. The jobs take turns, so that a busy moment slows them all.
pub fn medians(jobs: &[Job], rounds: usize) -> Vec<f64> {
    let mut times = vec![Vec::new(); jobs.len()];
    for _ in 0..rounds {
        for (job, times) in jobs.iter().zip(&mut times) {
            // A short run would otherwise pay for the caches that the job before it emptied.
            let first = job.run();
            times.push(if first < SHORT { job.run() } else { first });
        }
    }
    times.iter_mut().map(|times| median(times)).collect()
}

/// In milliseconds.
pub fn median(times: &mut [Duration]) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}
