//! The findings of `deleted-data` that take both revisions of the tree: an object may move between deploys, and an
//! owner that is removed may take its objects with it.

use super::TreeView;
use super::losses::BaseView;
use super::providers::Provider;
use crate::catalog::ResourceScope;
use crate::gitops::{Fate, NodeId, ObjectName, OwnerKind};
use crate::lint::deleted_data::{finding, loss};
use crate::manifest::Object;
use crate::model::finding::{Finding, Group, Severity};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let Some(base @ BaseView { change, .. }) = view.base.as_deref() else { return Vec::new() };
    let mut findings = Vec::new();
    for &by in &change.replaced {
        let old = &change.base[by];
        // A cluster that is removed whole no longer reads this repository.
        let Some(home) = change.base.lineage(by).last().and_then(|top| change.new_cluster(change.base[top].home))
        else {
            continue;
        };
        let survivor = change.base.lineage(by).find_map(|above| change.successors[above]);
        let Some(id) = survivor.or_else(|| view.tree.clusters[home].members().next()) else { continue };
        let mut own: Vec<Finding> =
            old.rendered().objects.iter().filter_map(|object| of_object(view, base, by, object)).collect();
        if own.is_empty() {
            own.extend(of_generated_application(base, by));
        }
        // The owner that is removed, or else the one that is altered, is the one cause of all that goes with it.
        let removed = change.base.lineage(by).take_while(|&above| change.successors[above].is_none()).last();
        let cause = Group::new(change.base[removed.unwrap_or(by)].owner.key.to_string());
        for mut finding in own {
            finding.waiters = vec![old.owner.kind.waiter()];
            if change.base.clusters.len() > 1 {
                finding.details.push(format!("Seen{}.", change.base.in_cluster(by)));
            }
            findings.push((id, finding.group(cause.clone())));
        }
    }
    findings
}

fn of_object(
    view: &TreeView,
    BaseView { change, view: base }: &BaseView,
    by: NodeId,
    object: &Object,
) -> Option<Finding> {
    let (old, catalog) = (&change.base[by], &view.settings.catalog);
    let loss = loss(catalog, object, |lookup, key| base.providers(old.target).with_key(lookup, key))?;
    let mut key = ObjectName::of(object, change.base.namespace_of(Some(by)));
    if catalog.entry(object.group(), object.kind()).is_some_and(|entry| entry.scope == ResourceScope::Cluster) {
        key.namespace.clear();
    }
    let is_it = |provider: &&Provider| provider.object.is(object.group(), object.kind());
    let cluster = change.new_cluster(old.target);
    let heirs: Vec<Option<NodeId>> =
        cluster.iter().flat_map(|&at| view.providers(at).of_key(&key)).filter(is_it).map(|heir| heir.by).collect();
    let had_it = |id: NodeId| {
        let before = change.predecessors[id];
        before.is_some() && base.providers(old.target).of_key(&key).any(|provider| provider.by == before)
    };
    let owner = &old.owner.key;
    let (cause, verb) = match heirs.iter().flatten().next() {
        _ if change.reinstalls(by) => (format!("{owner} gets another release name or namespace"), "deletes"),
        _ if heirs.iter().flatten().any(|&heir| had_it(heir)) => return None,
        Some(&heir) => (format!("{key} moves from {owner} to {}", view.tree[heir].owner.key), "may first delete"),
        None if !heirs.is_empty() => return None,
        None if change.successors[by].is_none() => (format!("The change removes {owner}"), "deletes"),
        None => (format!("{owner} no longer has {object}"), "deletes"),
    };
    let condition = condition(change.fate(Some(by), object))?;
    let waiter = old.owner.kind.waiter();
    Some(finding(object, waiter, format!("{cause}, so {waiter} {verb} {key}, and {loss}{condition}")))
}

/// An Application that its ApplicationSet drops. If its folder goes too the change plainly means to, so that is a note
/// where a part that was not seen may hold data, and else nothing.
fn of_generated_application(BaseView { change, .. }: &BaseView, by: NodeId) -> Option<Finding> {
    let old = &change.base[by];
    let set = old.parent.filter(|&set| change.base[set].owner.kind == OwnerKind::ApplicationSet)?;
    let (application, rendered) = (&old.owner.object, old.rendered());
    if change.successors[by].is_some() || change.successors[set].is_none() {
        return None;
    }
    let has_its_files = rendered.inputs.iter().any(|input| change.tree.context.files.exists(input));
    if rendered.is_complete() && !has_its_files {
        return None;
    }
    let severity = if has_its_files || rendered.inputs.is_empty() { Severity::Warning } else { Severity::Note };
    let objects = rendered.objects.iter().chain(rendered.objects.is_empty().then_some(application));
    let condition = condition(objects.map(|object| change.fate(Some(by), object)).max()?)?;
    let (set, waiter) = (&change.base[set].owner.object, old.owner.kind.waiter());
    let message =
        format!("{set} no longer makes {application}, so {waiter} deletes it, and all that it deploys{condition}");
    let help = format!(
        "If that is not meant, keep it in the generator, or first give {set} `syncPolicy.preserveResourcesOnDeletion: true`."
    );
    Some(Finding { severity, ..finding(application, waiter, message).help(help) })
}

/// The end of the message, or `None` if nothing is deleted.
fn condition(fate: Fate) -> Option<String> {
    match fate {
        Fate::Unknown | Fate::Kept => None,
        Fate::DeletedIf(condition) => Some(format!(", if {condition}")),
        Fate::DeletedWithRoot => Some(", if the removal is applied to the cluster".to_owned()),
        Fate::Deleted => Some(String::new()),
    }
}
