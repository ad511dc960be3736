//! Matches a pod's node selector, node affinity and tolerations against the node groups of the facts.

use serde_json::Value;

use super::is_unresolved;
use crate::base::positions;
use crate::manifest::Fields;
pub(super) use crate::model::facts::HOSTNAME;
use crate::model::facts::{Facts, FactsFile, FactsLookup, NodeGroup, Taint, is_open};
use crate::model::release::selector;

pub(super) const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// The node groups by label and by taint, so that a pod is not compared with all of them.
pub(super) struct NodeIndex<'a> {
    facts: &'a FactsFile,
    lookup: &'a FactsLookup,
}

impl<'a> NodeIndex<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        Self { facts: facts.file(), lookup: facts.lookup() }
    }

    pub fn are_known(&self) -> bool {
        !self.facts.nodes.is_empty()
    }

    /// One node group of each size.
    pub fn sizes(&self) -> impl Iterator<Item = &NodeGroup> {
        self.lookup.node_sizes.iter().map(|&position| &self.facts.nodes[position])
    }

    /// The node groups that may have the labels that a pod's `spec` asks for.
    pub fn selected<'s>(&'s self, spec: &'s Value) -> impl Iterator<Item = &'s NodeGroup> {
        self.selected_among(spec, self.with_rarest_label(spec))
    }

    /// The selected node groups whose taints the pod may tolerate. A runtime class may bring tolerations of its own.
    pub fn usable<'s>(&'s self, spec: &'s Value) -> impl Iterator<Item = &'s NodeGroup> {
        let narrowed = [self.with_rarest_label(spec), self.with_tolerated_taint(spec)].into_iter().flatten();
        self.selected_among(spec, narrowed.min_by_key(|lists| total(lists)))
            .filter(|node| untolerated_taint(spec, node).is_none() || !spec["runtimeClassName"].is_null())
    }

    /// With no `lists` of positions, among all.
    fn selected_among<'s>(
        &'s self,
        spec: &'s Value,
        lists: Option<Vec<&'s [usize]>>,
    ) -> impl Iterator<Item = &'s NodeGroup> {
        let all = if lists.is_some() { &[] } else { self.facts.nodes.as_slice() };
        let listed = positions::merged(lists.unwrap_or_default()).map(|position| &self.facts.nodes[position]);
        listed.chain(all).filter(|node| is_selected(spec, node))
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
        let count = self.usable(spec).filter(is_sure).map(|node| node.count).fold(0, u64::saturating_add);
        if self.facts.autoscaled { count.min(1) } else { count }
    }

    /// The groups that meet the most selective of the pod's demands for a label, as a list for each allowed value.
    fn with_rarest_label<'s>(&'s self, spec: &'s Value) -> Option<Vec<&'s [usize]>> {
        let by_selector =
            spec["nodeSelector"].entries().filter_map(|(key, value)| Some(vec![(key.as_str(), value.as_str()?)]));
        // Of several terms any one will do, so no demand of theirs is required.
        let only_term = if let [term] = node_terms(spec) { term } else { &Value::Null };
        let groups = |mut choices: Vec<(&str, &str)>| {
            if choices.iter().any(|(key, value)| self.lookup.open_labels.contains(*key) || is_unresolved(value)) {
                return None;
            }
            choices.sort_unstable();
            choices.dedup();
            let lists = choices.into_iter().filter_map(|(key, value)| self.lookup.nodes_by_label.get(key)?.get(value));
            Some(lists.map(Vec::as_slice).collect::<Vec<_>>())
        };
        let demands = by_selector.chain(selector::demands(only_term));
        demands.filter_map(groups).min_by_key(|lists| total(lists))
    }

    /// The groups that have no taint, or one that the pod may tolerate. `None` if it may tolerate any.
    fn with_tolerated_taint(&self, spec: &Value) -> Option<Vec<&[usize]>> {
        let lookup = self.lookup;
        let mut lists = vec![&lookup.untainted_nodes];
        for toleration in spec["tolerations"].items() {
            let (key, value) = (toleration["key"].text(), toleration["value"].text());
            if key.is_empty() || is_unresolved(key) {
                return None;
            }
            lists.extend(if toleration["operator"] == "Exists" || is_unresolved(value) {
                lookup.nodes_by_taint_key.get(key)
            } else {
                lookup.nodes_by_taint.get(key).and_then(|by_value| by_value.get(value))
            });
        }
        let limits = spec["containers"].items().iter().flat_map(|container| container["resources"]["limits"].entries());
        lists.extend(limits.filter_map(|(resource, _)| lookup.nodes_by_taint_key.get(resource)));
        spec["runtimeClassName"].is_null().then(|| lists.into_iter().map(Vec::as_slice).collect())
    }
}

fn total(lists: &[&[usize]]) -> usize {
    lists.iter().map(|list| list.len()).sum()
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
