//! The cycles of `depends-on-cycle` that only the whole tree shows: across units, or through a parent.

use std::collections::{HashMap, HashSet, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::Scene;
use crate::manifest::field;
use crate::model::finding::{Finding, Severity};
use crate::repo::tree::forest::NodeId;
use crate::repo::tree::graph::{Bond, Edge};

/// Why one event comes after another. Each node has two events: being applied, and being ready.
#[derive(Clone, Copy)]
enum Need {
    OwnApply,
    /// The parent must be applied for the child to exist.
    Parent {
        child: NodeId,
        parent: NodeId,
    },
    Edge(Edge),
}

pub fn check(scene: &Scene) -> Vec<Finding> {
    let mut needs = DiGraph::<(), Need, usize>::default();
    let (applied, ready) = (|id: NodeId| NodeIndex::new(2 * id), |id: NodeId| NodeIndex::new(2 * id + 1));
    for _ in 0..2 * scene.forest.nodes.len() {
        needs.add_node(());
    }
    for child in scene.forest.ids() {
        needs.add_edge(ready(child), applied(child), Need::OwnApply);
        if let Some(parent) = scene.forest[child].parent {
            needs.add_edge(applied(child), applied(parent), Need::Parent { child, parent });
        }
    }
    for &edge in &scene.graph.edges {
        let from = if matches!(edge.bond, Bond::DependsOn(_)) { applied(edge.from) } else { ready(edge.from) };
        needs.add_edge(from, ready(edge.to), Need::Edge(edge));
    }
    let knots = kosaraju_scc(&needs).into_iter().filter(|events| events.len() > 1);
    knots.filter_map(|events| report(scene, &shortest_cycle(&needs, &events)?)).collect()
}

/// A cycle among `events`, beginning with a `dependsOn` where there is one, since that is what a person would change.
fn shortest_cycle(needs: &DiGraph<(), Need, usize>, events: &[NodeIndex<usize>]) -> Option<Vec<Need>> {
    let inside: HashSet<_> = events.iter().copied().collect();
    let steps = |event| needs.edges(event).filter(|step| inside.contains(&step.target()));
    let first = events.iter().flat_map(|&event| steps(event)).min_by_key(|step| match step.weight() {
        Need::Edge(Edge { bond: Bond::DependsOn(_), from, .. }) => (0, *from),
        Need::Edge(Edge { bond: Bond::Checks(_), from, .. }) => (1, *from),
        _ => (2, 0),
    })?;
    let mut reached_by = HashMap::from([(first.target(), first)]);
    let mut pending = VecDeque::from([first.target()]);
    while let Some(event) = pending.pop_front() {
        for step in steps(event) {
            reached_by.entry(step.target()).or_insert_with(|| {
                pending.push_back(step.target());
                step
            });
        }
    }
    let mut cycle = Vec::new();
    let mut event = first.source();
    while cycle.is_empty() || event != first.source() {
        let step = reached_by.get(&event)?;
        cycle.push(*step.weight());
        event = step.source();
    }
    cycle.reverse();
    Some(cycle)
}

fn report(scene: &Scene, cycle: &[Need]) -> Option<Finding> {
    let forest = scene.forest;
    let key = |id: NodeId| &forest[id].owner.key;
    let mut steps = cycle.iter().filter_map(|need| match *need {
        Need::OwnApply => None,
        Need::Parent { child, parent } => {
            Some((child, field!["metadata", "name"], format!("does not exist until {} is applied", key(parent))))
        }
        Need::Edge(edge) => Some((edge.from, edge.field(forest), format!("{} {}", edge.verb(), key(edge.to)))),
    });
    let (id, place, text) = steps.next()?;
    let message =
        format!("{} {text}, which cannot get ready before it does, so Flux waits for ever", forest[id].owner.object);
    let rule = crate::lint::registry::rule("depends-on-cycle")?;
    let mut finding = scene.finding(rule, Severity::Error, id, scene.label(id, place, text.clone()), message);
    finding.details.push(format!("{} {text}.", key(id)));
    for (id, place, text) in steps {
        finding.details.push(format!("{} {text}.", key(id)));
        finding.related.push(scene.label(id, place, text));
    }
    let has_wait = cycle.iter().any(|need| matches!(need, Need::Edge(Edge { bond: Bond::Waits, .. })));
    Some(finding.help(match has_wait {
        true => {
            "Remove this entry, since a parent is applied before its children anyway, or have the parent wait only \
                 for what it needs."
        }
        false => "Remove one step of the cycle.",
    }))
}
