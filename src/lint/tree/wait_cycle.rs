//! The cycles of `depends-on-cycle` that only the whole tree shows: across units, or through a parent, a source or a
//! Secret.

use super::graph::{Bond, WaitEdge};
use super::order::Precedence;
use super::{TreeView, supplies};
use crate::gitops::NodeId;
use crate::lint::depends_on_cycle::RULE;
use crate::manifest::field;
use crate::model::cycles::cycles;
use crate::model::finding::{Finding, Severity};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let certain = cycles(view.order.steps.iter().cloned(), rank);
    let all = view.order.steps.iter().cloned().chain(supplies::steps(view));
    let through_supplies = cycles(all, |step| !is_supply(step)).into_iter().filter(|cycle| cycle.iter().any(is_supply));
    certain.into_iter().chain(through_supplies).filter_map(|cycle| report(view, cycle)).collect()
}

fn is_supply(step: &Precedence) -> bool {
    matches!(step, Precedence::Needs { .. })
}

/// A cycle is told from the step that a person would change.
fn rank(step: &Precedence) -> u8 {
    match step {
        Precedence::Edge(WaitEdge { bond: Bond::DependsOn(_), .. }) => 0,
        Precedence::Edge(WaitEdge { bond: Bond::Checks(_), .. }) | Precedence::Wave(_) => 1,
        _ => 2,
    }
}

fn report(view: &TreeView, mut cycle: Vec<Precedence>) -> Option<(NodeId, Finding)> {
    let tree = view.tree;
    // The `dependsOn` that holds back the provider comes just after the need.
    let first = (0..cycle.len()).min_by_key(|&at| rank(&cycle[at]))?;
    cycle.rotate_left(first);
    let key = |id: NodeId| &tree[id].owner.key;
    let name = || field!["metadata", "name"];
    let mut steps = cycle.iter().filter_map(|step| match *step {
        Precedence::Plain => None,
        Precedence::Parent(id) => {
            Some((id, name(), format!("does not exist until {} is applied", key(tree[id].parent?))))
        }
        Precedence::Edge(edge) => Some((edge.from, edge.field(tree), format!("{} {}", edge.verb(), key(edge.to)))),
        Precedence::Wave(id) => Some((id, name(), "is synced after the earlier waves".to_owned())),
        Precedence::Needs { id, ref what, provider } => Some((id, name(), format!("{what} from {}", key(provider)))),
    });
    let (id, place, text) = steps.next()?;
    let (owner, is_certain) = (&tree[id].owner, !cycle.iter().any(is_supply));
    let (severity, condition) =
        if is_certain { (Severity::Error, "") } else { (Severity::Warning, " on a new cluster") };
    let message = format!(
        "{} {text}, which cannot get ready before it does, so {} waits for ever{condition}",
        owner.object,
        owner.kind.waiter()
    );
    let mut finding = view.finding(&RULE, severity, id, view.label(id, place, text.clone()), message);
    finding.details.push(format!("{} {text}.", key(id)));
    for (id, place, text) in steps {
        finding.details.push(format!("{} {text}.", key(id)));
        finding.related.push(view.label(id, place, text));
    }
    let has_wait = cycle.iter().any(|step| matches!(step, Precedence::Edge(WaitEdge { bond: Bond::Waits, .. })));
    let help = match (is_certain, has_wait) {
        (false, _) => "Remove this step, or move what is needed to a deploy that comes earlier.",
        (true, true) => {
            "Remove this entry, since a parent is applied before its children anyway, or have the parent wait only \
             for what it needs."
        }
        (true, false) => "Remove one step of the cycle.",
    };
    Some((id, finding.help(help)))
}
