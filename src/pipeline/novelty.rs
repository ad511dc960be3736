//! Tells the findings that a change brings from those that its base has too, by deploy and cause.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::base::order::Order;
use crate::deploys::{Deploy, DeployId, Reach, ReachedDeploy, Repository};
use crate::gitops::OwnerKind;
use crate::lint::{depends_on_cycle, refused_deploy};
use crate::locate::DeployFinding;
use crate::manifest::{Object, Step};
use crate::model::finding::Severity;
use crate::model::release::Operation;

/// What makes two findings the same fault. It holds no position, so it survives edits around the fault.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Fault {
    /// As the base calls it.
    deploy: Option<DeployId>,
    rule: &'static str,
    /// The subject, and then the other objects in order of name.
    objects: Vec<String>,
    /// The keys that lead to the subject's field.
    field: Vec<String>,
    /// The field's value, where that is a scalar, such as the name of a missing Secret.
    value: Option<String>,
}

/// The findings of one revision, with the deploys that were judged for them.
pub struct RevisionFindings<'a> {
    pub repository: &'a Repository,
    pub deploys: &'a [&'a Deploy],
    pub findings: &'a [DeployFinding<'a>],
}

/// The cluster, kind and name of each object whose name can change while it stays the same object.
type ChangeableNames = HashSet<(String, String, String)>;

/// For each finding of `today`, whether the base has it too, and at least as severe.
pub fn are_old(
    reach: &Reach,
    reached: &[ReachedDeploy],
    today: &RevisionFindings,
    base: &RevisionFindings,
) -> Vec<bool> {
    let predecessors: HashMap<&DeployId, &Deploy> =
        reached.iter().filter_map(|it| Some((&it.deploy.id, it.predecessor?))).collect();
    let at_base = |id: &DeployId| predecessors.get(id).map_or_else(|| reach.old_id(id), |old| old.id.clone());
    let (new_names, old_names) = (today.changeable_names(&at_base), base.changeable_names(&DeployId::clone));
    let mut accepted: HashMap<(Fault, usize), Severity> = HashMap::default();
    for (at, fault) in base.faults(&DeployId::clone, &new_names) {
        // Made-up values keep a finding from being an error, so it is no worse for having become one.
        let is_capped = base.findings[at].deploy.is_some_and(|deploy| deploy.rendered.has_made_up_values);
        let severity = base.findings[at].finding.severity;
        let severity = if is_capped && severity == Severity::Warning { Severity::Error } else { severity };
        accepted.entry(fault).and_modify(|known| *known = severity.max(*known)).or_insert(severity);
    }
    let mut are_old = vec![false; today.findings.len()];
    for (at, fault) in today.faults(&at_base, &old_names) {
        are_old[at] = accepted.get(&fault).is_some_and(|severity| *severity >= today.findings[at].finding.severity);
    }
    are_old
}

impl RevisionFindings<'_> {
    fn changeable_names(&self, at_base: &dyn Fn(&DeployId) -> DeployId) -> ChangeableNames {
        let (mut names, tree) = (HashSet::default(), &self.repository.tree);
        for deploy in self.deploys {
            let id = at_base(&deploy.id);
            let objects = deploy.rendered.objects.iter().filter(|object| has_changeable_name(object));
            names.extend(objects.map(|object| name_in(Some(&id), object)));
        }
        names.extend(tree.ids().map(|id| name_in(Some(&at_base(self.repository.id_of(id))), &tree[id].owner.object)));
        names
    }

    /// The fault of each finding by its position, with how many of the same come before it in its deploy, worst first.
    fn faults(&self, at_base: &dyn Fn(&DeployId) -> DeployId, other: &ChangeableNames) -> Vec<(usize, (Fault, usize))> {
        let mut order: Vec<usize> = (0..self.findings.len()).collect();
        order.order_by_key(|&at| Reverse(self.findings[at].finding.severity));
        let mut counts: HashMap<(Option<&DeployId>, Option<Operation>, Fault), usize> = HashMap::default();
        let numbered = |at: usize| {
            let found = &self.findings[at];
            let fault = Fault::of(found, found.id.map(at_base), other);
            let count = counts.entry((found.id, found.rendered_for, fault.clone())).or_default();
            *count += 1;
            (at, (fault, *count))
        };
        order.into_iter().map(numbered).collect()
    }
}

impl Fault {
    /// An object that the `other` revision has under no such name is taken to have been renamed.
    fn of(DeployFinding { finding, .. }: &DeployFinding, deploy: Option<DeployId>, other: &ChangeableNames) -> Self {
        let is_renamed =
            |object: &Object| has_changeable_name(object) && !other.contains(&name_in(deploy.as_ref(), object));
        let describe = |object: &Object| match is_renamed(object) {
            true => format!("{} {}", object.kind(), object.template().unwrap_or_default()),
            false => format!("{object} {}", object.namespace().unwrap_or_default()),
        };
        let mut objects: Vec<String> = finding.labels().map(|label| describe(&label.object)).collect();
        if finding.rule.id == depends_on_cycle::RULE.id {
            // A cycle can be told from any of its members, so it belongs to their cluster.
            objects.sort();
            objects.push(cluster_of(deploy.as_ref()));
            return Self { deploy: None, rule: finding.rule.id, objects, field: Vec::new(), value: None };
        }
        objects[1..].sort();
        objects.dedup();
        let subject = &finding.subject;
        let keys = subject
            .field
            .0
            .iter()
            .filter_map(|step| if let Step::Key(key) = step { Some(key.to_string()) } else { None });
        let scalar = subject.field.find(subject.object.value()).filter(|it| !it.is_object() && !it.is_array());
        let value =
            scalar.filter(|_| !finding.labels().any(|label| is_renamed(&label.object))).map(ToString::to_string);
        // A tool's own words tell one refusal from another, less the line numbers in them.
        let said = finding.message.split_once(": ").filter(|_| finding.rule.id == refused_deploy::RULE.id);
        let value = said.map(|(_, said)| said.replace(|character: char| character.is_ascii_digit(), "")).or(value);
        // How a folder's files are grouped depends on which other files it holds.
        let deploy = match deploy {
            Some(DeployId::Files { folder, .. }) => Some(DeployId::Files { folder, variant: None }),
            other => other,
        };
        Self { deploy, rule: finding.rule.id, objects, field: keys.collect(), value }
    }
}

/// A template or a generator may put a version or a hash in a name, and an owner can be renamed and go on deploying.
fn has_changeable_name(object: &Object) -> bool {
    object.source().and_then(|source| source.path()).is_none() || OwnerKind::of(object).is_some()
}

fn name_in(deploy: Option<&DeployId>, object: &Object) -> (String, String, String) {
    (cluster_of(deploy), object.kind().to_owned(), object.name().to_owned())
}

/// Empty for a deploy with no owner.
fn cluster_of(deploy: Option<&DeployId>) -> String {
    if let Some(DeployId::Owned { cluster, .. }) = deploy { cluster.clone() } else { String::new() }
}
