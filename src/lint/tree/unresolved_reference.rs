use foldhash::{HashMap, HashSet};

use super::TreeView;
use super::losses::{BaseView, LostObject};
use super::references::{ClusterReference, ReferenceRole, SOURCE_KINDS};
use super::unseen_providers::{UnseenProvider, is_made_up};
use crate::base::spelling::closest;
use crate::gitops::{Fate, NodeId, ObjectName};
use crate::manifest::{FieldPath, field};
use crate::model::finding::{Example, Finding, Group, Label, Rule, Severity};
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "unresolved-reference",
    summary: "An object names one that its cluster does not get, or no longer gets.",
    severity: Severity::Error,
    finds: "With `--base`, a reference to a source, project, namespace, Secret, ConfigMap, claim, service account, \
            class, issuer or store that the change deletes, in any deploy of the cluster. That includes what an \
            ExternalSecret or the like no longer makes. Also a new reference that nothing meets, in a cluster that gets \
            such objects from this repository. It is a warning where something unchecked may provide the object. An \
            optional reference, and an object that is not pruned, give nothing. Without `--base`, only a misspelt \
            source is found.",
    why: "An owner without its source or project is never applied, nor an object without its namespace. A pod \
          without its Secret, ConfigMap or claim does not start, which may show only at its next restart.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/all.yaml
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1m, url: \"https://example.com/fleet\"}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: flux-system, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./clusters/prod
  sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./shop
  sourceRef: {kind: GitRepository, name: flux-sytem}
---
# file: shop/namespace.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop}
",
    },
    remedy: "Keep the object until nothing names it, or correct the name. If something outside the repository makes \
             it, ignore the finding on the object that refers to it.",
    source: "https://kubernetes.io/docs/concepts/configuration/secret/#restriction-secret-must-exist",
};

/// With this many targets of a kind provided at the base, the repository is taken to be where they come from.
const MIN_PROVIDED: usize = 5;
/// That still holds if one in this many comes from elsewhere, as the source and the keys of a bootstrap do.
const PROVIDED_PER_EXCEPTION: usize = 10;

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let (mut findings, mut reported) = (Vec::new(), HashSet::default());
    // Each of these takes a look at the whole cluster, and many references have one target.
    let (mut origins, mut unseen, mut is_replaced) = (HashMap::default(), HashMap::default(), HashMap::default());
    let mut revisions: HashMap<NodeId, NodeReferences> = HashMap::default();
    let unmet = view.unmet_references();
    for reference in unmet.iter().filter(|reference| !is_made_up(&reference.target)) {
        let ClusterReference { id, cluster, target, .. } = reference;
        // One finding for each holder of a Secret, but for each deploy to a namespace.
        let holder = (reference.role != ReferenceRole::Namespace).then(|| reference.holder.address());
        if !reported.insert((*id, holder, target.clone())) {
            continue;
        }
        let finding = match view.lost(*cluster, target) {
            Some(lost) if lost.fate.is_deletion() => {
                let is_replaced =
                    is_replaced.entry((cluster, target)).or_insert_with(|| view.may_be_replaced(reference));
                Some(of_lost(view, reference, &lost, *is_replaced))
            }
            Some(_) => None,
            None if view.base.is_none() => of_misspelt_source(view, reference),
            None if view.is_new(reference) && is_essential(reference) => {
                let origins = origins
                    .entry((cluster, family(&target.kind)))
                    .or_insert_with(|| TargetOrigins::at_base(view, reference));
                // An owner that applies nothing without the target cannot be the one that provides it.
                let may_provide =
                    |by: Option<NodeId>| by.is_none_or(|by| !view.tree[by].resolution.requires.contains(target));
                let unseen = unseen
                    .entry((cluster, target))
                    .or_insert_with(|| view.unseen_provider(reference, may_provide, |_, _| true));
                let revisions = revisions.entry(*id).or_insert_with(|| NodeReferences::of(view, *id));
                of_new(view, reference, *origins, *unseen, revisions)
            }
            None => None,
        };
        findings.extend(finding.map(|finding| (*id, finding)));
    }
    findings
}

/// Whether the holder certainly fails without the target. A route without its Service may still count as ready.
fn is_essential(ClusterReference { role, target, .. }: &ClusterReference) -> bool {
    match role {
        ReferenceRole::Link => ["Secret", "Store", "Issuer"].iter().any(|ending| target.kind.ends_with(ending)),
        role => *role != ReferenceRole::Values,
    }
}

fn family(kind: &str) -> &str {
    if SOURCE_KINDS.contains(&kind) { "source" } else { kind }
}

