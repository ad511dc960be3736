//! Infers from a container's command line and environment which workloads and Services it waits for.
//!
//! Only init containers and pods that run once are read. A server that lacks its database usually starts all the same.

use std::borrow::Cow;

use serde_json::Value;

use super::{Need, NeedCause, NeedFinder};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::release::Id;
use crate::model::release::pods::{Pods, script};
use crate::model::release::references::{entry, keys};

/// kubectl's names for the kinds that scripts wait on, and those of the common `k8s-wait-for` image.
const WAITABLE: &[(&str, &str, &[&str])] = &[
    ("batch", "Job", &["job", "jobs", "job.batch", "jobs.batch", "job-wr", "job-we"]),
    ("apps", "Deployment", &["deployment", "deployments", "deploy", "deployment.apps", "deployments.apps"]),
    ("apps", "StatefulSet", &["statefulset", "statefulsets", "sts", "statefulset.apps"]),
    ("apps", "DaemonSet", &["daemonset", "daemonsets", "ds", "daemonset.apps"]),
];

/// Commands and flags whose next word is a host name.
const BEFORE_HOST: &[&str] = &["-h", "--host", "-z", "-zv", "-vz", "nslookup", "hosts", "dig", "ping"];

/// Suffixes of environment variables that hold an address to connect to.
const ADDRESS_VARIABLES: &[&str] =
    &["HOST", "HOSTNAME", "ADDR", "ADDRESS", "SERVER", "ENDPOINT", "URL", "URI", "DSN", "CONN", "CONNECTION", "STRING"];

impl NeedFinder<'_, '_> {
    pub(super) fn commands(&self, id: Id, pods: Pods) -> Vec<Need> {
        let namespace = self.release.namespace(id);
        let mut needs = Vec::new();
        for (list, position, container) in pods.containers() {
            let is_sidecar = container["restartPolicy"] == "Always";
            if is_sidecar || (list == "containers" && !pods.run_once()) {
                continue;
            }
            let script = script(container);
            let words = words(&script);
            let path = pods.path(field![list, position]);

            let waits = container["image"].text().contains("wait-for")
                || words.iter().any(|word| matches!(*word, "wait" | "until" | "while" | "status"));
            for (group, kind, name) in workloads(&words).filter(|_| waits) {
                let mut providers = self.release.find(group, kind, name, namespace);
                providers.retain(|&provider| provider != id);
                needs.push(Need::ready(path.clone(), "runs a command that waits for", providers));
            }

            // Init containers often copy the main environment, so count only the variables in the script.
            let variables = self.variables(container, &script, namespace);
            let used = variables.iter().filter(|(name, _)| list == "containers" || script.contains(name));
            let in_variables = used.filter_map(|(_, value)| keyword_host(value).or_else(|| host_of(value)));
            needs.extend(hosts(&words).chain(in_variables).flat_map(|host| self.service(id, &path, host)));
        }
        needs
    }

