//! Checks that a pod can be scheduled. Every capacity is an upper bound, since the other pods on a node are unknown.

use foldhash::HashSet;
use serde_json::json;

use super::namespace::NamespaceConstraints;
use super::nodes::{HOSTNAME, REQUIRED, named_nodes, untolerated_taint};
use super::resources::{self, Bound, shown};
use super::{Obstacle, ObstacleFinder, ObstacleKind, is_unresolved};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::facts::{NodeGroup, PER_NODE, Taint};
use crate::model::release::pods::Pods;
use crate::model::release::references::POD_CLASSES;
use crate::model::release::{Id, selector};

/// Why two pods cannot share a node, or a zone.
pub(super) struct Exclusion<'v> {
    pub field: FieldPath,
    /// The topology key. Each of its values can hold one pod.
    pub topology: &'v str,
    /// The reason, as a phrase to follow "each pod".
    pub how: String,
}

/// The most pods of one template that can run at once.
pub(super) struct PodCapacity {
    pub pods: u64,
    pub field: FieldPath,
    /// The limiting factor, as a clause.
    pub why: String,
    pub condition: Option<&'static str>,
}

impl ObstacleFinder<'_, '_> {
    pub(super) fn placement(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let object = self.release.object(id);
        // A DaemonSet that matches no node is ready at once.
        if object.kind() == "DaemonSet"
            || pods.spec()["schedulerName"].as_str().is_some_and(|it| it != "default-scheduler")
        {
            return None;
        }
        if let Some(obstacle) = self.no_node(id, pods) {
            return Some(obstacle.perhaps_if(self.unless_nodes_change()).perhaps_if(self.unless_mutated()));
        }
        let wanted = pods.replicas();
        let room = self.room(id, pods, pods, false).filter(|room| room.pods < wanted && !pods.run_once())?;
        let cause = format!("it wants {wanted} pods and there is room for {}, since {}", room.pods, room.why);
        let spares_minimum =
            super::rollout::max_unavailable(object).is_some_and(|spare| room.pods.saturating_add(spare) >= wanted);
        let obstacle = Obstacle::new(ObstacleKind::Placement, room.field, "no room for them all", cause);
        let obstacle = Obstacle { spares_minimum, ..obstacle }.perhaps_if(room.condition);
        Some(obstacle.help("Lower `replicas`, add nodes, or let the pods share one."))
    }