fn of_lost(view: &TreeView, reference: &ClusterReference, lost: &LostObject, may_be_replaced: bool) -> Finding {
    let target = &reference.target;
    let condition = match lost.fate {
        _ if may_be_replaced => ", unless something unchecked now provides it".to_owned(),
        Fate::DeletedIf(condition) => format!(" if {condition}"),
        _ if reference.role == ReferenceRole::Values => " if its chart uses that value".to_owned(),
        _ => String::new(),
    };
    let cause = match lost.origin.kind() == target.kind {
        true => "which the change deletes".to_owned(),
        false => format!("which {} no longer makes", lost.origin),
    };
    let is_certain = condition.is_empty() && is_essential(reference);
    let help = match Intended::find(view, reference) {
        Some(intended) => intended.help,
        None => format!("Keep {}/{} until nothing names it, or name what takes its place.", target.kind, target.name),
    };
    finding(view, reference, is_certain, &cause, &condition).related(lost.label(target)).help(help)
}

fn of_misspelt_source(view: &TreeView, reference: &ClusterReference) -> Option<Finding> {
    let is_known = view.tree[reference.id].resolution.found.iter().any(|it| it.name() == reference.target.name);
    if is_known || !view.is_deployed(reference.id) {
        return None;
    }
    let intended = Intended::find(view, reference)?;
    let unseen = view.unseen_provider(reference, |_| true, |_, _| true);
    if unseen > UnseenProvider::Possible || view.tree.is_named_by_bootstrap(&reference.target.name) {
        return None;
    }
    Some(unprovided(view, reference, unseen == UnseenProvider::None, Some(intended)))
}

fn of_new(
    view: &TreeView,
    reference: &ClusterReference,
    origins: TargetOrigins,
    unseen: UnseenProvider,
    revisions: &NodeReferences,
) -> Option<Finding> {
    let (tree, ClusterReference { id, cluster, target, .. }) = (view.tree, reference);
    let is_in_other_tree = |other: usize| view.may_be_one_cluster(*cluster, other) && view.providers(other).has(target);
    if view.written(target).any(|it| !it.is_unlisted)
        || tree.is_named_by_bootstrap(&target.name)
        || (0..tree.clusters.len()).any(is_in_other_tree)
    {
        return None;
    }
    let (intended, was_met) = (Intended::find(view, reference), was_met(view, reference, revisions));
    let is_from_here = origins.unprovided * PROVIDED_PER_EXCEPTION <= origins.provided;
    let is_self_contained = view.is_deployed(*id) && *cluster == tree[*id].home;
    // Stores, issuers and classes often come with the cluster, so they count only where the repository has some.
    let may_be_first = reference.role != ReferenceRole::Link && !target.kind.ends_with("Class");
    let is_all_in_sight = is_from_here
        && reference.role != ReferenceRole::Credential
        && (is_self_contained && (may_be_first || origins.provided > 0) || origins.provided >= MIN_PROVIDED);
    let is_often_external = !may_be_first || matches!(target.kind.as_str(), "Secret" | "ServiceAccount");
    let is_typo = was_met && intended.is_some();
    let is_certain = match unseen {
        UnseenProvider::Likely | UnseenProvider::AtRunTime if is_typo => false,
        UnseenProvider::Likely if was_met => false,
        UnseenProvider::Likely | UnseenProvider::AtRunTime => return None,
        _ if !(was_met || is_all_in_sight || intended.is_some()) => return None,
        UnseenProvider::Possible => is_typo,
        UnseenProvider::None if was_met => is_typo || is_from_here && reference.role != ReferenceRole::Credential,
        // A person or a cloud's tool may make it, unless this cluster shows that none does.
        UnseenProvider::None if is_often_external && intended.is_none() => {
            origins.unprovided == 0 && origins.provided >= MIN_PROVIDED
        }
        UnseenProvider::None => is_all_in_sight,
    };
    Some(unprovided(view, reference, is_certain, intended))
}

/// The kind and the name of an object that holds a reference.
type HolderName<'a> = (&'a str, &'a str);

fn holder_name<'a>(reference: &ClusterReference<'a>) -> HolderName<'a> {
    (reference.holder.kind(), reference.holder.name())
}

