//! The last lines that a failed container logged. They are read as soon as it is seen to fail, since a rollback or a
//! hook's delete policy may remove the pod at any moment.

use std::collections::BTreeMap;

use foldhash::HashMap;
use futures::FutureExt;
use futures::future::join_all;
use serde_json::Value;

use super::subject::{SubjectId, WaitSubject};
use super::{EventSender, WaitEvent, WatchTask};
use crate::cluster::Mask;
use crate::cluster::api::{Api, Detail};
use crate::cluster::error::cut_short;
use crate::cluster::resource::{ApiResource, encode};
use crate::manifest::{Fields, Object};

const MAX_LINES: usize = 20;
const MAX_BYTES: usize = 256 << 10;
/// More than anyone reads, when every workload of a large release crashes at once.
const MAX_LOGS: usize = 10;

/// One run of one container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogSource {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub restarts: u64,
    /// The run that failed is the one before the present run.
    pub previous: bool,
    pub secrets: PodSecrets,
}

/// The Secrets whose values a pod's log may hold. Containers can share files, so it is those of all its containers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodSecrets {
    /// By name, whether the pod needs the Secret in order to start.
    named: BTreeMap<String, bool>,
    /// It mounts secrets that the Secrets Store CSI driver fetches from outside the cluster.
    has_external: bool,
}

impl PodSecrets {
    pub fn of(spec: &Value) -> Self {
        let mut secrets = Self::default();
        for list in ["initContainers", "containers", "ephemeralContainers"] {
            for container in spec[list].items() {
                for variable in container["env"].items() {
                    secrets.add(&variable["valueFrom"]["secretKeyRef"], "name");
                }
                for source in container["envFrom"].items() {
                    secrets.add(&source["secretRef"], "name");
                }
            }
        }
        for volume in spec["volumes"].items() {
            secrets.add(&volume["secret"], "secretName");
            for source in volume["projected"]["sources"].items() {
                secrets.add(&source["secret"], "name");
            }
            secrets.has_external |= volume["csi"]["driver"].text().starts_with("secrets-store");
        }
        secrets
    }

    fn add(&mut self, reference: &Value, name_key: &str) {
        if let Some(name) = reference[name_key].as_str() {
            *self.named.entry(name.to_owned()).or_default() |= !reference["optional"].is_true();
        }
    }

    /// The error says why some of the values cannot be known.
    async fn fetch(&self, api: &Api, namespace: &str) -> Result<Vec<Object>, String> {
        if self.has_external {
            return Err("the pod mounts secrets from outside the cluster".to_owned());
        }
        let scope = ApiResource::built_in("", "Secret", "secrets", true).within(Some(namespace));
        let answers = join_all(self.named.keys().map(|name| api.get(&scope, name, Detail::Whole))).await;
        let mut secrets = Vec::new();
        for ((name, is_needed), answer) in self.named.iter().zip(answers) {
            match answer {
                Ok(Some(secret)) => secrets.push(Object::from_value(secret)),
                Ok(None) if !is_needed => {}
                Ok(None) => return Err(format!("the pod's Secret/{name} is gone")),
                Err(_) => return Err(format!("the pod's Secret/{name} cannot be read")),
            }
        }
        Ok(secrets)
    }
}

/// Its lines are masked and fit to print. Where they could not be masked, one line says so.
#[derive(Clone, Debug)]
pub struct Log {
    pub source: LogSource,
    pub lines: Vec<String>,
}

#[derive(Default)]
pub struct Logs {
    asked: HashMap<SubjectId, LogSource>,
    unanswered: usize,
    read: HashMap<SubjectId, Log>,
}

impl Logs {
    /// Asks for each log that explains a blocker and has not been asked for.
    pub fn ask<'a>(
        &mut self,
        api: &'a Api,
        subjects: &[WaitSubject],
        mask: &'a Mask,
        post: &EventSender,
    ) -> Vec<WatchTask<'a>> {
        let blockers = subjects.iter().enumerate().filter(|(_, subject)| subject.status.blocks());
        let wanted = blockers.filter_map(|(id, subject)| Some((id, subject.status.cause.as_ref()?.log.clone()?)));
        let mut tasks = Vec::new();
        for (id, source) in wanted.take(MAX_LOGS) {
            if self.asked.insert(id, source.clone()).as_ref() != Some(&source) {
                let post = post.clone();
                tasks.push(async move { post.send(WaitEvent::Log(id, read(api, source, mask).await)) }.boxed_local());
            }
        }
        self.unanswered += tasks.len();
        tasks
    }

    pub fn receive(&mut self, id: SubjectId, log: Option<Log>) {
        self.unanswered -= 1;
        self.read.extend(log.map(|log| (id, log)));
    }

    pub fn have_answered(&self) -> bool {
        self.unanswered == 0
    }

    pub fn of(&self, id: SubjectId) -> Option<&Log> {
        self.read.get(&id)
    }
}

/// `None` where the log is empty, is gone, or may not be read.
async fn read(api: &Api, source: LogSource, mask: &Mask) -> Option<Log> {
    let pods = ApiResource::built_in("", "Pod", "pods", true).within(Some(&source.namespace));
    let (pod, container, previous) = (encode(&source.pod), encode(&source.container), source.previous);
    let query = format!("container={container}&previous={previous}&tailLines={MAX_LINES}&limitBytes={MAX_BYTES}");
    let path = format!("{}/{pod}/log?{query}", pods.path());
    let (text, secrets) =
        futures::future::join(api.text(&path, &pods), source.secrets.fetch(api, &source.namespace)).await;
    let text = text.ok().filter(|text| !text.is_empty())?;
    let mask = match secrets {
        Ok(secrets) => mask.clone().and(&secrets),
        Err(why) => {
            let previous = if previous { " --previous" } else { "" };
            let command = format!("kubectl logs {pod} -c {container} -n {}{previous}", source.namespace);
            let line = cut_short(&format!("(not shown, as it could not be masked: {why}. `{command}` shows it.)"));
            return Some(Log { source, lines: vec![line] });
        }
    };
    // The limit may have cut a Secret's value in two, and the mask would not know its first half.
    let whole = if text.len() < MAX_BYTES { &text } else { text.rsplit_once('\n')?.0 };
    let lines: Vec<_> = whole.lines().map(|line| cut_short(&mask.apply(line).replace('\t', "    "))).collect();
    (!lines.is_empty()).then_some(Log { source, lines })
}
