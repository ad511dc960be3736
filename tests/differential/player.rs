//! Plays steps in a namespace of its own, with Helm alone or with `waitlint helm`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::chart::Chart;
use crate::site::{Site, text};
use crate::state::StateReader;
use crate::steps::{DeployStep, Fault, HandEdit, Sequence, Step};
use crate::support::BINARY;
use crate::support::cluster::eventually;
use crate::support::tools::Helm;

const WAIT: &str = "--wait --wait-for-jobs";
const TIMEOUT: &str = "--timeout=170s";

pub struct Player<'a> {
    site: &'a Site,
    helm: Helm,
    /// The release has the same name.
    namespace: String,
    pub reader: StateReader<'a>,
}

pub struct Played {
    /// The exit status, and that of an overlapping deploy.
    pub exits: Vec<Option<i32>>,
    pub stderr: String,
}

impl<'a> Player<'a> {
    pub fn new(site: &'a Site, helm: Helm, chart: &'a Chart, namespace: String, sequence: &Sequence) -> Self {
        site.call("POST", "/api/v1/namespaces", json!({"metadata": {"name": namespace}}));
        let has_stated_policy = sequence.options.iter().any(|option| option.ends_with("=observed"));
        let reader = StateReader { site, chart, namespace: namespace.clone(), has_stated_policy, born: HashMap::new() };
        let player = Self { site, helm, namespace, reader };
        if sequence.has_tight_quota {
            player.impose_quota("tight", json!({"requests.cpu": "20m"}));
        }
        player
    }

    fn path(&self, root: &str, rest: &str) -> String {
        format!("/{root}/namespaces/{}/{rest}", self.namespace)
    }

    fn impose_quota(&self, name: &str, hard: Value) {
        let quotas = self.path("api/v1", "resourcequotas");
        self.site.call("POST", &quotas, json!({"metadata": {"name": name}, "spec": {"hard": hard}}));
        let quota = format!("{quotas}/{name}");
        eventually("the quota", || {
            self.site.call("GET", &quota, Value::Null)["status"]["used"].is_object().then_some(())
        });
    }

    /// Does what comes before the step's command.
    pub fn prepare(&self, step: &Step) {
        // A rollback may return to a revision whose pod crashed.
        if !matches!(step, Step::Deploy(deploy) if deploy.flag != "--atomic") {
            self.site.heal_crashing(&self.namespace);
        }
        let Step::Deploy(deploy) = step else { return };
        if deploy.fault == Fault::QuotaIsFull {
            self.impose_quota("full", json!({"pods": "0"}));
        }
        if deploy.fault == Fault::PreHookNeedsSecret {
            let old_hook = self.path("apis/batch/v1", "jobs/pre?propagationPolicy=Background");
            self.site.try_call("DELETE", &old_hook, Value::Null);
        }
        if let Some(edit) = deploy.edit {
            self.edit_by_hand(edit);
        }
    }

    fn edit_by_hand(&self, edit: HandEdit) {
        let candidates: &[(&str, &str)] = match edit {
            HandEdit::DeleteSecret | HandEdit::AddKey => &[("api/v1", "secrets")],
            _ => &[("apis/apps/v1", "deployments"), ("apis/apps/v1", "statefulsets")],
        };
        let first = candidates.iter().find_map(|(root, plural)| {
            let object =
                self.reader.list(root, plural).into_iter().find(|object| object["type"] != "helm.sh/release.v1")?;
            Some((self.path(root, &format!("{plural}/{}", text(&object["metadata"]["name"]))), object))
        });
        let Some((path, object)) = first else { return };
        let patch = match edit {
            HandEdit::DeleteWorkload | HandEdit::DeleteSecret => {
                self.site.call("DELETE", &path, Value::Null);
                return;
            }
            HandEdit::SetImage => {
                let container =
                    json!({"name": object["spec"]["template"]["spec"]["containers"][0]["name"], "image": "patched"});
                json!({"spec": {"template": {"spec": {"containers": [container]}}}})
            }
            HandEdit::ScaleToZero => json!({"spec": {"replicas": 0}}),
            HandEdit::AddKey => json!({"stringData": {"added": "by hand"}}),
        };
        self.site.call("PATCH", &format!("{path}?fieldManager=kubectl-edit"), patch);
    }

    /// Undoes what only the step needed.
    pub fn tidy(&self) {
        self.site.activity(&self.namespace, |activity| activity.version.clear());
        self.site.end_hanging(&self.namespace, "Failed");
        self.site.try_call("DELETE", &self.path("api/v1", "resourcequotas/full"), Value::Null);
    }