    /// The container's variables that hold an address, with those from the release's ConfigMaps and Secrets.
    fn variables<'v>(
        &'v self,
        container: &'v Value,
        script: &str,
        namespace: Option<&str>,
    ) -> Vec<(&'v str, Cow<'v, str>)> {
        let source = |item: &Value, keys: [&str; 2]| {
            let mut kinds = ["ConfigMap", "Secret"].into_iter().zip(keys);
            let id = kinds
                .find_map(|(kind, key)| self.release.find("", kind, item[key]["name"].as_str()?, namespace).pop())?;
            Some(self.release.object(id))
        };
        let named = container["env"]
            .items()
            .iter()
            .filter(|it| holds_address(it["name"].text()) || is_address_in(script, it))
            .filter_map(|variable| {
                let from = &variable["valueFrom"];
                let key = || from["configMapKeyRef"]["key"].as_str().or(from["secretKeyRef"]["key"].as_str());
                let referred = || entry(source(from, ["configMapKeyRef", "secretKeyRef"])?, key()?);
                Some((variable["name"].text(), variable["value"].as_str().map(Cow::from).or_else(referred)?))
            });
        let whole = container["envFrom"].items().iter().filter_map(|item| source(item, ["configMapRef", "secretRef"]));
        let mapped = whole.flat_map(|source| {
            keys(source).filter(|key| holds_address(key)).filter_map(|key| Some((key, entry(source, key)?)))
        });
        named.chain(mapped).collect()
    }

    /// The needs on the Service that `host` names, and on a ready workload behind it.
    fn service(&self, client: Id, path: &FieldPath, host: &str) -> Vec<Need> {
        let (name, namespace) = match host.split('.').collect::<Vec<&str>>()[..] {
            [name] => (name, self.release.namespace(client)),
            [name, namespace] | [name, namespace, "svc", ..] => {
                (name, Some(namespace).filter(|text| !text.starts_with('$')))
            }
            _ => return Vec::new(),
        };
        let services = self.release.find("", "Service", name, namespace);
        let backends: Vec<Id> = services.iter().flat_map(|&service| self.release.behind(service)).collect();
        // A workload does not depend on its own Service, which its replicas use to discover one another.
        if backends.contains(&client) {
            return Vec::new();
        }
        let verb = format!("connects to Service/{name}, which is served by");
        let needs = match services.first() {
            Some(&service) => vec![
                Need::ready(path.clone(), verb, backends).caused_by(NeedCause::Connection { service }),
                Need::applied(path.clone(), "connects to", services),
            ],
            None => vec![self.named(path.clone(), "connects to", "", "Service", name, namespace)],
        };
        needs.into_iter().map(|need| need.only_if("it cannot finish without that connection")).collect()
    }
}

pub(super) fn words(script: &str) -> Vec<&str> {
    script.split(|c: char| c.is_whitespace() || "\"';()`".contains(c)).filter(|word| !word.is_empty()).collect()
}

fn holds_address(variable: &str) -> bool {
    let variable = variable.to_ascii_uppercase();
    variable.starts_with("CONNECTIONSTRINGS") || ADDRESS_VARIABLES.iter().any(|ending| variable.ends_with(ending))
}

/// Whether the script uses a variable whose value is a URL, or a host and a port.
fn is_address_in(script: &str, variable: &Value) -> bool {
    let value = variable["value"].text();
    (value.contains("://") || has_port(value)) && script.contains(variable["name"].text())
}

fn has_port(address: &str) -> bool {
    address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}

fn is_host_keyword(key: &str) -> bool {
    ["host", "hostname", "server", "source", "addr", "address"].iter().any(|keyword| key.eq_ignore_ascii_case(keyword))
}

/// The host in a connection string of `key=value` pairs, as libpq and ADO.NET write them.
fn keyword_host(text: &str) -> Option<&str> {
    let mut pairs = text.split([' ', ';']).filter_map(|pair| pair.split_once('='));
    let (_, value) = pairs.find(|(key, _)| is_host_keyword(key))?;
    value.trim_matches('\'').trim_start_matches("tcp:").split([',', ':']).next()
}

/// Each `job/NAME` and `job NAME`, and likewise for the other kinds.
fn workloads<'w>(words: &[&'w str]) -> impl Iterator<Item = (&'static str, &'static str, &'w str)> {
    words.iter().enumerate().filter_map(|(index, word)| {
        let (spelling, name) = word.split_once('/').or_else(|| Some((word, words.get(index + 1)?)))?;
        let (group, kind, _) = WAITABLE.iter().find(|(_, _, spellings)| spellings.contains(&spelling))?;
        Some((*group, *kind, name))
    })
}

/// Each host name in a URL, before a port, or after a word from [`BEFORE_HOST`].
fn hosts<'w>(words: &[&'w str]) -> impl Iterator<Item = &'w str> {
    words.iter().enumerate().filter_map(|(index, word)| {
        let value = word.rsplit('=').next()?;
        let before_port = words.get(index + 1).is_some_and(|next| next.parse::<u16>().is_ok());
        let announced = index.checked_sub(1).is_some_and(|before| BEFORE_HOST.contains(&words[before]));
        let is_keyword = word.split_once('=').is_some_and(|(key, _)| is_host_keyword(key.trim_start_matches('-')));
        let is_address = is_keyword
            || value.contains("://")
            || has_port(value)
            || announced
            || (before_port && words.contains(&"nc"));
        host_of(value).filter(|_| is_address)
    })
}

fn host_of(address: &str) -> Option<&str> {
    let authority = address.rsplit("://").next()?.split('/').next()?;
    authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())
}
