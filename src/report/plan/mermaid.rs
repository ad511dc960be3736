//! The trees and the plans, as one Mermaid flowchart.

use foldhash::HashSet;

use crate::base::secrets;
use crate::lint::tree::graph::Bond;
use crate::model::finding::Severity;
use crate::pipeline::plan::{Drawing, Outline, Plan, Snag};

pub fn mermaid(Drawing { tree, plans, .. }: &Drawing) -> String {
    let mut lines = if tree.owners.is_empty() { vec!["flowchart TD".to_owned()] } else { owners(tree) };
    lines.extend(stages(plans));
    lines.join("\n") + "\n"
}

fn owners(tree: &Outline) -> Vec<String> {
    let mut lines = vec!["flowchart LR".to_owned()];
    for (at, cluster) in tree.clusters.iter().enumerate() {
        let mut members = tree.owners.iter().enumerate().filter(|(_, owner)| owner.cluster == at).peekable();
        if members.peek().is_none() {
            continue;
        }
        lines.push(format!("  subgraph cluster{at}[\"{}\"]", escaped(cluster)));
        lines.extend(members.map(|(id, owner)| match (escaped(&owner.name), owner.state) {
            (name, Some(state)) => format!("    owner{id}[\"{name} ({state})\"]:::{}", state.replace(' ', "_")),
            (name, None) => format!("    owner{id}[\"{name}\"]"),
        }));
        lines.push("  end".to_owned());
    }
    let waited: HashSet<usize> =
        tree.edges.iter().filter(|edge| edge.bond == Bond::Waits).map(|edge| edge.to).collect();
    for (id, owner) in tree.owners.iter().enumerate().filter(|(id, _)| !waited.contains(id)) {
        lines.extend(owner.parent.map(|parent| format!("  owner{parent} -.->|deploys| owner{id}")));
    }
    lines.extend(tree.edges.iter().map(|edge| format!("  owner{} -->|{}| owner{}", edge.from, edge.verb(), edge.to)));
    lines.push("  classDef stuck stroke:#d00,stroke-width:3px".to_owned());
    lines.push("  classDef held_up stroke:#e80,stroke-width:2px".to_owned());
    lines.push("  classDef at_risk,may_be_held_up stroke:#c80,stroke-width:2px,stroke-dasharray:2".to_owned());
    lines.push("  classDef unchecked stroke-dasharray:4".to_owned());
    lines
}

/// A subgraph for each plan.
fn stages(plans: &[Plan]) -> Vec<String> {
    let mut lines = Vec::new();
    for (at, plan) in plans.iter().enumerate() {
        lines.push(format!("  subgraph plan{at}[\"{}\"]", escaped(&plan.title)));
        for (index, step) in plan.steps.iter().enumerate() {
            let node = format!("plan{at}step{index}");
            let mut label = vec![format!("<b>{}</b>", escaped(&step.name))];
            label.extend(step.applies.iter().map(|object| escaped(object)));
            label.extend(step.waits.iter().map(|object| format!("waits on {}", escaped(object))));
            lines.push(format!("    {node}[\"{}\"]", label.join("<br/>")));
            lines.extend(step.after.iter().map(|before| format!("    plan{at}step{before} --> {node}")));
            for (position, Snag { finding, wants }) in step.snags.iter().enumerate() {
                let class = if finding.severity == Severity::Error { "sticks" } else { "risky" };
                let (own, object) = (format!("{node}snag{position}"), escaped(&finding.subject.object.to_string()));
                lines.push(format!("    {node} --- {own}([\"{object}<br/>{}\"]):::{class}", finding.rule.id));
                if let Some((later, object)) = wants {
                    lines.push(format!("    {own} -. \"needs {}\" .-> plan{at}step{later}", escaped(object)));
                }
            }
        }
        lines.push("  end".to_owned());
    }
    if plans.iter().any(Plan::sticks) {
        lines.push("  classDef sticks fill:#fdd,stroke:#c00,color:#000".to_owned());
        lines.push("  classDef risky fill:#ffd,stroke:#c80,color:#000".to_owned());
    }
    lines
}

/// Text that Mermaid shows as it is.
fn escaped(text: &str) -> String {
    let is_safe = |letter: char| letter.is_alphanumeric() || " -./_,".contains(letter);
    secrets::mask(text)
        .chars()
        .map(|letter| if is_safe(letter) { letter.into() } else { format!("#{};", u32::from(letter)) })
        .collect()
}
