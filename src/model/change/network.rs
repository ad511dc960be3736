//! Checks whether NetworkPolicies let a pod reach the Services and the API server that it waits for.

use serde_json::Value;

use super::namespace::{Constraint, NamespaceConstraints};
use super::{Obstacle, ObstacleFinder, ObstacleKind};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::needs::{Need, NeedCause};
use crate::model::release::pods::{Pods, script};
use crate::model::release::{Id, selector};

#[derive(Clone, Copy)]
enum Direction {
    Ingress,
    Egress,
}

/// One end of a connection.
#[derive(Clone, Copy)]
struct Peer<'e> {
    pods: Pods<'e>,
    name_of_namespace: Option<&'e str>,
    namespace: &'e NamespaceConstraints,
}

impl ObstacleFinder<'_, '_> {
    pub(super) fn blocked_connection(&self, id: Id, pods: Pods, needs: &[Need]) -> Option<Obstacle> {
        let (release, namespace) = (self.release, self.namespace_of(id));
        if pods.spec()["hostNetwork"].is_true() || release.unit.is_partial {
            return None;
        }
        let client = Peer { pods, name_of_namespace: release.namespace(id), namespace: &namespace };
        let to_service = |need: &Need| {
            let NeedCause::Connection { service } = need.cause else { return None };
            let mut barriers = need.providers.iter().map(|&backend| {
                let (pods, namespace) = (Pods::of(release.object(backend))?, self.namespace_of(backend));
                let server = Peer { pods, name_of_namespace: release.namespace(backend), namespace: &namespace };
                let ports = |rule: &Value| allows_port(rule, &release.object(service)["spec"]["ports"]);
                let target = release.object(service).to_string();
                let inbound = server
                    .blocking_policy(Direction::Ingress, |rule| ports(rule) && client.is_among(&rule["from"], server));
                let outbound = || {
                    client
                        .blocking_policy(Direction::Egress, |rule| ports(rule) && server.is_among(&rule["to"], client))
                };
                let names = || {
                    let policy = client.blocking_policy(Direction::Egress, allows_dns)?;
                    Some(blocked(policy, &need.field, "DNS").help("Add an egress rule for port 53, over UDP and TCP."))
                };
                inbound.or_else(outbound).map(|policy| blocked(policy, &need.field, &target)).or_else(names)
            });
            barriers.next()?.filter(|_| barriers.all(|blocking_policy| blocking_policy.is_some()))
        };
        let to_api = || {
            let (list, position, _) = pods.containers().find(|(_, _, it)| {
                pods.run_once() && (script(it).contains("kubectl ") || it["image"].text().contains("kubectl"))
            })?;
            let policy = client.blocking_policy(Direction::Egress, may_allow_api)?;
            Some(blocked(policy, &pods.path(field![list, position]), "the API server"))
        };
        let obstacle = needs.iter().find_map(to_service).or_else(to_api)?;
        // Policies of other kinds, which waitlint does not read, may allow the connection.
        (!release.sees_any(|lists| &lists.network_policies)).then_some(obstacle)
    }
}

fn blocked(policy: &Constraint, field: &FieldPath, target: &str) -> Obstacle {
    let cause = format!("it must reach {target}, and {} does not let it", policy.object);
    let obstacle = Obstacle::new(ObstacleKind::Connection, field.clone(), format!("connects to {target}"), cause)
        .only_if("network policies are enforced")
        .help("Give its pod the labels that the policy admits, or add a rule for it.");
    policy.imposes(obstacle, field!["spec"], "has no rule for it")
}

impl<'e> Peer<'e> {
    /// A policy that isolates the pod in this direction, unless some isolating policy has a rule that `allows` accepts.
    fn blocking_policy(self, direction: Direction, allows: impl Fn(&Value) -> bool) -> Option<&'e Constraint> {
        let (name, key) = match direction {
            Direction::Ingress => ("Ingress", "ingress"),
            Direction::Egress => ("Egress", "egress"),
        };
        let isolates = |policy: &&Constraint| {
            let spec = &policy.object["spec"];
            let applies = match spec["policyTypes"].items() {
                [] => key == "ingress" || !spec[key].items().is_empty(),
                types => types.iter().any(|it| it == name),
            };
            applies && self.matches(&spec["podSelector"])
        };
        let isolating = || self.namespace.network_policies.iter().filter(isolates);
        isolating().next().filter(|_| !isolating().flat_map(|policy| policy.object["spec"][key].items()).any(&allows))
    }

    fn matches(self, pod_selector: &Value) -> bool {
        selector::matches(pod_selector, |key| self.pods.label(key))
    }

    /// Whether this pod may match `peers`, the `from` or `to` list of a policy that selects `owner`.
    fn is_among(self, peers: &Value, owner: Peer) -> bool {
        let in_namespace = |wanted: &Value| match (&self.namespace.own, self.name_of_namespace) {
            _ if wanted.is_null() => {
                self.name_of_namespace.zip(owner.name_of_namespace).is_none_or(|(one, other)| one == other)
            }
            (Some(own), name) => selector::matches(wanted, |key| {
                if key == "kubernetes.io/metadata.name" { name } else { own.object.label(key) }
            }),
            (None, name) => name
                .zip(wanted["matchLabels"]["kubernetes.io/metadata.name"].as_str())
                .is_none_or(|(one, other)| one == other),
        };
        let is_listed = |peer: &Value| {
            peer["ipBlock"].is_object()
                || in_namespace(&peer["namespaceSelector"]) && self.matches(&peer["podSelector"])
        };
        peers.items().is_empty() || peers.items().iter().any(is_listed)
    }
}

/// Whether a rule may allow one of a Service's target ports.
fn allows_port(rule: &Value, service_ports: &Value) -> bool {
    let mut targets = service_ports.items().iter().map(|port| port.get("targetPort").unwrap_or(&port["port"]).as_u64());
    service_ports.items().is_empty() || targets.any(|target| target.is_none_or(|number| covers(rule, number)))
}

fn covers(rule: &Value, number: u64) -> bool {
    let takes = |port: &Value| {
        port["port"].as_u64().is_none_or(|first| (first..=port["endPort"].as_u64().unwrap_or(first)).contains(&number))
    };
    rule["ports"].items().is_empty() || rule["ports"].items().iter().any(takes)
}

fn leaves_namespace(rule: &Value, by: &[&str]) -> bool {
    rule["to"].items().is_empty() || rule["to"].items().iter().any(|peer| by.iter().any(|key| peer[key].is_object()))
}

fn allows_dns(rule: &Value) -> bool {
    (covers(rule, 53) || covers(rule, 5353)) && leaves_namespace(rule, &["ipBlock", "namespaceSelector"])
}

fn may_allow_api(rule: &Value) -> bool {
    let is_dns = |port: &Value| port["port"] == 53 || port["port"] == 5353;
    let only_dns = !rule["ports"].items().is_empty() && rule["ports"].items().iter().all(is_dns);
    !only_dns && leaves_namespace(rule, &["ipBlock", "namespaceSelector"])
}