    /// The condition on a DaemonSet's needs if it may match no node, since it would then be ready at once.
    pub fn daemon_set_condition(&self, id: Id) -> Option<&'static str> {
        let pods = Some(self.release.object(id)).filter(|object| object.kind() == "DaemonSet").and_then(Pods::of)?;
        (!self.nodes.runs_daemons(pods.spec())).then_some("any node takes its pods")
    }

    /// The condition on an obstacle that rests on the nodes as they are, if something may add or change one.
    fn unless_nodes_change(&self) -> Option<&'static str> {
        if self.release.settings.facts.file().autoscaled {
            return Some("no autoscaler adds a node that suits it");
        }
        let may_label = !self.providers.access.writers("", "nodes").is_empty();
        may_label.then_some("the release's own pods do not change a node to suit it")
    }

    /// Filters the nodes as the scheduler does, and names the filter that leaves none.
    fn no_node(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let (nodes, spec) = (&self.nodes, pods.spec());
        if !nodes.are_known() || !spec["nodeName"].text().is_empty() {
            return None;
        }
        let obstacle = |field, label: &str, cause: String, help: &str| {
            Some(Obstacle::new(ObstacleKind::Placement, pods.path(field), label, cause).help(help))
        };
        let Some(selected) = nodes.selected(spec).next() else {
            let key = ["nodeSelector", "affinity", "topologySpreadConstraints"]
                .into_iter()
                .find(|key| spec[key].entries().next().is_some());
            let key = key.unwrap_or("topologySpreadConstraints");
            let is_known =
                |label: &&String| nodes.selected(&json!({"nodeSelector": {*label: spec[key][label]}})).next().is_some();
            let unknown = spec[key].entries().map(|(label, _)| label).find(|it| key == "nodeSelector" && !is_known(it));
            let cause = match unknown {
                Some(label) => format!("no node has the label `{label}: {}`", spec[key][label].text()),
                None => format!("no node has the labels that its `{key}` asks for"),
            };
            return obstacle(field![key], "matches no node", cause, "Correct the labels, or add such a node.");
        };
        if nodes.usable(spec).next().is_none() {
            let Taint { key, value, effect } = untolerated_taint(spec, selected)?;
            let cause = format!(
                "each node that it could use has a taint that it does not tolerate, such as `{key}={value}:{effect}`"
            );
            let help = "Give it the `tolerations` that the other pods of this cluster have.";
            return obstacle(field!["tolerations"], "tolerates too little", cause, help);
        }
        let namespace = self.namespace_of(id);
        let lacking = |node: &NodeGroup| Some(fitting(&namespace, pods, node).filter(|(fit, _)| *fit == 0)?.1);
        let is_too_small = |node: &NodeGroup| lacking(node).is_some();
        let mut usable = nodes.usable(spec);
        let resource = lacking(usable.next()?)?;
        // Many groups have few sizes, and a pod that is too large is mostly too large for them all.
        let is_one_of_many = usable.next().is_some();
        if is_one_of_many && !nodes.sizes().all(is_too_small) && !nodes.usable(spec).all(is_too_small) {
            return None;
        }
        let wanted = shown(resource, namespace.demand(pods, Bound::Request, resource));
        let cause = format!(
            "its pod asks for {wanted} of `{resource}`, and no node that it could use has all that it asks for"
        );
        obstacle(field!["containers"], "too large", cause, "Ask for less, or add a larger node.")
    }

    /// How many of `pods` fit, given their conflicts with the `old` pods. `None` if no limit is known.
    ///
    /// Once there is room for more than the pods' `replicas`, the rest of the nodes are not counted.
    pub(super) fn room(&self, id: Id, pods: Pods, old: Pods, is_rollout: bool) -> Option<PodCapacity> {
        let enough = usize::try_from(pods.replicas()).unwrap_or(usize::MAX).saturating_add(1);
        let room_among = |groups: usize| {
            let usable: Vec<&NodeGroup> = self.nodes.usable(pods.spec()).take(groups).collect();
            self.room_among(&usable, id, pods, old, is_rollout)
        };
        let room = room_among(enough)?;
        if room.pods > pods.replicas() { Some(room) } else { room_among(usize::MAX) }
    }

    fn room_among(
        &self,
        usable: &[&NodeGroup],
        id: Id,
        pods: Pods,
        old: Pods,
        is_rollout: bool,
    ) -> Option<PodCapacity> {
        let exclusions = exclusions(pods, old, is_rollout);
        let by_name = exclusions.first().zip(named_nodes(pods.spec())).map(|(exclusion, named)| PodCapacity {
            pods: named,
            field: exclusion.field.clone(),
            why: format!(
                "each pod {}, and it is pinned to {}",
                exclusion.how,
                crate::base::text::count(named as usize, "node")
            ),
            condition: None,
        });
        if usable.is_empty() {
            return by_name;
        }
        let condition = self.unless_nodes_change();
        let by_topology = exclusions.iter().filter_map(|exclusion| {
            let pods = domains(usable, exclusion.topology)?;
            let why = format!("each pod {}, and the cluster has {pods} that it can use", exclusion.how);
            Some(PodCapacity { pods, field: exclusion.field.clone(), why, condition })
        });
        let namespace = self.namespace_of(id);
        let is_same_size = |resource| {
            namespace.demand(old, Bound::Request, resource) >= namespace.demand(pods, Bound::Request, resource)
        };
        let each = usable.iter().map(|node| {
            fitting(&namespace, pods, node)
                .filter(|(_, resource)| is_same_size(resource))
                .map(|(fit, _)| fit.saturating_mul(node.count))
        });
        let by_size = each.collect::<Option<Vec<u64>>>().map(|each| PodCapacity {
            pods: each.into_iter().fold(0, u64::saturating_add),
            field: pods.path(field!["containers"]),
            why: "their requests fill the nodes that they can use".to_owned(),
            condition,
        });
        by_name.into_iter().chain(by_topology).chain(by_size).min_by_key(|room| room.pods)
    }

    /// A priority class or a runtime class that the cluster lacks, for which the pod is refused.
    pub(super) fn absent_pod_classes(&self, pods: Pods) -> Option<Obstacle> {
        POD_CLASSES.into_iter().find_map(|(key, group, kind)| {
            let name = pods.spec()[key]
                .as_str()
                .filter(|name| !name.starts_with("system-") && self.lacks_class(group, kind, name))?;
            let cause = format!("the cluster has no {kind}/{name}, and so refuses its pods");
            Some(
                Obstacle::new(ObstacleKind::Admission, pods.path(field![key]), "no such class", cause)
                    .help("Name a class that exists, or create this one."),
            )
        })
    }

    /// Whether the facts list the classes of a kind, and neither they nor any manifest has this one.
    pub(super) fn lacks_class(&self, group: &str, kind: &str, name: &str) -> bool {
        let known = self.release.settings.facts.classes(kind);
        known.is_some_and(|known| known.iter().all(|class| class.name != name))
            && !name.is_empty()
            && !self.release.unit.is_partial
            && !is_unresolved(name)
            && self.release.look_up(group, kind, name, None).is_none()
    }
}