    /// With `options` it runs `waitlint helm`, and without them Helm alone.
    pub fn play(&self, number: usize, step: &Step, options: Option<&[&str]>) -> Played {
        self.site.activity(&self.namespace, |activity| activity.version = number.to_string());
        let (release, log) = (&self.namespace, NamedTempFile::new().unwrap());
        let start = |line: &str| self.start(line, options, &log);
        let exits = match step {
            Step::Rollback(revision) => vec![finish(start(&format!("rollback {release} {revision} {WAIT} {TIMEOUT}")))],
            Step::Uninstall { keeps_history } => {
                vec![finish(start(&format!("uninstall {release} --wait --keep-history={keeps_history}")))]
            }
            Step::Deploy(deploy) => {
                let mut child = start(&self.deploy_line(number, deploy));
                let is_held = || self.site.activity(release, |activity| !activity.hanging.is_empty());
                let is_disturbed = matches!(deploy.fault, Fault::Interrupted | Fault::Killed | Fault::Overlapped)
                    && eventually("the hook", || {
                        is_held().then_some(true).or_else(|| child.try_wait().unwrap().map(|_| false))
                    });
                let mut rival = None;
                match deploy.fault {
                    _ if !is_disturbed => {}
                    Fault::Interrupted => kill_process_group(Pid::from_child(&child), Signal::INT).unwrap(),
                    Fault::Killed => kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap(),
                    _ => {
                        rival = finish(start(&format!(
                            "upgrade --install {release} . --set version=99 --atomic {TIMEOUT}"
                        )));
                        self.site.end_hanging(release, "Succeeded");
                    }
                }
                vec![finish(child), rival]
            }
        };
        Played { exits, stderr: fs::read_to_string(log.path()).unwrap() }
    }

    fn start(&self, line: &str, options: Option<&[&str]>, log: &NamedTempFile) -> Child {
        let cluster = &self.site.cluster;
        let mut command = cluster.command(if options.is_some() { BINARY.into() } else { self.helm.binary() });
        command.args(options.into_iter().flat_map(|options| ["helm"].iter().chain(options)));
        command.args(line.split_whitespace()).args(["-n", &self.namespace]).env("HELM_BIN", self.helm.binary());
        // What a killed run leaves behind goes with the cluster.
        command.env("TMPDIR", cluster.folder()).current_dir(&self.reader.chart.folder);
        let log = File::options().append(true).open(log.path()).unwrap();
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap()
    }

    fn deploy_line(&self, version: usize, deploy: &DeployStep) -> String {
        let DeployStep { verb, fault, flag, hooks, extra, narrow, waits, .. } = *deploy;
        let [mut pre, mut post] = hooks.map(|has| if has { "pass" } else { "" });
        let (mut web, mut work, mut selector, mut label) = ("pass", "pass", "web", "web");
        let mut user = if narrow { "--kube-as-user=narrow" } else { "" };
        match fault {
            Fault::None | Fault::QuotaIsFull => {}
            Fault::PreHookFails => pre = "fail",
            Fault::PreHookNeedsSecret => pre = "needs-secret",
            Fault::JobFails => work = "fail",
            Fault::NewPodCrashes => web = "crash",
            Fault::PostHookFails => post = "fail",
            Fault::SelectorChanges => (selector, label) = ("other", "other"),
            Fault::InvalidObject => selector = "wbe",
            Fault::Forbidden => user = "--kube-as-user=forbidden",
            Fault::Interrupted | Fault::Killed | Fault::Overlapped => {
                *(if extra { &mut post } else { &mut pre }) = "hang"
            }
        }
        let has_secret = || self.site.try_call("GET", &self.path("api/v1", "secrets/login"), Value::Null).is_some();
        let hangs = fault.hangs() && !(fault == Fault::PreHookNeedsSecret && has_secret());
        // The short timeout also bounds each hook's deletion and wait, which a busy machine would then cut short.
        let timeout = match fault {
            _ if !hangs => TIMEOUT,
            Fault::PreHookNeedsSecret => "--timeout=3s",
            _ => "--timeout=3s --no-hooks",
        };
        let wait = if waits { WAIT } else { "" };
        let flag = if flag == "--force-conflicts" && self.helm == Helm::V3 { "" } else { flag };
        let mut line =
            format!("{verb} {} . --disable-openapi-validation {wait} {timeout} {user} {flag}", self.namespace);
        if self.reader.chart.is_staged {
            // Helm 3 itself waits for an address.
            let load_balancer = self.helm == Helm::V4;
            line += &format!(" --set version={version},web={web},work={work},pre={pre},post={post},extra={extra}");
            line += &format!(",selector={selector},label={label},loadBalancer={load_balancer}");
        }
        line
    }
}

fn finish(mut child: Child) -> Option<i32> {
    child.wait().unwrap().code()
}
