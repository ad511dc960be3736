//! The cycles of `depends-on-cycle` that only the whole tree shows: across units, or through a parent.

use super::Scene;
use super::graph::{Bond, Edge};
use crate::lint::depends_on_cycle::RULE;
use crate::manifest::field;
use crate::model::cycles::cycles;
use crate::model::finding::{Finding, Severity};
use crate::repo::tree::forest::NodeId;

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
    let (applied, ready) = (|id: NodeId| 2 * id, |id: NodeId| 2 * id + 1);
    let mut needs = Vec::new();
    for &edge in &scene.graph.edges {
        let from = if matches!(edge.bond, Bond::DependsOn(_)) { applied(edge.from) } else { ready(edge.from) };
        needs.push((from, ready(edge.to), Need::Edge(edge)));
    }
    for child in scene.forest.ids() {
        needs.push((ready(child), applied(child), Need::OwnApply));
        let parent = scene.forest[child].parent;
        needs.extend(parent.map(|parent| (applied(child), applied(parent), Need::Parent { child, parent })));
    }
    // A cycle is told from the step that a person would change.
    let rank = |need: &Need| match need {
        Need::Edge(Edge { bond: Bond::DependsOn(_), .. }) => 0,
        Need::Edge(Edge { bond: Bond::Checks(_), .. }) => 1,
        _ => 2,
    };
    cycles(needs, rank).iter().filter_map(|cycle| report(scene, cycle)).collect()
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
    let mut finding = scene.finding(&RULE, Severity::Error, id, scene.label(id, place, text.clone()), message);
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
