//! The rules that need the whole tree, a file each. Their examples are small repositories: a line `# file: PATH`
//! begins each file.

mod dangling_health_check;
mod missing_dependency;
mod resource_beside_its_crd;
mod short_parent_timeout;
mod wait_cycle;

use crate::manifest::{FieldPath, Object};
use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::Settings;
use crate::repo::fix_target::is_same;
use crate::repo::tree::forest::{Forest, NodeId};
use crate::repo::tree::graph::Graph;
use crate::repo::tree::owner::Kind;

pub const OWN: &[&Rule] = &[
    &dangling_health_check::RULE,
    &missing_dependency::RULE,
    &resource_beside_its_crd::RULE,
    &short_parent_timeout::RULE,
];

pub struct Scene<'a> {
    pub forest: &'a Forest,
    pub graph: &'a Graph,
    pub settings: &'a Settings,
}

pub fn run(tree: &crate::repo::tree::Tree, settings: &Settings) -> Vec<Finding> {
    let scene = &Scene { forest: tree.forest(), graph: &tree.waits(&settings.facts), settings };
    let checks = [
        dangling_health_check::check,
        missing_dependency::check,
        resource_beside_its_crd::check,
        short_parent_timeout::check,
        wait_cycle::check,
    ];
    checks.into_iter().flat_map(|check| check(scene)).collect()
}

/// How much of what is applied to a cluster is in sight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    /// A folder or an overlay could not be followed, and may hold anything.
    Partial,
    /// Only charts are lacking, which seldom hold Flux's own objects.
    ButCharts,
    Whole,
}

impl Scene<'_> {
    fn coverage(&self, cluster: usize) -> Coverage {
        // The Flux Operator makes objects of any kind from these.
        if self.forest.objects_in(cluster).any(|(_, object)| object.is("fluxcd.controlplane.io", "ResourceSet")) {
            return Coverage::Partial;
        }
        let lacking =
            self.forest.applied_to(cluster).filter(|(_, deployed)| !deployed.complete || deployed.lacks_values);
        let is_chart = |id: Option<NodeId>| id.is_some_and(|id| self.forest[id].owner.kind == Kind::HelmRelease);
        lacking
            .map(|(id, _)| if is_chart(id) { Coverage::ButCharts } else { Coverage::Partial })
            .min()
            .unwrap_or(Coverage::Whole)
    }

    fn coverages(&self) -> Vec<Coverage> {
        (0..self.forest.clusters.len()).map(|cluster| self.coverage(cluster)).collect()
    }

    fn label(&self, id: NodeId, field: FieldPath, text: impl Into<String>) -> Label {
        Label::new(&self.forest[id].owner.object, field, text)
    }

    /// A finding on which the node `id` sticks.
    fn finding(&self, rule: &'static Rule, severity: Severity, id: NodeId, subject: Label, message: String) -> Finding {
        let mut finding = Finding::new(rule, severity, subject, message);
        finding.waiters = vec![self.forest[id].owner.kind.waiter()];
        if self.forest.clusters.len() > 1 {
            finding.details.push(format!("Seen{}.", crate::repo::tree::radius::in_cluster(self.forest, id)));
        }
        finding
    }
}

/// The nearest of `names` to one that may be misspelt.
fn near_miss<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let distances = names.map(|other| (strsim::damerau_levenshtein(name, other), other));
    distances
        .filter(|(distance, _)| (1..=(name.len() / 4).clamp(1, 3)).contains(distance))
        .min()
        .map(|(_, other)| other)
}

/// Leaves one finding where several clusters, or a rule of one unit and one of the tree, give the same.
pub fn drop_repeats(findings: &mut Vec<Finding>) {
    let mut kept: Vec<Finding> = Vec::with_capacity(findings.len());
    let mut by_subject = std::collections::HashMap::<_, Vec<usize>>::new();
    for finding in findings.drain(..) {
        // A cycle can be told from any of its members.
        let subject = (finding.rule.id != "depends-on-cycle").then(|| finding.subject.object.to_string());
        let earlier = by_subject.entry((finding.rule.id, subject)).or_default();
        match earlier.iter().find(|&&at| repeats(&finding, &kept[at])) {
            Some(&at) if kept[at].message == finding.message => {
                let first = &mut kept[at];
                first.severity = first.severity.max(finding.severity);
                let new: Vec<String> =
                    finding.details.into_iter().filter(|line| !first.details.contains(line)).collect();
                first.details.extend(new);
            }
            Some(_) => {}
            None => {
                earlier.push(kept.len());
                kept.push(finding);
            }
        }
    }
    *findings = kept;
}

fn repeats(finding: &Finding, first: &Finding) -> bool {
    let same = |one: &Object, other: &Object| one.same_origin(other) && one.name() == other.name();
    let same_subject = same(&finding.subject.object, &first.subject.object);
    let mut members = std::iter::once(&finding.subject).chain(&finding.related);
    let edits = |finding: &Finding| finding.fixes.iter().flat_map(|fix| fix.edits.clone()).collect::<Vec<_>>();
    match finding.rule.id {
        "depends-on-cycle" => members.any(|label| same(&label.object, &first.subject.object)),
        "depends-on-wrong-kind" => same_subject && finding.subject.field.0.get(2) == first.subject.field.0.get(2),
        _ => {
            let (ours, theirs) = (edits(finding), edits(first));
            let place = |finding: &Finding| finding.subject.location().map(|at| (at.source.name().to_owned(), at.span));
            (finding.message == first.message && finding.waiters == first.waiters && finding.snippet == first.snippet)
                && (same_subject || finding.subject.traced.is_some())
                && place(finding) == place(first)
                && ours.len() == theirs.len()
                && ours.iter().zip(&theirs).all(|(one, other)| is_same(one, other))
        }
    }
}
