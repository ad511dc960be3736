//! The objects that a cluster has at the base, and that nothing provides after the change.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::TreeView;
use super::providers::Provider;
use super::references::{ClusterReference, ReferenceRole, SOURCE_KINDS};
use super::unseen_providers::UnseenProvider;
use crate::base::namesakes::Namesakes;
use crate::gitops::{Fate, Node, NodeId, ObjectName, TreeChange, UndeployedObject};
use crate::manifest::{Object, field};
use crate::model::finding::Label;
use crate::model::release::{is_built_in, link_targets};
use crate::render::chart::ChartContents;

/// The base of a change, as the rules see it.
pub struct BaseView<'a> {
    pub change: &'a TreeChange<'a>,
    pub view: TreeView<'a>,
}

/// An object that no owner deploys, with its own key or with that of something which it makes.
pub type NamedUndeployed<'a> = (ObjectName, &'a UndeployedObject<'a>);

pub struct LostObject<'a> {
    /// The object as the base has it, or the one whose controller created it.
    pub origin: &'a Object,
    pub fate: Fate,
}

impl LostObject<'_> {
    pub fn label(&self, target: &ObjectName) -> Label {
        let text = match self.origin.kind() == target.kind {
            true => "the base has it here".to_owned(),
            false => format!("at the base, this makes {}/{}", target.kind, target.name),
        };
        Label::new(self.origin, field!["metadata", "name"], text)
    }
}

