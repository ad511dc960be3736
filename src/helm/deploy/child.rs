//! A running Helm, which has our terminal and gets our signals.

use std::cell::{Cell, RefCell};
use std::process::{Child, Command};
use std::time::Duration;

use miette::miette;
use rustix::process::{Pid, Signal, kill_process};

use crate::cluster::Interrupt;

const POLL: Duration = Duration::from_millis(4);

pub struct HelmChild {
    child: RefCell<Child>,
    interrupt: Interrupt,
    signalled: Cell<bool>,
}

impl HelmChild {
    pub fn start(command: &mut Command, interrupt: &Interrupt) -> miette::Result<Self> {
        let child = command.spawn().map_err(|error| miette!("cannot run Helm: {error}"))?;
        Ok(Self { child: RefCell::new(child), interrupt: interrupt.clone(), signalled: Cell::new(false) })
    }

    /// Whether it succeeded, once it has ended. Until then an interrupt of ours is passed on.
    pub fn poll(&self) -> Option<bool> {
        if self.interrupt.is_raised() {
            self.cancel();
        }
        self.child.borrow_mut().try_wait().map_or(Some(false), |status| Some(status?.success()))
    }

    /// Helm records a cancelled install or upgrade as failed, and undoes it if its flags ask for that.
    pub fn cancel(&self) {
        let mut child = self.child.borrow_mut();
        // Once it has been reaped, its id may be another process's.
        if !self.signalled.replace(true) && matches!(child.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&child), Signal::TERM);
        }
    }

    /// Whether it succeeded. `meanwhile` is called often.
    pub fn finish(&self, mut meanwhile: impl FnMut()) -> bool {
        loop {
            if let Some(succeeded) = self.poll() {
                return succeeded;
            }
            meanwhile();
            std::thread::sleep(POLL);
        }
    }
}
