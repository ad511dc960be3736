//! Indexes into the facts. They are built once for a run, and all its units share them.

use foldhash::{HashMap, HashSet};

use super::{FactsFile, NodeGroup, PER_NODE};
use crate::manifest::Fields;

pub const HOSTNAME: &str = "kubernetes.io/hostname";
const KUBELET_LABELS: [&str; 3] = [HOSTNAME, "kubernetes.io/os", "kubernetes.io/arch"];

/// Ascending positions in a list of the facts, by a key and then by a value.
pub type PositionsByPair = HashMap<String, HashMap<String, Vec<usize>>>;

#[derive(Debug, Default)]
pub struct FactsLookup {
    pub nodes_by_label: PositionsByPair,
    /// The label keys whose value is unknown on some node, and which therefore narrow nothing down.
    pub open_labels: HashSet<String>,
    /// Each node group that keeps pods out, under the rarest of the taints that do so.
    pub nodes_by_taint: PositionsByPair,
    /// As `nodes_by_taint`, by the taint's key alone.
    pub nodes_by_taint_key: HashMap<String, Vec<usize>>,
    pub untainted_nodes: Vec<usize>,
    /// The first node group with each distinct `allocatable`.
    pub node_sizes: Vec<usize>,
    /// By each API group in their rules, which may be `*`.
    pub webhooks_by_group: HashMap<String, Vec<usize>>,
}

impl FactsLookup {
    pub(super) fn of(facts: &FactsFile) -> Self {
        let mut lookup = Self::default();
        let mut taint_counts: HashMap<(&str, &str), usize> = HashMap::default();
        for taint in facts.nodes.iter().flat_map(|node| &node.taints) {
            *taint_counts.entry((&taint.key, &taint.value)).or_default() += 1;
        }
        let mut sizes = HashSet::default();
        for (position, node) in facts.nodes.iter().enumerate() {
            lookup.node_sizes.extend(sizes.insert(&node.allocatable).then_some(position));
            for (key, value) in &node.labels {
                lookup.nodes_by_label.entry(key.clone()).or_default().entry(value.clone()).or_default().push(position);
            }
            let keys = node.labels.keys().map(String::as_str).chain(KUBELET_LABELS);
            lookup.open_labels.extend(keys.filter(|key| is_open(node, key)).map(str::to_owned));
            let barring = node.taints.iter().filter(|taint| taint.effect != "PreferNoSchedule");
            match barring.min_by_key(|taint| taint_counts[&(&*taint.key, &*taint.value)]) {
                Some(taint) => {
                    let by_value = lookup.nodes_by_taint.entry(taint.key.clone()).or_default();
                    by_value.entry(taint.value.clone()).or_default().push(position);
                    lookup.nodes_by_taint_key.entry(taint.key.clone()).or_default().push(position);
                }
                None => lookup.untainted_nodes.push(position),
            }
        }
        for (position, known) in facts.webhooks.iter().enumerate() {
            for group in known.webhook["rules"].items().iter().flat_map(|rule| rule["apiGroups"].texts()) {
                lookup.webhooks_by_group.entry(group.to_owned()).or_default().push(position);
            }
        }
        lookup
    }
}

/// Whether the node's label may have any value. Hand-written facts may omit the labels that every kubelet sets.
pub fn is_open(node: &NodeGroup, key: &str) -> bool {
    match node.labels.get(key) {
        Some(value) => value == PER_NODE,
        None => KUBELET_LABELS.contains(&key),
    }
}
