//! What the test binaries share. Each uses a part of it.
#![allow(dead_code)]

pub mod cluster;
pub mod tools;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_waitlint");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the corpus of real manifests, for a test that is marked `#[ignore = "needs WAITLINT_CORPUS"]` and has
/// `corpus` in its name, by which `scripts/test` skips it.
pub fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("WAITLINT_CORPUS").expect("WAITLINT_CORPUS is not set")).join(path)
}

/// The real binary, cut off from the user's cluster.
pub fn waitlint(args: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(args).env("KUBECONFIG", "/dev/null").env("NO_COLOR", "1").env_remove("GITHUB_ACTIONS");
    command.env("WAITLINT_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:#?}"))
    }
}

/// Runs a command to its end with `input` on stdin.
pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let input = input.as_ref().to_vec();
    // A command may rightly exit without reading its input.
    let writer = std::thread::spawn(move || drop(stdin.write_all(&input)));
    let output = child.wait_with_output().unwrap();
    writer.join().unwrap();
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}