impl<'a> TreeView<'a> {
    /// What became of an object that no deploy of the cluster provides now. `None` if the base lacked it too.
    pub(super) fn lost(&self, cluster: usize, target: &ObjectName) -> Option<LostObject<'a>> {
        let BaseView { change, view: base } = self.base.as_deref()?;
        let providers: Vec<&Provider> = base.providers(change.old_clusters[cluster]?).of_key(target).collect();
        // A root that deploys itself has each object twice, and the node's copy shows what is pruned.
        let has_node = providers.iter().any(|provider| provider.by.is_some());
        let lost = providers.into_iter().filter(|provider| provider.by.is_some() == has_node);
        let lost =
            lost.map(|provider| LostObject { origin: provider.object, fate: self.fate(change, cluster, provider) });
        lost.min_by_key(|lost| lost.fate).or_else(|| {
            let is_setting = target.kind == "AppProject" || SOURCE_KINDS.contains(&target.kind.as_str());
            let old = base.written(target).find(|old| is_setting && !old.is_unlisted)?;
            let fate = if self.written(target).next().is_some() { Fate::Kept } else { Fate::DeletedWithRoot };
            Some(LostObject { origin: old.object, fate })
        })
    }

    fn fate(&self, change: &TreeChange, cluster: usize, old: &Provider) -> Fate {
        let maker = old.object;
        if maker.kind() == old.key.kind {
            return change.fate(old.by, maker);
        }
        // No tool deletes a namespace that it has created, and an ExternalSecret can be told to leave its Secret.
        if old.key.kind == "Namespace" || maker["spec"]["target"]["creationPolicy"] == "Orphan" {
            return Fate::Kept;
        }
        let maker_key = ObjectName::of(maker, change.base.namespace_of(old.by));
        let stays = self.providers(cluster).has(&maker_key);
        let fate = if stays { Fate::Deleted } else { change.fate(old.by, maker) };
        match maker.kind() {
            "Certificate" | "Ingress" => fate.min(Fate::DeletedIf("cert-manager removes it, or once it has expired")),
            _ => fate,
        }
    }

    /// The undeployed objects that may be the target, or make it. An overlay may yet give one its namespace.
    pub(super) fn written(&self, target: &ObjectName) -> impl Iterator<Item = &'a UndeployedObject<'a>> {
        let by_name = self.undeployed_by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Namesakes<NamedUndeployed>> = HashMap::default();
            for undeployed in self.undeployed {
                for key in self.made_by(undeployed.object).into_iter().chain([ObjectName::of(undeployed.object, None)])
                {
                    let namesakes = by_name.entry((key.kind.clone(), key.name.clone())).or_default();
                    namesakes.push(&key.namespace.clone(), (key, undeployed));
                }
            }
            by_name
        });
        let namesakes = by_name.get(&(target.kind.clone(), target.name.clone())).into_iter();
        let candidates = namesakes.flat_map(|namesakes| namesakes.candidates(&target.namespace));
        candidates.filter(|(key, _)| key.may_be(target)).map(|(_, undeployed)| *undeployed)
    }

    /// What the controller of a custom resource creates for it.
    fn made_by(&self, object: &Object) -> Vec<ObjectName> {
        let entry = self.settings.catalog.entry(object.group(), object.kind()).filter(|_| !is_built_in(object.group()));
        let mut made = Vec::new();
        for link in entry.iter().flat_map(|entry| &entry.provides) {
            for target in link_targets(link, object, object.namespace()) {
                let namespace = target.namespace.unwrap_or_default();
                made.extend(link.kinds.iter().map(|kind| ObjectName::new(kind, &namespace, &target.name)));
            }
        }
        made
    }

    /// Whether something that the change brings, or a file that is applied by hand, may provide a lost object.
    pub(super) fn may_be_replaced(&self, reference: &ClusterReference) -> bool {
        let Some(BaseView { change, view: base }) = self.base.as_deref() else { return false };
        let is_newly_unseen = |by: Option<NodeId>| {
            by.is_some_and(|by| {
                let (node, old) = (&self.tree[by], change.predecessors[by].map(|old| &change.base[old]));
                let gaps = |node: &'a Node| node.rendered().gaps.iter().map(|gap| &gap.reason);
                old.is_none_or(|old| !old.charts().eq(node.charts()) || !gaps(old).eq(gaps(node)))
            })
        };
        let is_new = |by: Option<NodeId>, object: &Object| {
            let key = ObjectName::of(object, self.tree.namespace_of(by));
            let old_cluster = change.old_clusters[reference.cluster];
            old_cluster.is_none_or(|old| !base.providers(old).of_key(&key).any(|old| old.object.is_like(object)))
        };
        let has_gained_it = |other: usize| {
            self.may_be_one_cluster(reference.cluster, other)
                && self.providers(other).has(&reference.target)
                && change.old_clusters[other].is_none_or(|old| !base.providers(old).has(&reference.target))
        };
        let is_applied_by_hand = |it: &UndeployedObject| {
            !it.is_unlisted && self.tree.context.written_in(it.object).is_some_and(|file| !change.base.claims(&file))
        };
        self.unseen_provider(reference, is_newly_unseen, is_new) > UnseenProvider::None
            || self.written(&reference.target).any(is_applied_by_hand)
            || (0..self.tree.clusters.len()).any(has_gained_it)
    }

    /// [`TreeView::lost_in`] for each cluster.
    fn lost_by_cluster(&self) -> Vec<Vec<&ObjectName>> {
        let altered =
            self.change().into_iter().flat_map(|change| change.replaced.iter().map(|&id| change.base[id].target));
        let altered_clusters: HashSet<usize> = altered.collect();
        (0..self.tree.clusters.len()).map(|cluster| self.lost_in(cluster, &altered_clusters)).collect()
    }

    /// The objects that the change deletes from a cluster, or that it stops a controller from creating.
    fn lost_in(&self, cluster: usize, altered_clusters: &HashSet<usize>) -> Vec<&ObjectName> {
        let Some(BaseView { change, view: base }) = self.base.as_deref() else { return Vec::new() };
        let Some(old) = change.old_clusters[cluster] else { return Vec::new() };
        let roots = |view: &TreeView, cluster: usize| -> Vec<_> {
            view.tree.clusters[cluster].roots.iter().map(|&root| Arc::as_ptr(&view.tree.roots[root].rendered)).collect()
        };
        if !altered_clusters.contains(&old) && roots(self, cluster) == roots(base, old) {
            return Vec::new();
        }
        let absent = base.providers(old).all().filter(|provider| !self.providers(cluster).has(&provider.key));
        absent.filter(|old| self.fate(change, cluster, old).is_deletion()).map(|provider| &provider.key).collect()
    }

    /// The references that the change may have broken, and that no rendered deploy meets.
    pub(super) fn unmet_references(&self) -> Vec<ClusterReference<'a>> {
        let has_loss: Vec<bool> = self.lost_by_cluster().iter().map(|lost| !lost.is_empty()).collect();
        let is_changed = |id: NodeId| self.change().is_some_and(|change| change.is_changed[id]);
        let of_node = |id: NodeId| match is_changed(id) || has_loss[self.tree[id].target] {
            true => self.references(id),
            false => self.references_of_owner(id),
        };
        let references = self.tree.ids().flat_map(of_node);
        let is_unmet = |it: &ClusterReference| {
            // Most runs then need no index of the whole cluster.
            self.tree.clusters[it.cluster].objects.get(&it.target).is_none()
                && (self.base.is_some() || SOURCE_KINDS.contains(&it.target.kind.as_str()))
                && !self.is_preinstalled(&it.target)
                && !self.providers(it.cluster).has(&it.target)
        };
        references.filter(is_unmet).collect()
    }

    /// The unrendered charts that may use what the change deletes, or provide what it newly refers to.
    pub fn charts_to_render(&self) -> Vec<NodeId> {
        let tree = self.tree;
        let deferred: Vec<NodeId> = tree.ids().filter(|&id| tree[id].is_deferred()).collect();
        if deferred.is_empty() || self.base.is_none() {
            return Vec::new();
        }
        let mut lost = self.lost_by_cluster();
        lost.iter_mut().for_each(|keys| keys.retain(|key| is_named_by_charts(&key.kind)));
        let mut unmet = self.unmet_references();
        unmet.retain(|it| self.lost(it.cluster, &it.target).is_none() && self.is_new(it));
        let unmet: HashSet<(usize, &ObjectName)> = unmet.iter().map(|it| (it.cluster, &it.target)).collect();
        let bears_on_it = |&id: &NodeId| {
            let (node, namespace) = (&tree[id], tree.namespace_of(Some(id)));
            let wanted = || unmet.iter().filter(|(cluster, _)| *cluster == node.target).map(|(_, key)| *key);
            if lost[node.target].is_empty() && wanted().next().is_none() {
                return false;
            }
            let names = |chart: &ChartContents, key: &ObjectName| {
                chart.mentions(&key.name) && (!has_namespace(&key.kind) || chart.mentions(&key.namespace))
            };
            let may_provide = |chart: &ChartContents, key: &ObjectName| {
                namespace == Some(&key.namespace) && !SOURCE_KINDS.contains(&key.kind.as_str())
                    || chart.mentions(&key.name)
                    || key.namespace.is_empty() && chart.may_write(&key.kind)
            };
            tree.chart_contents(id).iter().any(|chart| {
                lost[node.target].iter().any(|key| names(chart, key)) || wanted().any(|key| may_provide(chart, key))
            })
        };
        deferred.into_iter().filter(bears_on_it).collect()
    }

    /// Whether the change brings a reference, to a target that nothing at the base refers to.
    pub(super) fn is_new(&self, reference: &ClusterReference) -> bool {
        let Some(BaseView { change, view: base }) = self.base.as_deref() else { return false };
        // What could not be rendered at the base may have had the same reference.
        let was_seen = |id: NodeId| {
            change.predecessors[id]
                .is_none_or(|old| change.base[old].rendered().is_complete() || !self.tree[id].rendered().is_complete())
        };
        change.is_changed[reference.id]
            && reference.role != ReferenceRole::Values
            && self.tree.lineage(reference.id).all(was_seen)
            && change.old_clusters[reference.cluster]
                .is_some_and(|old| !base.targets(old).contains_key(&reference.target))
    }
}

fn has_namespace(kind: &str) -> bool {
    kind != "Namespace" && !kind.starts_with("Cluster") && !kind.ends_with("Class")
}

/// Whether a chart may well refer to an object of this kind that another deploy applies.
fn is_named_by_charts(kind: &str) -> bool {
    ["Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount", "Namespace", "Gateway"].contains(&kind)
        || ["Class", "Issuer", "Store"].iter().any(|ending| kind.ends_with(ending))
}