/// What one node refers to in both revisions.
struct NodeReferences<'a> {
    at_base: HashMap<(HolderName<'a>, FieldPath), ClusterReference<'a>>,
    now: HashSet<(HolderName<'a>, ObjectName)>,
}

impl<'a> NodeReferences<'a> {
    fn of(view: &TreeView<'a>, id: NodeId) -> Self {
        let before = view.base.as_deref().and_then(|base| Some(base.view.references(base.change.predecessors[id]?)));
        let mut at_base = HashMap::default();
        for old in before.unwrap_or_default() {
            at_base.entry((holder_name(&old), old.field.clone())).or_insert(old);
        }
        Self { at_base, now: view.references(id).into_iter().map(|new| (holder_name(&new), new.target)).collect() }
    }
}

/// Whether the same field named an object that the base provides, and that the holder no longer names.
fn was_met(view: &TreeView, reference: &ClusterReference, revisions: &NodeReferences) -> bool {
    let Some(BaseView { view: base, .. }) = view.base.as_deref() else { return false };
    let holder = holder_name(reference);
    revisions.at_base.get(&(holder, reference.field.clone())).is_some_and(|old| {
        let is_provided = base.providers(old.cluster).has(&old.target)
            || base.written(&old.target).any(|it| !it.is_unlisted)
            || closest(&reference.target.name, [&*old.target.name]).is_some();
        is_provided && !revisions.now.contains(&(holder, old.target.clone()))
    })
}

fn unprovided(view: &TreeView, reference: &ClusterReference, is_certain: bool, intended: Option<Intended>) -> Finding {
    let condition =
        if is_certain { "" } else { ", unless that comes from something unchecked or from outside this repository" };
    let finding = finding(view, reference, is_certain, "which nothing deploys", condition);
    match intended {
        Some(Intended { label, help }) => finding.related(label).help(help),
        None => finding.help(format!("Deploy that {}, or correct the name.", reference.target.kind)),
    }
}

fn finding(view: &TreeView, reference: &ClusterReference, is_certain: bool, cause: &str, condition: &str) -> Finding {
    let ClusterReference { id, holder, verb, target, .. } = reference;
    let outcome = match reference.role {
        ReferenceRole::Setting | ReferenceRole::Namespace => "it cannot be applied",
        ReferenceRole::Pod | ReferenceRole::Values => "its new pods cannot start",
        ReferenceRole::Credential | ReferenceRole::Link => "it stops working",
    };
    let rendered = view.tree[*id].rendered();
    let is_pinned = !view.tree[*id].resolution.pinned_revisions.is_empty();
    let is_own_setting = holder.address() == view.tree[*id].owner.object.address();
    let is_made_up = !is_own_setting && (rendered.lacks_values() || !rendered.stand_ins.is_empty() || is_pinned);
    let severity = if is_certain && !is_made_up { Severity::Error } else { Severity::Warning };
    let subject = Label::new(holder, reference.field.clone(), "nothing provides this");
    let message = format!("{holder} {verb} {target}, {cause}, so {outcome}{condition}");
    view.finding(&RULE, severity, *id, subject, message).group(Group::new(target.to_string()))
}

/// How many of the objects of one kind that the base refers to come from the repository, and how many do not.
#[derive(Clone, Copy, Default)]
struct TargetOrigins {
    provided: usize,
    unprovided: usize,
}

impl TargetOrigins {
    fn at_base(view: &TreeView, reference: &ClusterReference) -> Self {
        let mut origins = Self::default();
        let Some(BaseView { change, view: base }) = view.base.as_deref() else { return origins };
        let Some(cluster) = change.old_clusters[reference.cluster] else { return origins };
        // An unchecked or unrendered chart is likely to provide what is missing in its own namespace.
        let deferred = change.base.clusters[cluster].deployers.iter().filter(|&&id| change.base[id].is_deferred());
        let unseen = base.unseen(cluster).chain(deferred.map(|&id| Some(id)));
        let unseen: HashSet<&str> = unseen.filter_map(|by| change.base.namespace_of(by)).collect();
        for (target, role) in base.targets(cluster) {
            if family(&target.kind) != family(&reference.target.kind) || *role == ReferenceRole::Credential {
                continue;
            }
            if base.providers(cluster).has(target) || base.written(target).next().is_some() {
                origins.provided += 1;
            } else if !base.is_preinstalled(target) && !is_made_up(target) && !unseen.contains(&*target.namespace) {
                origins.unprovided += 1;
            }
        }
        origins
    }
}

/// The object that a reference seems to mean.
struct Intended {
    label: Label,
    help: String,
}

impl Intended {
    fn find(view: &TreeView, ClusterReference { cluster, target, .. }: &ClusterReference) -> Option<Self> {
        let new = |object, text: &str, help: String| Self {
            label: Label::new(object, field!["metadata", "name"], text),
            help,
        };
        if let Some(unlisted) = view.written(target).find(|it| it.is_unlisted) {
            let help = "Add its file to the `resources` of the kustomization beside it.".to_owned();
            return Some(new(unlisted.object, "no kustomization lists this", help));
        }
        let providers = view.providers(*cluster);
        if let Some(peer) = providers.closest(target) {
            let name = &peer.key.name;
            return Some(new(peer.object, "this has a similar name", format!("Did you mean `{name}`?")));
        }
        // Namesakes of a Secret or a ConfigMap in other namespaces are common, and mean nothing.
        let kinds = SOURCE_KINDS.into_iter().filter(|_| SOURCE_KINDS.contains(&target.kind.as_str()));
        let peer = kinds.flat_map(|kind| providers.namesakes(&ObjectName::new(kind, "", &target.name))).next()?;
        let help = format!("Did you mean {}? Give the reference its `kind` and `namespace`.", peer.key);
        Some(new(peer.object, "this has the name", help))
    }
}
