//! The trees and the plans, for a terminal.

use crate::base::text::printable;
use crate::lint::tree::graph::{Bond, WaitEdge};
use crate::model::finding::Severity;
use crate::pipeline::plan::{Drawing, Outline, Plan, Snag};

pub fn text(Drawing { tree, plans, .. }: &Drawing) -> String {
    let mut outgoing = vec![Vec::new(); tree.owners.len()];
    tree.edges.iter().for_each(|edge| outgoing[edge.from].push(edge));
    let clusters = tree.clusters.iter().enumerate().filter_map(|(cluster, name)| {
        let is_top = |id: &usize| tree.owners[*id].parent.is_none() && tree.owners[*id].cluster == cluster;
        let tops: Vec<usize> = (0..tree.owners.len()).filter(is_top).collect();
        let mut lines = vec![format!("From {name}:")];
        branch(tree, &tops, "", &outgoing, &mut lines);
        (!tops.is_empty()).then_some(lines)
    });
    let paragraph = |lines: Vec<String>| lines.iter().map(|line| format!("{}\n", printable(line))).collect();
    clusters.chain(plans.iter().map(stages)).map(paragraph).collect::<Vec<String>>().join("\n")
}

fn branch(tree: &Outline, ids: &[usize], indent: &str, outgoing: &[Vec<&WaitEdge>], lines: &mut Vec<String>) {
    for (position, &id) in ids.iter().enumerate() {
        let owner = &tree.owners[id];
        let (twig, stem) = if position + 1 == ids.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
        let (below, named): (Vec<&WaitEdge>, _) = outgoing[id].iter().partition(|edge| edge.bond == Bond::Waits);
        let named = named.iter().map(|edge| format!("{} {}", edge.verb(), tree.owners[edge.to].name));
        let remarks: Vec<String> =
            below.first().map(|_| "waits for those below".to_owned()).into_iter().chain(named).collect();
        let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
        let state = owner.state.map(|state| format!(" [{state}]")).unwrap_or_default();
        lines.push(format!("{indent}{twig}{}{state}{remarks}", owner.name));
        branch(tree, &owner.children, &format!("{indent}{stem}"), outgoing, lines);
    }
}

fn stages(plan: &Plan) -> Vec<String> {
    let mut lines = vec![plan.title.clone()];
    for (index, step) in plan.steps.iter().enumerate() {
        let follows_last = step.after.iter().copied().eq(index.checked_sub(1));
        let after: Vec<String> = step.after.iter().map(|before| (before + 1).to_string()).collect();
        let order = match (follows_last, after.is_empty()) {
            (true, _) => String::new(),
            (false, true) => " (at once)".to_owned(),
            (false, false) => format!(" (after {})", after.join(", ")),
        };
        lines.push(format!("  {}. {}{order}", index + 1, step.name));
        for (verb, objects) in [("applies ", &step.applies), ("waits on", &step.waits)] {
            lines.extend((!objects.is_empty()).then(|| format!("     {verb}  {}", objects.join(", "))));
        }
        for Snag { finding, wants } in &step.snags {
            let verb = if finding.severity == Severity::Error { "STICKS  " } else { "at risk " };
            lines.push(format!("     {verb}  {} [{}]", finding.subject.object, finding.rule.id));
            lines.push(format!("               {}", finding.message));
            if let Some((step, object)) = wants {
                lines.push(format!("               └─▶ {object} comes in step {}", step + 1));
            }
        }
    }
    lines
}
