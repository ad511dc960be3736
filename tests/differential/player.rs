//! Plays steps in a namespace of its own, and says what each left there.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::controllers::{Controllers, cluster, text};
use crate::steps::{Fault, Step};
use crate::support::cluster::eventually;
use crate::support::tools::Helm;
use crate::support::{BINARY, project};

const WAIT: &str = "--wait --wait-for-jobs --timeout=170s";
const KINDS: [(&str, &str); 4] = [
    ("api/v1", "configmaps"),
    ("apis/apps/v1", "deployments"),
    ("apis/autoscaling/v2", "horizontalpodautoscalers"),
    ("apis/batch/v1", "jobs"),
];

pub struct Player<'a> {
    controllers: &'a Controllers,
    helm: Helm,
    namespace: String,
    /// waitlint's options, or nothing for Helm alone.
    options: Option<&'a [&'a str]>,
    /// The step in which each UID first stood.
    born: HashMap<String, usize>,
    log: NamedTempFile,
}

impl<'a> Player<'a> {
    pub fn new(controllers: &'a Controllers, helm: Helm, stem: String, options: Option<&'a [&'a str]>) -> Self {
        let namespace = format!("{stem}-{helm:?}").to_lowercase();
        controllers.call("POST", "/api/v1/namespaces", json!({"metadata": {"name": namespace}}));
        Self { controllers, helm, namespace, options, born: HashMap::new(), log: NamedTempFile::new().unwrap() }
    }

    /// The state after the step, and all that has been printed.
    pub fn play(&mut self, number: usize, step: &Step) -> (Value, String) {
        self.controllers.jobs(&self.namespace, |jobs| jobs.version = number.to_string());
        let finish = |mut child: Child| child.wait().unwrap().code();
        let exits = match *step {
            Step::Rollback(revision) => vec![finish(self.start(&format!("rollback app {revision} {WAIT}")))],
            Step::Uninstall { keeps_history } => {
                vec![finish(self.start(&format!("uninstall app --wait --keep-history={keeps_history}")))]
            }
            Step::Deploy { fault, .. } => {
                let mut child = self.start(&deploy_line(number, step));
                let is_held = || self.controllers.jobs(&self.namespace, |jobs| !jobs.hanging.is_empty());
                let is_disturbed = matches!(fault, Fault::Interrupted | Fault::Killed | Fault::Overlapped)
                    && eventually("the hook", || {
                        is_held().then_some(true).or_else(|| child.try_wait().unwrap().map(|_| false))
                    });
                let mut rival = None;
                match fault {
                    _ if !is_disturbed => {}
                    Fault::Interrupted => kill_process_group(Pid::from_child(&child), Signal::INT).unwrap(),
                    Fault::Killed => kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap(),
                    _ => {
                        rival = finish(
                            self.start(&format!("upgrade --install app ./staged --set version=99 --atomic {WAIT}")),
                        );
                        self.controllers.release(&self.namespace, true);
                    }
                }
                vec![finish(child), rival]
            }
        };
        let state = self.state(number, exits);
        self.controllers.release(&self.namespace, false);
        (state, fs::read_to_string(self.log.path()).unwrap())
    }

    fn start(&self, line: &str) -> Child {
        let mut command = cluster().command(if self.options.is_some() { BINARY.into() } else { self.helm.binary() });
        command.args(self.options.into_iter().flat_map(|options| ["helm"].iter().chain(options)));
        command.args(line.split_whitespace()).args(["-n", &self.namespace]).env("HELM_BIN", self.helm.binary());
        // What a killed run leaves behind goes with the cluster.
        command.env("TMPDIR", cluster().folder()).current_dir(project("fixtures/helm-charts"));
        let log = File::options().append(true).open(self.log.path()).unwrap();
        command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap()
    }

    fn list(&self, (root, plural): (&str, &str)) -> Vec<Value> {
        let path = format!("/{root}/namespaces/{}/{plural}", self.namespace);
        self.controllers.call("GET", &path, Value::Null)["items"].as_array().cloned().unwrap_or_default()
    }

    fn state(&mut self, number: usize, exits: Vec<Option<i32>>) -> Value {
        let mut objects = BTreeMap::new();
        for kind in KINDS {
            for object in self.list(kind) {
                let (metadata, uid) = (&object["metadata"], text(&object["metadata"]["uid"]));
                let name = text(&metadata["name"]);
                if kind.1 == "jobs" {
                    let entry = format!("{name}@{}", text(&metadata["annotations"]["example.com/version"]));
                    let is_listed = || self.controllers.jobs(&self.namespace, |jobs| jobs.created.contains(&entry));
                    eventually("the Job controller", || is_listed().then_some(()));
                }
                let content = json!([metadata["labels"], metadata["annotations"], object["data"], object["spec"]]);
                let content = content.to_string().replace(uid, "UID").replace(&self.namespace, "NAMESPACE");
                let born = *self.born.entry(uid.to_owned()).or_insert(number);
                objects.insert(format!("{}/{name}", kind.1), json!({"born": born, "content": content}));
            }
        }
        let records = self.list(("api/v1", "secrets"));
        let revision = |record: &Value| ["version", "status"].map(|label| record["metadata"]["labels"][label].clone());
        let history: Vec<_> = records.iter().map(revision).collect();
        let mut hooks = self.controllers.jobs(&self.namespace, |jobs| jobs.created.clone());
        hooks.retain(|job| !job.starts_with("work"));
        json!({"exits": exits, "history": history, "hooks": hooks, "objects": objects})
    }
}

fn deploy_line(version: usize, step: &Step) -> String {
    let Step::Deploy { verb, fault, flag, hooks, extra, narrow } = *step else { unreachable!() };
    let [mut pre, mut post] = hooks.map(|has| if has { "pass" } else { "" });
    let (mut work, mut more) = ("pass", if narrow { "--kube-as-user=narrow" } else { "" });
    match fault {
        Fault::None => {}
        Fault::PreHookFails => pre = "fail",
        Fault::RolloutFails => work = "fail",
        Fault::RolloutTimesOut => (work, more) = ("hang", "--timeout=1s"),
        Fault::PostHookFails => post = "fail",
        Fault::Forbidden => more = "--kube-as-user=forbidden",
        Fault::Interrupted | Fault::Killed | Fault::Overlapped => *(if extra { &mut post } else { &mut pre }) = "hang",
    }
    let values = format!("version={version},work={work},pre={pre},post={post},extra={extra}");
    format!(
        "{verb} app ./staged --set {values} --disable-openapi-validation {WAIT} {more} {}",
        flag.unwrap_or_default()
    )
}
