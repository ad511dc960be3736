//! Who brings the CRDs of a cluster's custom resources.

use foldhash::{HashMap, HashSet};

use super::TreeView;
use super::order::{OrderEvent, applied, ready};
use crate::gitops::NodeId;
use crate::manifest::{Fields, Object, field};
use crate::model::finding::{Finding, Label, Rule, Severity};
use crate::model::release::is_built_in;

#[derive(Clone, Copy)]
pub struct CrdProvider<'a> {
    /// `None` for a root.
    pub by: Option<NodeId>,
    /// `None` where the chart could not be had, and only its name tells.
    pub crd: Option<&'a Object>,
}

/// The first object of a kind that a node applies, and who brings its CRD.
pub struct CrdUse<'a> {
    pub id: NodeId,
    pub object: &'a Object,
    pub providers: Vec<CrdProvider<'a>>,
    /// A script that sets the cluster up mentions one of the providers, and so may install it first.
    may_be_preinstalled: bool,
}

/// Each use of a kind whose CRD the tree brings, and the cluster is not known to have.
pub fn uses<'a>(view: &TreeView<'a>) -> Vec<CrdUse<'a>> {
    (0..view.tree.clusters.len()).flat_map(|cluster| uses_in(view, cluster)).collect()
}

fn uses_in<'a>(view: &TreeView<'a>, cluster: usize) -> Vec<CrdUse<'a>> {
    let tree = view.tree;
    let mut by_kind: HashMap<(&str, &str), Vec<CrdProvider>> = HashMap::default();
    let mut by_chart: HashMap<&str, Vec<CrdProvider>> = HashMap::default();
    for (by, rendered) in tree.applied_to(cluster) {
        for crd in rendered.objects.iter().filter(|object| object.kind() == "CustomResourceDefinition") {
            let kind = (crd["spec"]["group"].text(), crd["spec"]["names"]["kind"].text());
            by_kind.entry(kind).or_default().push(CrdProvider { by, crd: Some(crd) });
        }
        for (chart, _) in &rendered.unseen_charts {
            by_chart.entry(chart.trim_end_matches("-crds")).or_default().push(CrdProvider { by, crd: None });
        }
    }
    let may_be_served = after_remote_manifests(view, cluster);
    let mut uses = Vec::new();
    for &id in &tree.clusters[cluster].deployers {
        let mut seen = HashSet::default();
        let custom = tree[id].rendered().objects.iter().filter(|object| needs_crd_at_once(object));
        for object in custom.filter(|object| seen.insert((object.group(), object.kind()))) {
            let (group, kind) = (object.group(), object.kind());
            let guessed = view.settings.catalog.charts_for(group).filter_map(|chart| by_chart.get(&*chart));
            let providers: Vec<CrdProvider> =
                by_kind.get(&(group, kind)).into_iter().chain(guessed).flatten().copied().collect();
            let is_installed_first = |by: NodeId| view.tree.is_named_by_bootstrap(&tree[by].owner.key.name);
            let is_there = view.settings.facts.has_crd(group, kind) == Some(true);
            let may_be_preinstalled = providers.iter().filter_map(|provider| provider.by).any(is_installed_first);
            let is_guess = providers.iter().all(|provider| provider.crd.is_none());
            let is_in_doubt = is_guess && may_be_served.contains(&applied(id));
            if !(providers.is_empty() || is_there || is_in_doubt || view.tree.asks_for_capabilities(object)) {
                uses.push(CrdUse { id, object, providers, may_be_preinstalled });
            }
        }
    }
    uses
}

/// The events at or after a deploy of remote manifests that could not be followed. CRDs are often deployed that way.
fn after_remote_manifests(view: &TreeView, cluster: usize) -> HashSet<OrderEvent> {
    let remote = view.unseen(cluster).flatten().filter(|&id| view.tree[id].rendered().unseen_charts.is_empty());
    view.order.after(remote.flat_map(|id| view.tree.lineage(id).map(ready).chain([applied(id)])))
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

impl CrdUse<'_> {
    /// A finding on the resource, with `role` as the label of the first provider.
    pub fn finding(
        &self,
        view: &TreeView,
        rule: &'static Rule,
        severity: Severity,
        message: String,
        role: &str,
    ) -> Option<Finding> {
        let provider = self.providers.first()?;
        let subject = Label::new(self.object, field!["kind"], "the API server does not know this kind yet");
        let mut finding = view.finding(rule, severity, self.id, subject, message);
        finding.related.push(view.label(provider.by?, field!["metadata", "name"], role));
        finding
            .related
            .extend(provider.crd.map(|crd| Label::new(crd, field!["spec", "names", "kind"], "it brings this CRD")));
        Some(finding)
    }

    /// A mention in a script is only a guess, so it never silences an error.
    pub fn weighed(&self, mut finding: Finding) -> Option<Finding> {
        if self.may_be_preinstalled {
            if finding.severity < Severity::Error {
                return None;
            }
            finding.severity = Severity::Warning;
            finding.details.push("That holds unless the scripts that set the cluster up install the CRD.".to_owned());
        }
        Some(finding)
    }
}

impl CrdProvider<'_> {
    /// The words that follow "which" in a message. They say whether the CRD was seen or guessed.
    pub fn claim(&self) -> &'static str {
        if self.crd.is_some() { "brings its CRD" } else { "by its chart's name brings its CRD" }
    }
}
