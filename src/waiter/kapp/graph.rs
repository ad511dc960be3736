//! Turns kapp's change groups and rules into a graph, as kapp does.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Reversed, Walker};

use crate::base::order::Order;
use crate::model::cycles::cycles;

/// How many optional rules that lie on a cycle keep their other edges. Each takes a search of the whole graph, so the
/// rules after these are dropped whole.
const MAX_CYCLIC_RULES: usize = 64;

/// A change rule's priority. kapp applies stronger rules first, and drops an optional edge that would close a cycle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Strength {
    OptionalDefault(usize),
    OptionalBinding(usize),
    Required,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChangeRule {
    pub group: String,
    pub is_after: bool,
    pub strength: Strength,
}

/// An object's change groups and change rules, which decide when it is applied.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ChangeOrdering {
    pub groups: BTreeSet<String>,
    pub rules: BTreeSet<ChangeRule>,
}

impl ChangeRule {
    /// The edge that this rule adds between node `own`, which has the rule, and node `other`.
    fn edge(&self, own: usize, other: usize) -> (usize, usize) {
        if self.is_after { (other, own) } else { (own, other) }
    }
}

/// The graph with edges from earlier to later nodes, or else the indexes of a cycle that kapp refuses.
///
/// The first nodes are `places`. Each group then gets a start and an end node, so that a rule needs only one edge.
pub fn order(places: &[ChangeOrdering]) -> Result<DiGraph<(), (), usize>, Vec<usize>> {
    let mut groups: IndexMap<&str, Vec<usize>> = IndexMap::new();
    for (at, place) in places.iter().enumerate() {
        place.groups.iter().for_each(|group| groups.entry(group).or_default().push(at));
    }
    let bound = |group: usize, is_end: bool| places.len() + 2 * group + usize::from(is_end);
    let mut edges: Vec<(usize, usize)> = Vec::new();
    for (group, members) in groups.values().enumerate() {
        edges.extend(members.iter().flat_map(|&it| [(bound(group, false), it), (it, bound(group, true))]));
    }
    let mut optional = Vec::new();
    for (at, rule) in places.iter().enumerate().flat_map(|(at, place)| place.rules.iter().map(move |it| (at, it))) {
        let Some((group, _, members)) = groups.get_full(rule.group.as_str()) else { continue };
        let edge = rule.edge(at, bound(group, rule.is_after));
        if rule.strength == Strength::Required { edges.push(edge) } else { optional.push((at, rule, edge, members)) }
    }
    if let Some(ring) = cycles(edges.iter().map(|&(first, then)| (first, then, first)), |&node| node).pop() {
        return Err(ring.into_iter().filter(|&node| node < places.len()).collect());
    }

    let mut graph = DiGraph::default();
    for _ in 0..bound(groups.len(), false) {
        graph.add_node(());
    }
    graph.extend_with_edges(edges);
    let mut with_optional = graph.clone();
    with_optional.extend_with_edges(optional.iter().map(|&(_, _, edge, _)| edge));
    let components = kosaraju_scc(&with_optional).into_iter().enumerate();
    let component_of: HashMap<usize, usize> = components
        .flat_map(|(component, nodes)| nodes.into_iter().map(move |node| (node.index(), component)))
        .collect();
    optional.order_by_key(|(_, rule, ..)| Reverse(rule.strength));
    let mut cyclic = 0;
    for (at, rule, (first, then), members) in optional {
        if component_of[&first] != component_of[&then] {
            graph.extend_with_edges([(first, then)]);
            continue;
        }
        cyclic += 1;
        if cyclic > MAX_CYCLIC_RULES {
            continue;
        }
        let (own, reversed) = (NodeIndex::new(at), Reversed(&graph));
        let opposed: HashSet<NodeIndex<usize>> = match rule.is_after {
            true => Dfs::new(&graph, own).iter(&graph).collect(),
            false => Dfs::new(reversed, own).iter(reversed).collect(),
        };
        let free = members.iter().filter(|&&member| !opposed.contains(&NodeIndex::new(member)));
        graph.extend_with_edges(free.map(|&member| rule.edge(at, member)));
    }
    Ok(graph)
}
