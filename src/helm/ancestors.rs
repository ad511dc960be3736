//! The processes above this one.

use std::fs::File;
use std::io::{IsTerminal, Read};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use foldhash::HashMap;

use crate::base::process;

/// Room for a few nested wrapper scripts, then Helm, then helmfile.
const MAX_ANCESTORS: usize = 10;

#[derive(Clone)]
pub struct Ancestor {
    pub pid: u32,
    parent: u32,
    /// The file name in the first word of the command line.
    pub program: String,
    pub args: Vec<String>,
}

impl Ancestor {
    fn new(pid: u32, parent: u32, mut words: impl Iterator<Item = String>) -> Self {
        let program = words.next().unwrap_or_default().rsplit('/').next().unwrap_or_default().to_owned();
        Self { pid, parent, program, args: words.collect() }
    }
}

/// The process `pid` and those above it, nearest first, each read when it is reached. Those that cannot be read are none.
pub fn lineage(pid: u32) -> impl Iterator<Item = Ancestor> {
    // Helm gives its post-renderer a pipe for stderr, so at a terminal there is no Helm to start `ps` for.
    let needs_ps = !Path::new("/proc/self").exists() && !std::io::stderr().is_terminal();
    let mut table = needs_ps.then(from_ps);
    let mut next = pid;
    let read = move || {
        let process = table.as_mut().map_or_else(|| from_proc(next), |table| table.remove(&next))?;
        next = process.parent;
        Some(process)
    };
    std::iter::from_fn(read).take(MAX_ANCESTORS)
}

fn from_proc(pid: u32) -> Option<Ancestor> {
    let read = |file| {
        // These files claim a size of 0. `take` keeps that from being asked, and each from being read in crumbs.
        let mut bytes = Vec::with_capacity(1024);
        File::open(format!("/proc/{pid}/{file}")).ok()?.take(u64::MAX).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    // The line reads `PID (NAME) STATE PARENT ...`, and the name may hold anything.
    let parent = read("stat")?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
    Some(Ancestor::new(pid, parent, read("cmdline")?.split_terminator('\0').map(str::to_owned)))
}

/// For macOS. `ps` joins the arguments with spaces, so one that holds a space comes back as several.
fn from_ps() -> HashMap<u32, Ancestor> {
    let mut ps = Command::new("ps");
    ps.args(["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="]);
    let table = process::capture(&mut ps, Duration::from_secs(10)).map(|output| output.stdout).unwrap_or_default();
    let row = |line: &str| {
        let mut words = line.split_whitespace();
        let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some((pid, Ancestor::new(pid, parent, words.map(str::to_owned))))
    };
    String::from_utf8_lossy(&table).lines().filter_map(row).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Write;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn ps_and_proc_agree() {
        let mut child =
            Command::new("cat").args(["-u", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        // The child's command line is empty until it runs.
        child.stdin.as_mut().unwrap().write_all(b"x").unwrap();
        child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
        let seen = [from_proc(child.id()), from_ps().remove(&child.id())];
        child.kill().unwrap();
        child.wait().unwrap();
        for process in seen.map(Option::unwrap) {
            assert_eq!(process.parent, std::process::id());
            assert_eq!((process.program.as_str(), process.args.join(" ").as_str()), ("cat", "-u -"));
        }
    }
}
