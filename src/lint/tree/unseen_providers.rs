//! Where an object may come from although no rendered deploy of its cluster applies it.

use serde_json::Value;

use super::TreeView;
use super::references::{ClusterReference, SOURCE_KINDS};
use crate::gitops::{Node, NodeId, ObjectName, OwnerKind, STAND_IN};
use crate::manifest::{Fields, Object};
use crate::model::release::is_built_in;
use crate::model::release::pods::{Pods, script};

/// How likely it is that something out of sight provides an object, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum UnseenProvider {
    None,
    /// A deploy that could not be followed may hold anything.
    Possible,
    /// An unchecked deploy goes to the object's namespace, or mentions its name.
    Likely,
    /// An operator's resource, a script or a copied Secret points to the object.
    AtRunTime,
}

/// Whether a name holds a variable, a template or a stand-in, so that the real one is not known.
pub fn is_made_up(key: &ObjectName) -> bool {
    [&key.name, &key.namespace].iter().any(|text| text.contains(['$', '{', '<', '*']) || text.contains(STAND_IN))
}

impl TreeView<'_> {
    /// Whether the cluster, the deploy tool or the scripts that install that make the object.
    pub(super) fn is_preinstalled(&self, target: &ObjectName) -> bool {
        let (kind, name) = (target.kind.as_str(), target.name.as_str());
        let is_made_by_bootstrap = name == "flux-system" && matches!(target.namespace.as_str(), "" | "flux-system");
        is_made_by_bootstrap
            || self.settings.catalog.products(|lists| &lists.preinstalled).any(|known| known.matches(kind, name))
            || kind == "Namespace" && !self.settings.facts.namespace(name).is_empty()
    }

    /// Whether two clusters of the tree may be one, since nothing shows which roots are applied together.
    pub(super) fn may_be_one_cluster(&self, ours: usize, theirs: usize) -> bool {
        let (ours, theirs) = (&self.tree.clusters[ours], &self.tree.clusters[theirs]);
        !(ours.is_bootstrapped || ours.is_named && theirs.is_named)
    }

    /// Only the deploys and the objects that pass the two tests are considered.
    pub(super) fn unseen_provider(
        &self,
        reference: &ClusterReference,
        counts_deploy: impl Fn(Option<NodeId>) -> bool,
        counts_object: impl Fn(Option<NodeId>, &Object) -> bool,
    ) -> UnseenProvider {
        let (tree, ClusterReference { cluster, target, .. }) = (self.tree, reference);
        let is_hint = |(by, object): (Option<NodeId>, &Object)| {
            let namespace = object.namespace().or(tree.namespace_of(by));
            object.address() != reference.holder.address()
                && self.may_create(object, namespace, target)
                && counts_object(by, object)
        };
        let may_fit = |key: &ObjectName| {
            let fits = |written: &str, wanted: &str| match written.split_once("${") {
                Some((start, _)) => wanted.starts_with(start),
                None => written.is_empty() || written == wanted,
            };
            key.is_unresolved()
                && fits(&key.name, &target.name)
                && (target.namespace.is_empty() || fits(&key.namespace, &target.namespace))
        };
        let mut peers = self.providers(*cluster).unresolved(&target.kind).iter();
        if peers.any(|peer| may_fit(&peer.key) && counts_object(peer.by, peer.object))
            || self.hints(*cluster).objects(target).any(is_hint)
        {
            return UnseenProvider::AtRunTime;
        }
        let unseen: Box<dyn Iterator<Item = Option<NodeId>>> = match target.namespace.as_str() {
            "" => Box::new(self.unseen(*cluster)),
            _ => Box::new(self.hints(*cluster).deploys(target)),
        };
        let mut likeliest = UnseenProvider::None;
        for by in unseen.filter(|&by| counts_deploy(by)) {
            likeliest = likeliest.max(by.map_or(UnseenProvider::Possible, |by| self.chance_of(by, target)));
            if likeliest == UnseenProvider::Likely {
                break;
            }
        }
        likeliest
    }

    /// For a deploy that could not be rendered whole. [`super::hints`] must list each deploy that has a chance.
    fn chance_of(&self, id: NodeId, target: &ObjectName) -> UnseenProvider {
        let (node, namespace) = (&self.tree[id], self.tree.namespace_of(Some(id)));
        let is_chart = deploys_chart(node);
        let is_source = SOURCE_KINDS.contains(&target.kind.as_str());
        let is_named = node.charts().any(|chart| mentions(&chart.values, &target.name));
        let is_near = namespace == Some(&target.namespace) || !is_chart && namespace == Some(&target.name);
        // Charts seldom hold Flux's own objects, or the namespace that they are installed in.
        match () {
            _ if is_named || is_near && !(is_chart && is_source) => UnseenProvider::Likely,
            _ if !is_chart && (namespace.is_none() || target.namespace.is_empty()) => UnseenProvider::Possible,
            _ if target.kind == "Namespace" && namespace != Some(&target.name) => UnseenProvider::None,
            _ if target.namespace.is_empty() && target.kind != "AppProject" => UnseenProvider::Possible,
            _ => UnseenProvider::None,
        }
    }

    /// Whether `object`, which goes to `namespace`, may have the target created once it is applied.
    /// [`super::hints`] must list each object for which this holds.
    fn may_create(&self, object: &Object, namespace: Option<&str>, target: &ObjectName) -> bool {
        let (group, name) = (object.group(), target.name.as_str());
        let is_data = matches!(target.kind.as_str(), "Secret" | "ConfigMap");
        // A Secret or ConfigMap in another namespace may be marked for a controller that copies it.
        if is_data
            && (object.name() == name || mentions(&object["spec"], name))
            && is_marked_for_copying(object.value())
        {
            return true;
        }
        if !is_built_in(group) {
            let entry = self.settings.catalog.entry(group, object.kind());
            let is_known = entry.iter().flat_map(|entry| &entry.provides).any(|link| link.kinds.contains(&target.kind));
            let creates_nothing =
                group.ends_with(".fluxcd.io") || group == "gateway.networking.k8s.io" || object.kind() == "AppProject";
            let is_near =
                target.namespace.is_empty() || namespace.is_none_or(|namespace| namespace == target.namespace);
            let is_pointed_at = mentions(&object["spec"], name);
            // Operators name what they create after their resource.
            let is_namesake = is_near && !object.name().is_empty() && name.contains(object.name());
            // The catalogue knows which Secret an ExternalSecret makes, but not each one that a database does.
            let is_exact = is_known && (object.kind().contains("Secret") || object.kind() == "Certificate");
            let is_user = entry.iter().flat_map(|entry| &entry.needs).any(|link| link.kinds.contains(&target.kind));
            return !creates_nothing
                && (is_known || !is_user)
                && !is_exact
                && (is_namesake || is_pointed_at && target.kind != "Namespace");
        }
        let in_pods = |pods: Pods| {
            let is_ordinal = |template: &Value| {
                name.starts_with(&format!("{}-{}-", template["metadata"]["name"].text(), object.name()))
            };
            let in_container = |container: &Value| {
                has_word(&script(container), name) || container["env"].items().iter().any(|it| it["value"] == name)
            };
            (is_data || pods.run_once()) && pods.containers().any(|(_, _, container)| in_container(container))
                || object["spec"]["volumeClaimTemplates"].items().iter().any(is_ordinal)
        };
        let in_script = |(_, text): (&String, &Value)| text.text().contains("kubectl") && has_word(text.text(), name);
        let in_annotation = |(key, value): (&String, &Value)| value == name && !key.contains("reloader");
        Pods::of(object).is_some_and(in_pods)
            || object.kind() == "ConfigMap" && object["data"].entries().any(in_script)
            || is_data && object["metadata"]["annotations"].entries().any(in_annotation)
    }
}

pub fn deploys_chart(node: &Node) -> bool {
    node.owner.kind == OwnerKind::HelmRelease || node.charts().next().is_some()
}

/// What an owner creates is followed, and a CRD creates nothing.
pub fn may_create_any(object: &Object) -> bool {
    OwnerKind::of(object).is_none() && object.kind() != "CustomResourceDefinition"
}

/// Whether a key or a string in `value` names a controller that copies objects to other namespaces.
pub fn is_marked_for_copying(value: &Value) -> bool {
    let is_mark =
        |text: &str| ["reflect", "replicat", "kubed", "namespaceSelector"].iter().any(|mark| text.contains(mark));
    is_mark(value.text())
        || value.items().iter().any(is_marked_for_copying)
        || value.entries().any(|(key, inner)| is_mark(key) || is_marked_for_copying(inner))
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-' && letter != '.')
}

fn has_word(text: &str, name: &str) -> bool {
    text.contains(name) && words(text).any(|word| word == name)
}

/// Whether a key or a string in `value` has the name as a word.
pub fn mentions(value: &Value, name: &str) -> bool {
    has_word(value.text(), name)
        || value.items().iter().any(|item| mentions(item, name))
        || value.entries().any(|(key, inner)| key == name || mentions(inner, name))
}
