//! Checks that a pod can be scheduled. Every capacity is an upper bound, since the other pods on a node are unknown.

use foldhash::HashSet;
use serde_json::Value;

use super::namespace::NamespaceConstraints;
use super::resources::{self, Bound, shown};
use super::{Obstacle, ObstacleFinder, ObstacleKind, is_unresolved};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::facts::{NodeGroup, PER_NODE, Taint};
use crate::model::release::pods::Pods;
use crate::model::release::references::POD_CLASSES;
use crate::model::release::{Id, selector};

pub(super) const HOSTNAME: &str = "kubernetes.io/hostname";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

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
            return Some(obstacle.perhaps_if(self.unless_autoscaled()).perhaps_if(self.unless_mutated()));
        }
        let wanted = pods.replicas();
        let room = self.room(id, pods, pods, false).filter(|room| room.pods < wanted && !pods.run_once())?;
        let cause = format!("it wants {wanted} pods and there is room for {}, since {}", room.pods, room.why);
        let may_do =
            super::rollout::max_unavailable(object).is_some_and(|spare| room.pods.saturating_add(spare) >= wanted);
        let obstacle = Obstacle::new(ObstacleKind::Placement, room.field, "no room for them all", cause)
            .perhaps_if(room.condition)
            .perhaps_if(may_do.then_some("the wait is for all of its pods"));
        Some(obstacle.help("Lower `replicas`, add nodes, or let the pods share one."))
    }

    /// The condition on a DaemonSet's needs if it may match no node, since it would then be ready at once.
    pub fn daemon_set_condition(&self, id: Id) -> Option<&'static str> {
        let pods = Some(self.release.object(id)).filter(|object| object.kind() == "DaemonSet").and_then(Pods::of)?;
        let (nodes, spec) = (&self.release.settings.facts.file().nodes, pods.spec());
        let is_for_any = |(key, value): (&String, &Value)| key.ends_with("kubernetes.io/os") && value == "linux";
        let runs = if nodes.is_empty() {
            spec["nodeSelector"].entries().all(is_for_any) && node_terms(spec).is_empty()
        } else {
            nodes.iter().any(|node| may_use(spec, node))
        };
        (!runs).then_some("any node takes its pods")
    }

    fn unless_autoscaled(&self) -> Option<&'static str> {
        self.release.settings.facts.file().autoscaled.then_some("no autoscaler adds a node that suits it")
    }

    /// Filters the nodes as the scheduler does, and names the filter that leaves none.
    fn no_node(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let (nodes, spec) = (&self.release.settings.facts.file().nodes, pods.spec());
        if nodes.is_empty() || !spec["nodeName"].text().is_empty() {
            return None;
        }
        let obstacle = |field, label: &str, cause: String, help: &str| {
            Some(Obstacle::new(ObstacleKind::Placement, pods.path(field), label, cause).help(help))
        };
        let selected: Vec<&NodeGroup> = nodes.iter().filter(|node| is_selected(spec, node)).collect();
        if selected.is_empty() {
            let key = ["nodeSelector", "affinity", "topologySpreadConstraints"]
                .into_iter()
                .find(|key| spec[key].entries().next().is_some());
            let key = key.unwrap_or("topologySpreadConstraints");
            let is_known = |label: &&String| nodes.iter().any(|node| has_label(node, label, &spec[key][label]));
            let unknown = spec[key].entries().map(|(label, _)| label).find(|it| key == "nodeSelector" && !is_known(it));
            let cause = match unknown {
                Some(label) => format!("no node has the label `{label}: {}`", spec[key][label].text()),
                None => format!("no node has the labels that its `{key}` asks for"),
            };
            return obstacle(field![key], "matches no node", cause, "Correct the labels, or add such a node.");
        }
        let tolerated: Vec<&NodeGroup> =
            selected.iter().copied().filter(|node| untolerated_taint(spec, node).is_none()).collect();
        // A runtime class may bring tolerations of its own.
        if tolerated.is_empty() && spec["runtimeClassName"].is_null() {
            let Taint { key, value, effect } = untolerated_taint(spec, selected.first()?)?;
            let cause = format!(
                "each node that it could use has a taint that it does not tolerate, such as `{key}={value}:{effect}`"
            );
            let help = "Give it the `tolerations` that the other pods of this cluster have.";
            return obstacle(field!["tolerations"], "tolerates too little", cause, help);
        }
        let namespace = self.namespace_of(id);
        let mut scarcest = tolerated.iter().map(|node| fitting(&namespace, pods, node));
        let (_, resource) =
            scarcest.next()?.filter(|first| first.0 == 0 && scarcest.all(|it| it.is_some_and(|it| it.0 == 0)))?;
        let wanted = shown(resource, namespace.demand(pods, Bound::Request, resource));
        let cause = format!(
            "its pod asks for {wanted} of `{resource}`, and no node that it could use has all that it asks for"
        );
        obstacle(field!["containers"], "too large", cause, "Ask for less, or add a larger node.")
    }

    /// How many of `pods` fit, given their conflicts with the `old` pods. `None` if no limit is known.
    pub(super) fn room(&self, id: Id, pods: Pods, old: Pods, is_rollout: bool) -> Option<PodCapacity> {
        let (nodes, spec) = (&self.release.settings.facts.file().nodes, pods.spec());
        let exclusions = exclusions(pods, old, is_rollout);
        let by_name = exclusions.first().zip(named_nodes(spec)).map(|(exclusion, named)| PodCapacity {
            pods: named,
            field: exclusion.field.clone(),
            why: format!(
                "each pod {}, and it is pinned to {}",
                exclusion.how,
                crate::base::text::count(named as usize, "node")
            ),
            condition: None,
        });
        let usable: Vec<&NodeGroup> = nodes.iter().filter(|node| may_use(spec, node)).collect();
        if usable.is_empty() {
            return by_name;
        }
        let condition = self.unless_autoscaled();
        let by_topology = exclusions.iter().filter_map(|exclusion| {
            let pods = domains(&usable, exclusion.topology)?;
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

/// The host ports and anti-affinities that separate `pods` from `old`. In a rollout, `matchLabelKeys` exempts a term.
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

/// How many nodes the pod may use, if it is pinned to nodes by name.
pub(super) fn named_nodes(spec: &Value) -> Option<u64> {
    if !spec["nodeName"].text().is_empty() || spec["nodeSelector"][HOSTNAME].is_string() {
        return Some(1);
    }
    let names = |term: &Value| {
        let mut demands = term["matchExpressions"].items().iter().chain(term["matchFields"].items());
        let by_name =
            demands.find(|it| it["operator"] == "In" && (it["key"] == HOSTNAME || it["key"] == "metadata.name"))?;
        Some(by_name["values"].items().len() as u64)
    };
    node_terms(spec).iter().map(names).sum::<Option<u64>>().filter(|count| *count > 0)
}

fn node_terms(spec: &Value) -> &[Value] {
    spec["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"].items()
}

/// Whether the node's label may have any value. Hand-written facts may omit the labels that every kubelet sets.
fn is_open(node: &NodeGroup, key: &str) -> bool {
    match node.labels.get(key) {
        Some(value) => value == PER_NODE,
        None => matches!(key, HOSTNAME | "kubernetes.io/os" | "kubernetes.io/arch"),
    }
}

fn has_label(node: &NodeGroup, key: &str, value: &Value) -> bool {
    is_open(node, key)
        || value.as_str().is_none_or(|value| is_unresolved(value) || node.labels.get(key).is_some_and(|it| it == value))
}

fn may_use(spec: &Value, node: &NodeGroup) -> bool {
    is_selected(spec, node) && untolerated_taint(spec, node).is_none()
}

fn is_selected(spec: &Value, node: &NodeGroup) -> bool {
    let holds = |demand: &Value| {
        let (key, mut values) = (demand["key"].text(), demand["values"].texts());
        is_open(node, key)
            || values.any(is_unresolved)
            || matches!(demand["operator"].text(), "Gt" | "Lt")
            || selector::meets(demand, node.labels.get(key).map(String::as_str))
    };
    let (terms, spreads) = (node_terms(spec), spec["topologySpreadConstraints"].items().iter());
    let mut spread_keys =
        spreads.filter(|it| it["whenUnsatisfiable"] == "DoNotSchedule").map(|it| it["topologyKey"].text());
    spec["nodeSelector"].entries().all(|(key, value)| has_label(node, key, value))
        && (terms.is_empty() || terms.iter().any(|term| term["matchExpressions"].items().iter().all(holds)))
        && spread_keys.all(|key| is_open(node, key) || node.labels.contains_key(key))
}

/// A taint of the node that the pod does not tolerate.
fn untolerated_taint<'n>(spec: &Value, node: &'n NodeGroup) -> Option<&'n Taint> {
    let tolerates = |toleration: &Value, taint: &Taint| {
        let [key, effect, value] = ["key", "effect", "value"].map(|field| toleration[field].text());
        (effect.is_empty() || effect == taint.effect)
            && (key.is_empty() || key == taint.key || is_unresolved(key))
            && (toleration["operator"] == "Exists" || value == taint.value || is_unresolved(value))
    };
    // The ExtendedResourceToleration plugin adds a toleration for each extended resource that a pod requests.
    let asks_for = |key: &str| spec["containers"].items().iter().any(|it| !it["resources"]["limits"][key].is_null());
    let mut taints = node.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule" && !asks_for(&taint.key));
    taints.find(|taint| !spec["tolerations"].items().iter().any(|toleration| tolerates(toleration, taint)))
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
