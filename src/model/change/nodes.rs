//! Matches a pod's node selector, node affinity and tolerations against the node groups of the facts.

use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::is_unresolved;
use crate::manifest::Fields;
use crate::model::facts::{FactsFile, NodeGroup, PER_NODE, Taint};
use crate::model::release::selector;

pub(super) const HOSTNAME: &str = "kubernetes.io/hostname";
pub(super) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const KUBELET_LABELS: [&str; 3] = [HOSTNAME, "kubernetes.io/os", "kubernetes.io/arch"];

/// The node groups by label, so that a pod with a selector is not compared with all of them.
pub(super) struct NodeIndex<'a> {
    facts: &'a FactsFile,
    labels: OnceLock<NodeLabels<'a>>,
}

#[derive(Default)]
struct NodeLabels<'a> {
    groups: HashMap<&'a str, HashMap<&'a str, Vec<&'a NodeGroup>>>,
    /// The keys whose value is unknown on some node, and which therefore narrow nothing down.
    open: HashSet<&'a str>,
}

impl<'a> NodeLabels<'a> {
    fn of(nodes: &'a [NodeGroup]) -> Self {
        let mut labels = Self::default();
        for node in nodes {
            for (key, value) in &node.labels {
                labels.groups.entry(key).or_default().entry(value).or_default().push(node);
            }
            let keys = node.labels.keys().map(String::as_str).chain(KUBELET_LABELS);
            labels.open.extend(keys.filter(|key| is_open(node, key)));
        }
        labels
    }
}

impl<'a> NodeIndex<'a> {
    pub fn new(facts: &'a FactsFile) -> Self {
        Self { facts, labels: OnceLock::new() }
    }

    pub fn are_known(&self) -> bool {
        !self.facts.nodes.is_empty()
    }

    /// The node groups that may have the labels that a pod's `spec` asks for.
    pub fn selected<'s>(&'s self, spec: &'s Value) -> impl Iterator<Item = &'s NodeGroup> {
        let narrowed = self.with_rarest_label(spec);
        let all = if narrowed.is_some() { &[] } else { self.facts.nodes.as_slice() };
        narrowed.into_iter().flatten().flatten().copied().chain(all).filter(|node| is_selected(spec, node))
    }

    /// The selected node groups whose taints the pod may tolerate. A runtime class may bring tolerations of its own.
    pub fn usable<'s>(&'s self, spec: &'s Value) -> impl Iterator<Item = &'s NodeGroup> {
        self.selected(spec)
            .filter(|node| untolerated_taint(spec, node).is_none() || !spec["runtimeClassName"].is_null())
    }

    /// Whether a DaemonSet with this pod `spec` is expected to run anywhere.
    pub fn runs_daemons(&self, spec: &Value) -> bool {
        if self.are_known() {
            return self.usable(spec).next().is_some();
        }
        spec["nodeSelector"].entries().all(|(key, value)| is_for_linux(key, value)) && node_terms(spec).is_empty()
    }

    /// The least number of pods that such a DaemonSet runs.
    pub fn sure_daemons(&self, spec: &Value) -> u64 {
        if !self.are_known() {
            return self.runs_daemons(spec).into();
        }
        let is_sure = |node: &&NodeGroup| is_surely_selected(spec, node) && untolerated_taint(spec, node).is_none();
        let count = self.selected(spec).filter(is_sure).map(|node| node.count).fold(0, u64::saturating_add);
        if self.facts.autoscaled { count.min(1) } else { count }
    }

    /// The groups that meet the most selective of the pod's demands for a label, as a list for each allowed value.
    fn with_rarest_label<'s>(&'s self, spec: &'s Value) -> Option<Vec<&'s [&'s NodeGroup]>> {
        let labels = self.labels.get_or_init(|| NodeLabels::of(&self.facts.nodes));
        let by_selector =
            spec["nodeSelector"].entries().filter_map(|(key, value)| Some(vec![(key.as_str(), value.as_str()?)]));
        // Of several terms any one will do, so no demand of theirs is required.
        let only_term = if let [term] = node_terms(spec) { term } else { &Value::Null };
        let groups = |mut choices: Vec<(&str, &str)>| {
            if choices.iter().any(|(key, value)| labels.open.contains(key) || is_unresolved(value)) {
                return None;
            }
            choices.sort_unstable();
            choices.dedup();
            let lists = choices.into_iter().filter_map(|(key, value)| labels.groups.get(key)?.get(value));
            Some(lists.map(Vec::as_slice).collect::<Vec<_>>())
        };
        let demands = by_selector.chain(selector::demands(only_term));
        demands.filter_map(groups).min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>())
    }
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
        None => KUBELET_LABELS.contains(&key),
    }
}

fn has_label(node: &NodeGroup, key: &str, value: &Value) -> bool {
    is_open(node, key)
        || value.as_str().is_none_or(|value| is_unresolved(value) || node.labels.get(key).is_some_and(|it| it == value))
}

/// Whether a match of the pod to the node rests on no label whose value is unknown.
fn is_surely_selected(spec: &Value, node: &NodeGroup) -> bool {
    let is_known = |(key, value): (&String, &Value)| {
        is_for_linux(key, value) || !is_open(node, key) && value.as_str().is_some_and(|value| !is_unresolved(value))
    };
    let holds = |demand: &Value| {
        let key = demand["key"].text();
        !is_open(node, key) && selector::meets(demand, node.labels.get(key).map(String::as_str))
    };
    let is_met = |term: &Value| term["matchFields"].is_null() && term["matchExpressions"].items().iter().all(holds);
    spec["nodeSelector"].entries().all(is_known) && (node_terms(spec).is_empty() || node_terms(spec).iter().any(is_met))
}

fn is_for_linux(key: &str, value: &Value) -> bool {
    key.ends_with("kubernetes.io/os") && value == "linux"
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
pub(super) fn untolerated_taint<'n>(spec: &Value, node: &'n NodeGroup) -> Option<&'n Taint> {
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
