//! A namespace with one version of Helm set up as a user would, working in the folder of the test charts.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Once;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::cluster::{Cluster, Namespace, eventually};
use crate::support::tools::Helm;
use crate::support::{BINARY, Ran, project, run};

pub const GATEWAY: &str = "tenantgateway/tenant";
pub const CLAIM: &str = "persistentvolumeclaim/data";
const LONG_AGO: &str = "2020-01-01T00:00:00Z";

pub struct Site {
    pub namespace: Namespace<'static>,
    pub helm: Helm,
}

impl Site {
    pub fn new(helm: Helm) -> Self {
        static KINDS: Once = Once::new();
        let namespace = Cluster::shared().namespace("site");
        KINDS.call_once(|| namespace.apply(&fs::read_to_string(project("fixtures/helm-charts/cluster.yaml")).unwrap()));
        let site = Self { namespace, helm };
        if helm == Helm::V4 {
            site.sh("$WAITLINT plugin install").expect_code(0);
        }
        site
    }

    /// A shell command, in which `$WAITLINT` is the binary and `$RENDERER` what this Helm takes to run it.
    pub fn command(&self, script: &str) -> Command {
        let mut command = self.namespace.with_helm(self.helm, "bash");
        // An empty IFS keeps a path with spaces whole without quotes.
        command.args(["-c", &format!("IFS=; {script}")]).current_dir(project("fixtures/helm-charts"));
        command.env("RENDERER", if self.helm == Helm::V3 { BINARY } else { "waitlint" });
        command.env("WAITLINT", BINARY).env("DIR", &self.namespace.folder);
        command.env("NS", &self.namespace.name);
        command
    }

    pub fn sh(&self, script: &str) -> Ran {
        run(&mut self.command(script), "")
    }

    /// Starts a command in a process group of its own, as a shell at a terminal would.
    pub fn start(&self, script: &str) -> Running {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new_in(&self.namespace.folder).unwrap());
        let append = |file: &NamedTempFile| File::options().append(true).open(file).unwrap();
        let mut command = self.command(&format!("exec {script}"));
        command.process_group(0).stdin(Stdio::null()).stdout(append(&stdout)).stderr(append(&stderr));
        Running { child: command.spawn().unwrap(), stdout, stderr }
    }

    /// The status of each revision of a release, oldest first.
    pub fn history(&self, release: &str) -> Vec<String> {
        let (selector, output) = (format!("--selector=name={release}"), "--output=jsonpath={..labels.status}");
        let listed = self.namespace.kubectl(&["get", "secrets", &selector, output]).expect_code(0);
        listed.stdout.split_whitespace().map(str::to_owned).collect()
    }

    #[track_caller]
    pub fn live(&self, object: &str) -> Value {
        self.namespace.get(object).unwrap_or_else(|| panic!("{object} is gone"))
    }

    pub fn wait_for_generation(&self, object: &str, generation: u64) {
        eventually(object, || self.namespace.get(object).filter(|live| live["metadata"]["generation"] == generation));
    }

    /// Plays the TenantGateway's controller, whose certificates never arrive.
    pub fn hold_gateway(&self, generation: u64) {
        self.wait_for_generation(GATEWAY, generation);
        self.namespace.set_condition(GATEWAY, "Ready", "False", "ListenersNotReady");
    }

    pub fn roll_out_web(&self, generation: u64) {
        self.wait_for_generation("deployment/web", generation);
        self.namespace.roll_out("web");
    }

    pub fn break_web(&self, generation: u64) {
        self.wait_for_generation("deployment/web", generation);
        let stalled = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
        let status = json!({"observedGeneration": generation, "updatedReplicas": 0, "conditions": [stalled]});
        self.namespace.set_status("deployment/web", status);
    }

    /// Plays a Job that succeeds, once it exists.
    pub fn complete(&self, job: &str) {
        self.end(job, ["SuccessCriteriaMet", "Complete"], json!({"completionTime": LONG_AGO, "succeeded": 1}));
    }

    pub fn fail(&self, job: &str) {
        self.end(job, ["FailureTarget", "Failed"], json!({"failed": 1}));
    }

    fn end(&self, job: &str, conditions: [&str; 2], mut status: Value) {
        self.namespace.wait_for(job);
        status["startTime"] = LONG_AGO.into();
        status["conditions"] = conditions.map(|condition| json!({"type": condition, "status": "True"})).into();
        self.namespace.set_status(job, status);
    }

    /// The flag that adds these manifests to the chart `shop`.
    pub fn more(&self, manifests: &str) -> &'static str {
        fs::write(self.namespace.folder.join("more.yaml"), manifests).unwrap();
        "--set-file more=$DIR/more.yaml"
    }

    pub fn web_image(&self) -> String {
        let web = self.live("deployment/web");
        web["spec"]["template"]["spec"]["containers"][0]["image"].as_str().unwrap().rsplit('/').next().unwrap().into()
    }

    /// Sets up a shell script as a post-renderer, and gives what this Helm takes to run it.
    pub fn renderer(&self, name: &str, script: &str) -> String {
        let folder = self.namespace.folder.join("helm-V4/plugins").join(name);
        fs::create_dir_all(&folder).unwrap();
        write_script(&folder.join("run"), script);
        if self.helm == Helm::V3 {
            return shell_words::quote(folder.join("run").to_str().unwrap()).into_owned();
        }
        let manifest = json!({
            "apiVersion": "v1", "type": "postrenderer/v1", "name": name, "version": "1.0.0", "runtime": "subprocess",
            "runtimeConfig": {"platformCommand": [{"os": "plan9", "command": "false"}, {"command": "${HELM_PLUGIN_DIR}/run"}]},
        });
        fs::write(folder.join("plugin.yaml"), manifest.to_string()).unwrap();
        name.to_owned()
    }
}

/// Written by a child process: a file that this one holds open for writing while another test forks cannot be run.
pub fn write_script(path: &Path, script: &str) {
    run(Command::new("tee").arg(path), format!("#!/bin/sh\n{script}\n")).expect_code(0);
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn wait_to_say(&mut self, text: &str) {
        eventually(text, || {
            let running = self.is_running();
            let said = fs::read_to_string(&self.stderr).unwrap();
            assert!(running || said.contains(text), "it ended without saying {text:?}:\n{said}");
            said.contains(text).then_some(())
        });
    }

    /// Ctrl-C.
    pub fn interrupt(&self) {
        kill_process_group(Pid::from_child(&self.child), Signal::INT).unwrap();
    }

    pub fn terminate(&self) {
        rustix::process::kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    pub fn finish(mut self) -> Ran {
        let code = eventually("the command to end", || self.child.try_wait().unwrap()).code().unwrap_or(-1);
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|file| fs::read_to_string(file).unwrap());
        Ran { code, stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.is_running() {
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
    }
}

pub trait Said: Sized {
    /// Asserts that stderr has `text`.
    fn says(self, text: &str) -> Self;
    fn never_says(self, text: &str) -> Self;
}

impl Said for Ran {
    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    fn never_says(self, text: &str) -> Self {
        assert!(!self.stderr.contains(text), "{text:?} in:\n{}", self.stderr);
        self
    }
}

pub fn annotation<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    object["metadata"]["annotations"][key].as_str()
}
