//! A repository in a temporary folder, and the manifests that most tests share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::cluster::isolated;
use crate::support::tools::Helm;
use crate::support::{BINARY, Ran, project, run};

/// Sticks on every upgrade under a waiter that reads its `Ready` condition.
pub const GATEWAY: &str = "apiVersion: gateway.cozystack.io/v1alpha1\nkind: TenantGateway\nmetadata: {name: edge}\n";
pub const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: plain, namespace: shop}\n";

/// A Kustomization in `flux-system`. `more` is further lines of its spec, with no indent.
pub fn kustomization(name: &str, path: &str, more: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  interval: 1h\n  prune: true\n  path: {path}\n  sourceRef: {{kind: GitRepository, name: flux-system}}\n{}",
        indented(more)
    )
}

/// A HelmRelease in `flux-system` of the chart at a path in the repository.
pub fn release(name: &str, chart: &str, more: &str) -> String {
    let source = "sourceRef: {kind: GitRepository, name: flux-system}";
    bare_release(name, &format!("chart:\n  spec:\n    chart: {chart}\n    {source}\n{more}"))
}

pub fn bare_release(name: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}, namespace: flux-system}}\n\
         spec:\n  interval: 1h\n{}",
        indented(spec)
    )
}

pub fn indented(lines: &str) -> String {
    lines.lines().map(|line| format!("  {line}\n")).collect()
}

pub struct Repository {
    folder: tempfile::TempDir,
}

impl Repository {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repository = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir_all(repository.path(".git")).unwrap();
        files.iter().for_each(|(path, text)| repository.write(path, text));
        repository
    }

    pub fn from_fixture(name: &str) -> Self {
        let repository = Self::new(&[]);
        let fixture = project("fixtures").join(name).join(".");
        assert!(Command::new("cp").arg("-R").arg(fixture).arg(repository.path("")).status().unwrap().success());
        repository
    }

    pub fn with_chart(self, folder: &str, template: &str) -> Self {
        let name = folder.rsplit('/').next().unwrap();
        self.write(&format!("{folder}/Chart.yaml"), &format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"));
        self.write(&format!("{folder}/templates/all.yaml"), template);
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join("checkout").join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Every file with its text.
    pub fn contents(&self) -> Vec<(PathBuf, String)> {
        fn list(folder: &Path) -> Vec<PathBuf> {
            let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            entries.flat_map(|path| if path.is_dir() { list(&path) } else { vec![path] }).collect()
        }
        let mut files = list(&self.path(""));
        files.sort();
        files
            .into_iter()
            .map(|file| (file.strip_prefix(self.path("")).unwrap().to_owned(), fs::read_to_string(&file).unwrap()))
            .collect()
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = isolated(program, self.folder.path());
        command
            .current_dir(self.path(""))
            .env("PATH", Helm::V4.path())
            .env("NO_COLOR", "1")
            .env_remove("GITHUB_ACTIONS");
        command.env("WAITLINT_CHART_CACHE", self.folder.path().join("chart-cache")).env("NO_PROXY", "127.0.0.1");
        command
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
        run(self.command("git").args(identity).args(args), "").expect_code(0).stdout.trim().to_owned()
    }

    pub fn commit(&self) {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message=work"]);
    }

    pub fn waitlint(&self, args: &[&str]) -> Ran {
        run(self.command(BINARY).args(args), "")
    }

    pub fn check_with(&self, args: &[&str]) -> Report {
        Report::of(&run(self.command(BINARY).args(["check", "--format=json"]).args(args), ""))
    }

    pub fn check(&self) -> Report {
        self.check_with(&["."])
    }

    /// Runs `--fix`, and gives the files that changed.
    pub fn fix(&self) -> Vec<String> {
        let before = self.contents();
        assert_ne!(self.waitlint(&["check", "--fix", "."]).code, 2);
        let changed = self.contents().into_iter().filter(|file| !before.contains(file));
        changed.map(|(path, _)| path.display().to_string()).collect()
    }
}

#[derive(Debug)]
pub struct Report {
    pub findings: Vec<Value>,
    pub unchecked: Vec<Value>,
}

impl Report {
    #[track_caller]
    pub fn of(ran: &Ran) -> Self {
        assert!(ran.code == 0 || ran.code == 1, "{ran:#?}");
        let list = |key: &str| ran.json()[key].as_array().unwrap().clone();
        Self { findings: list("findings"), unchecked: list("unchecked") }
    }

    /// Each finding as `severity rule name`.
    pub fn outline(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let line = |it: &Value| [&it["severity"], &it["rule"], &it["object"]["name"]].map(text).join(" ");
        let mut lines: Vec<String> = self.findings.iter().map(line).collect();
        lines.sort();
        lines
    }

    pub fn causes(&self) -> Vec<&str> {
        self.unchecked.iter().map(|it| it["cause"].as_str().unwrap()).collect()
    }

    /// The names of the TenantGateways that are reported, which shows what was followed and how.
    pub fn gateways(&self) -> Vec<String> {
        let of_gateways =
            self.findings.iter().filter(|it| it["object"]["kind"] == "TenantGateway" && it["severity"] != "note");
        // A name that shows an empty value is no valid one.
        let of_gateways = of_gateways.filter(|it| it["rule"] != "refused-object");
        let mut names: Vec<String> = of_gateways.map(|it| it["object"]["name"].as_str().unwrap().to_owned()).collect();
        names.sort();
        names
    }

    #[track_caller]
    pub fn assert_says(&self, words: &str) -> &Self {
        let all = serde_json::to_string_pretty(&[&self.findings, &self.unchecked]).unwrap();
        assert!(all.contains(words), "no `{words}` in {all}");
        self
    }

    /// Whether the report says that a deploy's own tool rejects it.
    pub fn is_refused(&self) -> bool {
        self.findings.iter().any(|finding| finding["rule"] == "refused-deploy")
    }

    #[track_caller]
    pub fn assert_refuses(&self, words: &str) {
        assert!(self.assert_says(words).is_refused(), "{self:#?}");
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert!(self.findings.is_empty() && self.unchecked.is_empty(), "{self:#?}");
    }
}
