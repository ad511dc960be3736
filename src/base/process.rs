//! Runs the user's own tools, such as `helm` and `kustomize`, with a deadline.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rustix::fs::Access;
use rustix::process::{Pid, Signal, kill_process_group};

/// As much as is read of any input.
const MAX_OUTPUT: u64 = 256 << 20;

/// The standard library cannot wait for a child with a deadline, so it is asked this often, and more often once it has
/// closed its output and is about to end.
const POLL: Duration = Duration::from_millis(5);
const LAST_POLL: Duration = Duration::from_micros(300);

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum RunError {
    #[error("`{0}` is not installed, or not on PATH")]
    NotFound(String),
    #[error("`{0}` did not finish in {limit}", limit = humantime::format_duration(*.1))]
    TimedOut(String, Duration),
    #[error("cannot run `{0}`: {1}")]
    Io(String, io::Error),
}

/// `HELM_BIN`, which Helm sets for its plugins, or else `helm` on `PATH`.
pub fn helm_program() -> OsString {
    std::env::var_os("HELM_BIN").filter(|path| !path.is_empty()).unwrap_or_else(|| "helm".into())
}

/// The file that a program's name or path stands for.
pub fn find(program: impl AsRef<Path>) -> Option<PathBuf> {
    let program = program.as_ref();
    if program.components().count() > 1 {
        return program.is_file().then(|| program.to_owned());
    }
    let is_executable = |file: &PathBuf| file.is_file() && rustix::fs::access(file, Access::EXEC_OK).is_ok();
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(is_executable)
}

/// Runs `command` with no input and captures its output. Past `limit` it is killed, with its children.
pub fn capture(command: &mut Command, limit: Duration) -> Result<Output, RunError> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let has_folder = command.get_current_dir().is_none_or(|folder| folder.is_dir());
    match supervise(command, limit) {
        Ok(Some(output)) => Ok(output),
        Ok(None) => Err(RunError::TimedOut(program, limit)),
        Err(error) if error.kind() == io::ErrorKind::NotFound && has_folder => Err(RunError::NotFound(program)),
        Err(error) => Err(RunError::Io(program, error)),
    }
}

/// `None` if the time ran out.
fn supervise(command: &mut Command, limit: Duration) -> io::Result<Option<Output>> {
    let started = Instant::now();
    let mut group = ProcessGroup::around(command);
    let mut child = ReapedChild(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?);
    let (open, closed) = mpsc::channel();
    let (stdout, stderr) = (drain(child.0.stdout.take(), open.clone())?, drain(child.0.stderr.take(), open)?);
    while started.elapsed() < limit {
        if let Some(status) = child.0.try_wait()? {
            // What the child left running in the background may be holding the pipes open.
            drop(group.take());
            if stdout.is_finished() && stderr.is_finished() {
                return Ok(Some(Output { status, stdout: collect(stdout)?, stderr: collect(stderr)? }));
            }
        }
        if closed.recv_timeout(POLL) == Err(RecvTimeoutError::Disconnected) {
            thread::sleep(LAST_POLL);
        }
    }
    Ok(None)
}

type Draining = JoinHandle<io::Result<Vec<u8>>>;

/// Each pipe has its own thread, or a child that fills one would block while we read the other.
fn drain(pipe: Option<impl Read + Send + 'static>, open: Sender<()>) -> io::Result<Draining> {
    thread::Builder::new().spawn(move || {
        let _until_closed = open;
        let mut bytes = Vec::new();
        if pipe.map_or(Ok(0), |pipe| pipe.take(MAX_OUTPUT + 1).read_to_end(&mut bytes))? as u64 > MAX_OUTPUT {
            return Err(io::Error::other(format!("its output is larger than the limit of {} MiB", MAX_OUTPUT >> 20)));
        }
        Ok(bytes)
    })
}

fn collect(draining: Draining) -> io::Result<Vec<u8>> {
    draining.join().unwrap_or_else(|_| Err(io::Error::other("its output was lost")))
}

/// Kills and reaps a child on every way out.
struct ReapedChild(Child);

impl Drop for ReapedChild {
    fn drop(&mut self) {
        // Both fail only for a child that is already gone.
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// A shell that runs a script if waitlint dies before this is dropped.
///
/// The shell waits for a pipe from us to close. That covers every signal, SIGKILL too, and leaves our own handling of
/// signals as it is. It leads a process group of its own, so a signal to our group does not reach it.
pub struct Watchdog(ReapedChild);

impl Watchdog {
    /// None where there is no shell.
    pub fn start(script: &str, arguments: &[&OsStr]) -> Option<Self> {
        let script = format!("trap '' HUP INT TERM TTIN TTOU; read -r _; {script}");
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script, "sh"]).args(arguments).env_clear().process_group(0);
        Some(Self(ReapedChild(shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?)))
    }
}

/// A process group that is killed when this is dropped, or when waitlint dies. A child in a group of its own no longer
/// gets the terminal's Ctrl-C.
struct ProcessGroup(Watchdog);

impl ProcessGroup {
    /// Has `command` start in a new group. With no shell it stays in ours, and its children cannot be killed.
    fn around(command: &mut Command) -> Option<Self> {
        let leader = Watchdog::start("kill -s KILL 0", &[])?;
        command.process_group(leader.0.0.id().try_into().ok()?);
        Some(Self(leader))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let Watchdog(ReapedChild(leader)) = &self.0;
        // The leader has not been reaped, so the id cannot have passed to another group.
        kill_process_group(Pid::from_child(leader), Signal::KILL).ok();
    }
}

/// For a Go program that ends in a moment, unless the user has tuned its collector.
pub fn collect_less_garbage(command: &mut Command) -> &mut Command {
    let settings = [("GOGC", "400"), ("GOMEMLIMIT", "512MiB")];
    command.envs(settings.into_iter().filter(|(name, _)| std::env::var_os(name).is_none()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, limit: Duration) -> Result<Output, RunError> {
        capture(Command::new("sh").args(["-c", script]), limit)
    }

    #[test]
    fn both_pipes_are_read_however_much_is_written() {
        let script = "head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero; exit 3";
        let output = shell(script, Duration::from_secs(60)).unwrap();
        assert_eq!((output.status.code(), output.stdout.len(), output.stderr.len()), (Some(3), 200_000, 300_000));
    }

    #[test]
    fn a_background_process_that_holds_the_pipes_is_not_waited_for() {
        assert_eq!(shell("sleep 600 & echo done", Duration::from_secs(60)).unwrap().stdout, b"done\n");
    }

    #[test]
    fn the_deadline_and_a_missing_program_are_told_apart() {
        assert!(matches!(shell("sleep 600", Duration::from_millis(50)), Err(RunError::TimedOut(..))));
        let missing = capture(&mut Command::new("waitlint-no-such-tool"), Duration::from_secs(60));
        assert!(matches!(missing, Err(RunError::NotFound(_))));
    }
}
