//! Says of a finding how its object comes to be deployed, and what else it holds up.

use super::graph::{Bond, WaitEdge};
use super::{TreeView, contested_object, short_parent_timeout, unwaited_dependency};
use crate::gitops::NodeId;
use crate::lint::registry::{RuleCheck, rules_where};
use crate::lint::{depends_on_cycle, depends_on_wrong_kind, invalid_annotation};
use crate::model::change::UNKNOWN_FIELD;
use crate::model::finding::{Finding, Severity};
use crate::model::gap::Loss;

const MAX_LINES: usize = 8;

/// Whether a finding is about the settings of a Flux or Argo CD object, and so holds whichever deploy applies that object.
fn is_about_settings(finding: &Finding) -> bool {
    let rules = rules_where(|check| matches!(check, RuleCheck::Owner(_) | RuleCheck::Tree(_)));
    rules.chain([&depends_on_cycle::RULE, &depends_on_wrong_kind::RULE]).any(|rule| rule.id == finding.rule.id)
}

fn stops_its_subject(finding: &Finding) -> bool {
    finding.severity > Severity::Note && is_about_settings(finding) && finding.rule.id != contested_object::RULE.id
}

impl TreeView<'_> {
    /// For a finding among the objects of the node `id`.
    pub fn explain(&self, id: NodeId, finding: &mut Finding) {
        let tree = self.tree;
        if is_about_settings(finding) {
            return;
        }
        let rendered = tree[id].rendered();
        let has_variable = || {
            let lacks_variables = tree.lineage(id).any(|above| tree[above].rendered().has_lost(Loss::Variables));
            let mut labels = finding.labels();
            // No value of a variable makes an unknown field known.
            let is_about_a_key =
                finding.subject.text == UNKNOWN_FIELD && !finding.subject.field.to_string().contains("${");
            lacks_variables && !is_about_a_key && labels.any(|label| label.object.value().to_string().contains("${"))
        };
        if finding.severity == Severity::Error
            && (rendered.lacks_values() || rendered.has_lost(Loss::Everything) || has_variable())
        {
            finding.severity = Severity::Warning;
            finding.details.push("A part of this deploy could not be read, and may change that.".to_owned());
        }
        if finding.severity == Severity::Note || finding.rule.id == invalid_annotation::RULE.id {
            return;
        }
        let mut chain: Vec<String> = tree.lineage(id).map(|above| tree[above].owner.key.to_string()).collect();
        chain.reverse();
        finding.details.push(format!("Deployed{} by {}.", tree.in_cluster(id), chain.join(" → ")));
        finding.details.extend(self.consequences(id));
    }

    /// For a finding on the settings of a Flux object.
    pub fn explain_owner(&self, finding: &mut Finding) {
        // The steps of a cycle say as much already, and the others name both parties.
        let says_it = [depends_on_cycle::RULE.id, short_parent_timeout::RULE.id, unwaited_dependency::RULE.id]
            .contains(&finding.rule.id);
        if stops_its_subject(finding) && !says_it {
            let id = self.tree.nodes_of(&finding.subject.object).next();
            finding.details.extend(id.into_iter().flat_map(|id| self.held_up(id)));
        }
    }

    /// The nodes that one of `findings` on their own settings keeps from getting ready.
    pub fn stuck(&self, findings: &[Finding]) -> Vec<NodeId> {
        let stopped = findings.iter().filter(|finding| stops_its_subject(finding));
        stopped.flat_map(|finding| self.tree.nodes_of(&finding.subject.object)).collect()
    }

    /// What the node holds up while it is stuck, and who then tries again for ever.
    pub(super) fn consequences(&self, id: NodeId) -> Vec<String> {
        self.consequences.get(&id, || self.describe_consequences(id))
    }

    fn describe_consequences(&self, id: NodeId) -> Vec<String> {
        let held = self.graph.held_up_by(&[id]);
        let mut lines = self.describe_held(&held);
        let waiting = held.into_iter().filter(|edge| edge.bond == Bond::Waits);
        for owner in [id].into_iter().chain(waiting.map(|edge| edge.from)).map(|id| &self.tree[id].owner) {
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

    fn held_up(&self, id: NodeId) -> Vec<String> {
        self.held_up.get(&id, || self.describe_held(&self.graph.held_up_by(&[id])))
    }

    fn describe_held(&self, held: &[WaitEdge]) -> Vec<String> {
        let shown = if held.len() > MAX_LINES { MAX_LINES - 1 } else { held.len() };
        let key = |id: NodeId| &self.tree[id].owner.key;
        let mut lines: Vec<String> = held[..shown]
            .iter()
            .map(|edge| format!("It holds up {}, which {} {}.", key(edge.from), edge.verb(), key(edge.to)))
            .collect();
        if held.len() > shown {
            lines.push(format!("It holds up {} more, which `waitlint plan` shows.", held.len() - shown));
        }
        lines
    }
}
