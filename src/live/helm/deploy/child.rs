//! Runs Helm, with its output shown as it comes.

use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{Pid, Signal, kill_process};

use crate::live::cluster::Interrupt;

const POLL: Duration = Duration::from_millis(10);

pub struct Ended {
    pub succeeded: bool,
    pub stderr: String,
}

/// Runs an install or an upgrade, which Helm records as failed when it is interrupted. `meanwhile` is called often.
pub fn interruptible(command: &mut Command, interrupt: &Interrupt, meanwhile: &mut dyn FnMut()) -> io::Result<Ended> {
    let mut helm = command.stderr(Stdio::piped()).spawn()?;
    let mut pipe = helm.stderr.take().ok_or(io::ErrorKind::BrokenPipe)?;
    // Waiting for the end of the pipe could take for ever: a credential helper that Helm started may hold it open.
    fcntl_setfl(&pipe, OFlags::NONBLOCK)?;
    let (mut stderr, mut signalled) = (Vec::new(), false);
    loop {
        let status = helm.try_wait()?;
        let shown = stderr.len();
        let _ = pipe.read_to_end(&mut stderr);
        let _ = io::stderr().write_all(&stderr[shown..]);
        if let Some(status) = status {
            return Ok(Ended { succeeded: status.success(), stderr: String::from_utf8_lossy(&stderr).into_owned() });
        }
        if interrupt.is_raised() && !signalled {
            signalled = kill_process(Pid::from_child(&helm), Signal::TERM).is_ok();
        }
        meanwhile();
        std::thread::sleep(POLL);
    }
}

/// Runs a rollback or an uninstall out of reach of Ctrl-C, which would leave the release locked as pending.
pub fn to_its_end(command: &mut Command) -> io::Result<bool> {
    Ok(command.process_group(0).stdin(Stdio::null()).status()?.success())
}
