//! Says of a finding how its object comes to be deployed, and what else it holds up.

use super::forest::{Forest, NodeId};
use super::graph::Graph;
use crate::lint::flux;
use crate::model::finding::{Finding, Severity};

const MOST_LINES: usize = 8;

/// Whether a finding is about a Flux object that cannot get ready itself, whoever deploys it.
pub fn stops_its_subject(finding: &Finding) -> bool {
    finding.severity > Severity::Note && is_about_settings(finding)
}

fn is_about_settings(finding: &Finding) -> bool {
    let mut rules = flux::CHECKS.iter().map(|(rule, _)| *rule).chain(crate::lint::tree::OWN.iter().copied());
    finding.rule.id.starts_with("depends-on-") || rules.any(|rule| rule.id == finding.rule.id)
}

/// For a finding in what the node `id` deploys.
pub fn explain(forest: &Forest, graph: &Graph, id: NodeId, finding: &mut Finding) {
    if is_about_settings(finding) {
        return;
    }
    let deployed = &forest[id].deployed;
    let has_variable = || {
        let lacks_variables = forest.lineage(id).any(|above| forest[above].deployed.lacks_variables);
        let mut labels = std::iter::once(&finding.subject).chain(&finding.related);
        lacks_variables && labels.any(|label| label.object.value().to_string().contains("${"))
    };
    if finding.severity == Severity::Error && (deployed.lacks_values || !deployed.complete || has_variable()) {
        finding.severity = Severity::Warning;
        finding.details.push("That holds unless what could not be followed or read changes it.".to_owned());
    }
    if finding.severity == Severity::Note || finding.rule.id == "invalid-annotation" {
        return;
    }
    let mut chain: Vec<String> = forest.lineage(id).map(|above| forest[above].owner.key.to_string()).collect();
    chain.reverse();
    finding.details.push(format!("Deployed{} by {}.", in_cluster(forest, id), chain.join(" → ")));
    finding.details.extend(consequences(forest, graph, id));
}

/// For a finding on the settings of a Flux object, which may be no part of a unit of the tree's.
pub fn explain_owner(forest: &Forest, graph: &Graph, finding: &mut Finding) {
    // The steps of a cycle say as much already, and a timeout names both parties.
    if stops_its_subject(finding) && !matches!(finding.rule.id, "depends-on-cycle" | "short-parent-timeout") {
        let lines: Vec<String> =
            forest.nodes_of(&finding.subject.object).take(1).flat_map(|id| held_up(forest, graph, id)).collect();
        finding.details.extend(lines);
    }
}

pub fn in_cluster(forest: &Forest, id: NodeId) -> String {
    if forest.clusters.len() > 1 { format!(" in {}", forest.clusters[forest[id].home].name) } else { String::new() }
}

fn consequences(forest: &Forest, graph: &Graph, id: NodeId) -> Vec<String> {
    let mut lines = held_up(forest, graph, id);
    let waiting = graph.held_up_by(&[id]).into_iter().filter(|edge| edge.bond == super::graph::Bond::Waits);
    for owner in [id].into_iter().chain(waiting.map(|edge| edge.from)).map(|id| &forest[id].owner) {
        if let (Some(setting), Some(timeout)) = (owner.endless_retry(), owner.timeout()) {
            lines.push(format!(
                "{} tries again for ever (`{setting}`), and each try holds a helm-controller worker for up to {}.",
                owner.key,
                humantime::format_duration(timeout.duration)
            ));
        }
    }
    lines
}

fn held_up(forest: &Forest, graph: &Graph, id: NodeId) -> Vec<String> {
    let held = graph.held_up_by(&[id]);
    let shown = if held.len() > MOST_LINES { MOST_LINES - 1 } else { held.len() };
    let mut lines: Vec<String> = held[..shown]
        .iter()
        .map(|edge| {
            format!("It holds up {}, which {} {}.", forest[edge.from].owner.key, edge.verb(), forest[edge.to].owner.key)
        })
        .collect();
    if held.len() > shown {
        lines.push(format!("It holds up {} more, which `waitlint plan` shows.", held.len() - shown));
    }
    lines
}

/// For a finding of the tree's own, on an object that the node `id` deploys.
pub fn with_held_up(forest: &Forest, graph: &Graph, id: NodeId, mut finding: Finding) -> Finding {
    finding.details.extend(consequences(forest, graph, id));
    finding
}
