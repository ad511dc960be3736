//! Pipes, disks, links and child processes that misbehave.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use crate::services;
use crate::support::cluster::eventually;
use crate::support::{BINARY, run, waitlint};

const PRINTING: [&[&str]; 6] = [
    &["render"],
    &["check", "--waiter=argocd", "--policy=Service=skip", "-"],
    &["check", "--format=sarif", "-"],
    &["status", "-"],
    &["plan", "-"],
    &["explain", "Service"],
];

fn folder_with_services() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("services.yaml"), services()).unwrap();
    folder
}

/// The exit status and stderr of a command whose stdout is `out`.
fn print_to(args: &[&str], out: impl Into<Stdio>) -> (Option<i32>, String) {
    let input = File::open(folder_with_services().path().join("services.yaml")).unwrap();
    let output = waitlint(args).stdin(input).stdout(out).output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for args in PRINTING {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let (code, stderr) = print_to(args, writer);
        assert!(matches!(code, Some(0..=2)) && !stderr.contains("panicked"), "{args:?}: {code:?} {stderr}");
        assert!(!stderr.contains("Broken pipe"), "{args:?}: {stderr}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs /dev/full")]
fn a_full_disk_is_an_error_that_says_so() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    for args in PRINTING {
        let (code, stderr) = print_to(args, full.try_clone().unwrap());
        assert!(code == Some(2) && stderr.contains("No space left"), "{args:?}: {code:?} {stderr}");
    }
}

#[test]
fn a_fix_that_does_not_fit_leaves_the_file_as_it_was() {
    let folder = folder_with_services();
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 16; exec \"$0\" \"$@\"", BINARY]).current_dir(&folder);
    let ran = run(limited.args(["check", "--fix", "--waiter=argocd", "--policy=Service=skip", "."]), "").expect_code(2);
    assert!(ran.stderr.contains("cannot write"), "{}", ran.stderr);
    assert!(fs::read_to_string(folder.path().join("services.yaml")).unwrap() == services());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn links_that_loop_are_not_followed_for_ever() {
    let folder = folder_with_services();
    let check = |path| run(waitlint(&["check", "--waiter=helm3", "--format=json", path]).current_dir(&folder), "");
    let findings = check(".").json()["findings"].clone();
    for (link, target) in [("again", "."), ("a.yaml", "b.yaml"), ("b.yaml", "a.yaml")] {
        symlink(target, folder.path().join(link)).unwrap();
    }
    assert_eq!(check(".").json()["findings"], findings);
    let ran = check("a.yaml").expect_code(2);
    assert!((ran.stdout + &ran.stderr).contains("a.yaml"));
}

/// A chart, and a `helm` that hangs with a child of its own. Both hold the pipe `alive` open for as long as they live.
fn hanging_helm(folder: &Path) -> Command {
    fs::create_dir_all(folder.join("chart/templates")).unwrap();
    fs::write(folder.join("chart/Chart.yaml"), "apiVersion: v2\nname: a\nversion: 1.0.0\n").unwrap();
    let script =
        format!("#!/bin/sh\n[ \"$1\" = template ] || exit 1\nexec 3>'{}/alive'\nsleep 300 &\nwait\n", folder.display());
    fs::write(folder.join("helm"), script).unwrap();
    fs::set_permissions(folder.join("helm"), Permissions::from_mode(0o755)).unwrap();
    assert!(Command::new("mkfifo").arg(folder.join("alive")).status().unwrap().success());
    let mut check = waitlint(&["check", "chart"]);
    check.current_dir(folder).env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    check.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    check
}

#[track_caller]
fn assert_all_ended(mut alive: File) {
    let (done, ended) = std::sync::mpsc::channel();
    std::thread::spawn(move || done.send(alive.read(&mut [0]).unwrap()));
    assert_eq!(ended.recv_timeout(std::time::Duration::from_secs(60)), Ok(0), "a child was left running");
}

#[test]
fn a_helm_that_hangs_is_killed_with_its_children() {
    let folder = tempfile::tempdir().unwrap();
    let check = hanging_helm(folder.path()).args(["--render-timeout=3s", "--format=json"]).spawn().unwrap();
    let alive = File::open(folder.path().join("alive")).unwrap();
    let output = check.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("did not finish in 3s"), "{output:?}");
    assert_all_ended(alive);
}

#[test]
fn an_interrupt_leaves_no_child_behind() {
    for signal in [Signal::TERM, Signal::KILL] {
        let folder = tempfile::tempdir().unwrap();
        let mut check = hanging_helm(folder.path()).process_group(0).spawn().unwrap();
        let alive = File::open(folder.path().join("alive")).unwrap();
        kill_process_group(Pid::from_child(&check), signal).unwrap();
        // A shell has its background jobs ignore SIGINT, and then this test's own child does too.
        kill_process_group(Pid::from_child(&check), Signal::TERM).ok();
        check.wait().unwrap();
        assert_all_ended(alive);
    }
}

#[test]
fn no_signal_leaves_a_copy_of_a_values_file() {
    for signal in [Signal::TERM, Signal::KILL] {
        let (folder, temporary) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let path = |name: &str| folder.path().join(name);
        fs::create_dir_all(path("web/templates")).unwrap();
        fs::write(path("web/Chart.yaml"), "apiVersion: v2\nname: web\nversion: 1.0.0\n").unwrap();
        fs::write(path("web/templates/a.yaml"), services()).unwrap();
        fs::write(path("private.txt"), "password: hunter2\n").unwrap();
        // Written by a child: a file that this process holds open while another test forks cannot be run.
        let helm = "#!/bin/sh\n[ \"$1\" = template ] || exit 1\ntouch started\nexec sleep 600\n";
        run(Command::new("sh").args(["-c", "cat >helm && chmod +x helm"]).current_dir(&folder), helm).expect_code(0);

        let mut command = waitlint(&["check", "--waiter=helm4", "--values=private.txt", "web"]);
        command.current_dir(&folder).env("TMPDIR", temporary.path()).env("HELM_BIN", path("helm"));
        let mut child = command.process_group(0).stdin(Stdio::null()).spawn().unwrap();
        eventually("Helm to start", || path("started").exists().then_some(()));
        let is_empty = || fs::read_dir(&temporary).unwrap().next().is_none();
        assert!(!is_empty());
        kill_process_group(Pid::from_child(&child), signal).unwrap();
        eventually("the copy to go", || is_empty().then_some(()));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
}