/// The host ports and anti-affinities that separate `pods` from `old`.
///
/// A term is left out if it may be about other namespaces or other labels' pods, or in a rollout, about one revision.
pub(super) fn exclusions<'v>(pods: Pods<'v>, old: Pods<'v>, is_rollout: bool) -> Vec<Exclusion<'v>> {
    let held: HashSet<_> = host_ports(old).map(|(_, port)| port).collect();
    let port = host_ports(pods).find(|(_, port)| held.contains(port)).map(|(field, (number, _))| Exclusion {
        field,
        topology: HOSTNAME,
        how: format!("takes port {number} of a node"),
    });
    let repelling = |one: Pods<'v>, other: Pods<'v>| {
        let terms = one.spec()["affinity"]["podAntiAffinity"][REQUIRED].items().iter();
        terms.filter(move |term| {
            term["labelSelector"].is_object()
                && term["namespaces"].items().is_empty()
                && ["matchLabels", "matchExpressions"].iter().all(|key| term["namespaceSelector"][key].is_null())
                && term["mismatchLabelKeys"].items().is_empty()
                && (term["matchLabelKeys"].items().is_empty() || !is_rollout)
                && selector::matches(&term["labelSelector"], |key| other.labels()[key].as_str())
        })
    };
    let repelled = repelling(pods, old).chain(repelling(old, pods)).map(|term| {
        let topology = term["topologyKey"].text();
        let place = if topology == HOSTNAME { "node".to_owned() } else { format!("`{topology}`") };
        Exclusion {
            field: pods.path(field!["affinity", "podAntiAffinity"]),
            topology,
            how: format!("must have a {place} to itself"),
        }
    });
    port.into_iter().chain(repelled).collect()
}

/// Each port that the pod takes on its node, with its protocol.
pub(super) fn host_ports(pods: Pods<'_>) -> impl Iterator<Item = (FieldPath, (u64, &str))> {
    let key = if pods.spec()["hostNetwork"].is_true() { "containerPort" } else { "hostPort" };
    pods.containers().filter(|(list, ..)| *list == "containers").flat_map(move |(list, position, container)| {
        container["ports"].items().iter().enumerate().filter_map(move |(index, port)| {
            let number = port[key].as_u64().filter(|number| *number > 0)?;
            Some((
                pods.path(field![list, position, "ports", index, key]),
                (number, port["protocol"].as_str().unwrap_or("TCP")),
            ))
        })
    })
}

/// How many of the pods an empty node holds, and the resource that runs out first.
fn fitting<'v>(namespace: &NamespaceConstraints, pods: Pods<'v>, node: &NodeGroup) -> Option<(u64, &'v str)> {
    let sections = pods.containers().flat_map(|(_, _, it)| ["requests", "limits"].map(|key| &it["resources"][key]));
    let named: indexmap::IndexSet<&str> = sections.flat_map(Fields::entries).map(|(name, _)| name.as_str()).collect();
    let fit = |resource: &'v str| {
        let wanted = Some(namespace.demand(pods, Bound::Request, resource)).filter(|wanted| *wanted > 0.0)?;
        let offered = match node.allocatable.get(resource) {
            Some(offered) => resources::parse(offered)?,
            None => (resource.contains('/') && !node.allocatable.is_empty()).then_some(0.0)?,
        };
        Some(((offered / wanted + 1e-9) as u64, resource))
    };
    named.into_iter().filter_map(fit).min()
}

/// The number of topology domains among the nodes. `None` if a node lacks the label, and so has no limit.
fn domains(nodes: &[&NodeGroup], topology: &str) -> Option<u64> {
    let (mut shared, mut own) = (HashSet::default(), 0_u64);
    for node in nodes {
        let value = node.labels.get(topology).map(String::as_str).or((topology == HOSTNAME).then_some(PER_NODE))?;
        if value == PER_NODE {
            own = own.saturating_add(node.count);
        } else {
            shared.insert(value);
        }
    }
    Some(own.saturating_add(shared.len() as u64))
}
