//! What a container's command line and environment show it to wait for: another workload, or a Service.
//!
//! Only init containers and pods that run once are read. A server that lacks its database usually starts all the same.

use serde_json::Value;

use super::{Finder, Milestone, Need};
use crate::manifest::{Fields, field};
use crate::model::release::Id;
use crate::model::release::pods::Pods;

/// kubectl's names for the kinds that scripts wait on, and those of the common `k8s-wait-for` image.
const WAITABLE: &[(&str, &str, &[&str])] = &[
    ("batch", "Job", &["job", "jobs", "job.batch", "jobs.batch", "job-wr", "job-we"]),
    ("apps", "Deployment", &["deployment", "deployments", "deploy", "deployment.apps", "deployments.apps"]),
    ("apps", "StatefulSet", &["statefulset", "statefulsets", "sts", "statefulset.apps"]),
    ("apps", "DaemonSet", &["daemonset", "daemonsets", "ds", "daemonset.apps"]),
];

/// Words that a bare host name follows.
const BEFORE_HOST: &[&str] = &["-h", "--host", "-z", "-zv", "-vz", "nslookup", "hosts", "dig", "ping"];

/// Endings of the names of variables that hold an address to connect to.
const ADDRESS_VARIABLES: &[&str] = &["HOST", "HOSTNAME", "ADDR", "ADDRESS", "SERVER", "ENDPOINT", "URL", "URI", "DSN"];

impl Finder<'_, '_> {
    pub(super) fn commands(&self, id: Id, pods: Pods) -> Vec<Need> {
        let namespace = self.release.namespace(id);
        let mut needs = Vec::new();
        for (list, position, container) in pods.containers() {
            let is_sidecar = container["restartPolicy"] == "Always";
            if is_sidecar || (list == "containers" && !pods.run_once()) {
                continue;
            }
            let script = container["command"].texts().chain(container["args"].texts()).collect::<Vec<&str>>().join(" ");
            let words: Vec<&str> = script
                .split(|c: char| c.is_whitespace() || "\"';()`".contains(c))
                .filter(|word| !word.is_empty())
                .collect();
            let path = pods.path(field![list, position]);

            let waits = container["image"].text().contains("wait-for")
                || words.iter().any(|word| matches!(*word, "wait" | "until" | "while" | "status"));
            for (group, kind, name) in workloads(&words).filter(|_| waits) {
                let mut providers = self.release.find(group, kind, name, namespace);
                providers.retain(|&provider| provider != id);
                needs.push(Need::new(path.clone(), "runs a command that waits for", providers, Milestone::Ready));
            }

            // An init container often shares the environment of the main one, and uses little of it.
            let variables = self.variables(container, namespace);
            let used = variables.iter().filter(|(name, _)| list == "containers" || script.contains(name));
            for host in hosts(&words).chain(used.filter_map(|(_, value)| host_of(value))) {
                needs.extend(self.service(id, host).into_iter().map(|need| Need { field: path.clone(), ..need }));
            }
        }
        needs
    }

    /// The container's variables that hold an address, its ConfigMaps' included.
    fn variables<'v>(&'v self, container: &'v Value, namespace: Option<&str>) -> Vec<(&'v str, &'v str)> {
        let inline =
            container["env"].items().iter().map(|variable| (variable["name"].text(), variable["value"].text()));
        let maps = container["envFrom"].items().iter().filter_map(|source| source["configMapRef"]["name"].as_str());
        let mapped = maps
            .flat_map(|name| self.release.find("", "ConfigMap", name, namespace))
            .flat_map(|map| self.release.object(map)["data"].entries())
            .map(|(name, value)| (name.as_str(), value.text()));
        inline.chain(mapped).filter(|(name, _)| ADDRESS_VARIABLES.iter().any(|ending| name.ends_with(ending))).collect()
    }

    /// The Service that `host` names, and a pod behind it.
    fn service(&self, client: Id, host: &str) -> Vec<Need> {
        let (name, namespace) = match host.split('.').collect::<Vec<&str>>()[..] {
            [name] => (name, self.release.namespace(client)),
            [name, namespace] | [name, namespace, "svc", ..] => {
                (name, Some(namespace).filter(|text| !text.starts_with('$')))
            }
            _ => return Vec::new(),
        };
        let services = self.release.find("", "Service", name, namespace);
        let backends: Vec<Id> = services.iter().flat_map(|&service| self.release.behind(service)).collect();
        // Peers find one another through their own Service while they start.
        if backends.contains(&client) {
            return Vec::new();
        }
        [
            Need::new(field![], format!("connects to Service/{name}, which is served by"), backends, Milestone::Ready),
            Need::new(field![], "connects to", services, Milestone::Applied),
        ]
        .map(|need| need.only_if("it cannot finish without that connection"))
        .into()
    }
}

/// Each `job/NAME` and `job NAME`, and likewise for the other kinds.
fn workloads<'w>(words: &[&'w str]) -> impl Iterator<Item = (&'static str, &'static str, &'w str)> {
    words.iter().enumerate().filter_map(|(index, word)| {
        let (spelling, name) = word.split_once('/').or_else(|| Some((word, words.get(index + 1)?)))?;
        let (group, kind, _) = WAITABLE.iter().find(|(_, _, spellings)| spellings.contains(&spelling))?;
        Some((*group, *kind, name))
    })
}

/// Each host that stands in a URL, before a port, or after a word that takes one.
fn hosts<'w>(words: &[&'w str]) -> impl Iterator<Item = &'w str> {
    words.iter().enumerate().filter_map(|(index, word)| {
        let value = word.rsplit('=').next()?;
        let has_port = value.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        let before_port = words.get(index + 1).is_some_and(|next| next.parse::<u16>().is_ok());
        let announced = index.checked_sub(1).is_some_and(|before| BEFORE_HOST.contains(&words[before]));
        let is_address = value.contains("://") || has_port || announced || (before_port && words.contains(&"nc"));
        host_of(value).filter(|_| is_address)
    })
}

fn host_of(address: &str) -> Option<&str> {
    let authority = address.rsplit("://").next()?.split('/').next()?;
    authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())
}
