//! Who brings the CRDs of a cluster's custom resources.

use foldhash::{HashMap, HashSet};

use super::Scene;
use super::order::{Event, applied, ready};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::Label;
use crate::model::release::is_built_in;
use crate::repo::tree::forest::NodeId;

#[derive(Clone, Copy)]
pub struct Provider<'a> {
    /// `None` for a root.
    pub by: Option<NodeId>,
    /// `None` where the chart could not be had, and only its name tells.
    pub crd: Option<&'a Object>,
}

/// The first object of a kind that a node applies, and who brings its CRD.
pub struct Use<'a> {
    pub id: NodeId,
    pub object: &'a Object,
    pub providers: Vec<Provider<'a>>,
}

/// Each use of a kind whose CRD the tree brings, and the cluster is not known to have.
pub fn uses<'a>(scene: &Scene<'a>, cluster: usize) -> Vec<Use<'a>> {
    let forest = scene.forest;
    let mut by_kind: HashMap<(&str, &str), Vec<Provider>> = HashMap::default();
    let mut by_chart: HashMap<&str, Vec<Provider>> = HashMap::default();
    for (by, deployed) in forest.applied_to(cluster) {
        for crd in deployed.objects.iter().filter(|object| object.kind() == "CustomResourceDefinition") {
            let kind = (crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text());
            by_kind.entry(kind).or_default().push(Provider { by, crd: Some(crd) });
        }
        for (chart, _) in &deployed.unseen_charts {
            by_chart.entry(chart.trim_end_matches("-crds")).or_default().push(Provider { by, crd: None });
        }
    }
    let may_be_served = after_remote_manifests(scene, cluster);
    let mut uses = Vec::new();
    for &id in &forest.clusters[cluster].deployers {
        let mut seen = HashSet::default();
        let custom = forest[id].deployed.objects.iter().filter(|object| needs_crd_at_once(object));
        for object in custom.filter(|object| seen.insert((object.group(), object.kind()))) {
            let (group, kind) = (object.group(), object.kind());
            let guessed = scene.settings.catalog.charts_for(group).filter_map(|chart| by_chart.get(&*chart));
            let providers: Vec<Provider> =
                by_kind.get(&(group, kind)).into_iter().chain(guessed).flatten().copied().collect();
            let is_installed_first = |by: NodeId| scene.tree.is_named_by_bootstrap(&forest[by].owner.key.name);
            let is_there = scene.settings.facts.has_crd(group, kind) == Some(true)
                || providers.iter().filter_map(|provider| provider.by).any(is_installed_first);
            let is_guess = providers.iter().all(|provider| provider.crd.is_none());
            let is_in_doubt = is_guess && may_be_served.contains(&applied(id));
            if !(providers.is_empty() || is_there || is_in_doubt || scene.tree.asks_for_capabilities(object)) {
                uses.push(Use { id, object, providers });
            }
        }
    }
    uses
}

/// What comes with or after manifests that are no chart and could not be followed. CRDs often come so.
fn after_remote_manifests(scene: &Scene, cluster: usize) -> HashSet<Event> {
    let remote = scene.unseen(cluster).flatten().filter(|&id| scene.forest[id].deployed.unseen_charts.is_empty());
    scene.order.after(remote.flat_map(|id| scene.forest.lineage(id).map(ready).chain([applied(id)])))
}

/// The deploy tool's own kinds are there before it applies anything, even where it then manages itself.
fn needs_crd_at_once(object: &Object) -> bool {
    let is_later_hook = object.annotation("helm.sh/hook").is_some_and(|events| !events.contains("pre-install"));
    let group = object.group();
    let is_tools = group.ends_with(".fluxcd.io")
        || group == "fluxcd.controlplane.io"
        || group == "argoproj.io" && object.kind().starts_with("App");
    !is_built_in(group) && !is_later_hook && !is_tools
}

impl Provider<'_> {
    /// How sure it is that it brings the CRD, to follow "which".
    pub fn claim(&self) -> &'static str {
        if self.crd.is_some() { "brings its CRD" } else { "by its chart's name brings its CRD" }
    }

    pub fn label(&self) -> Option<Label> {
        Some(Label::new(self.crd?, field!["spec", "names", "kind"], "it brings this CRD"))
    }
}
