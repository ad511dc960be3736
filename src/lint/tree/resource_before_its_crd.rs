use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::definitions::{self, CrdUse};
use super::order::{EventSearch, applied, ready};
use super::{TreeView, resource_beside_its_crd};
use crate::gitops::{NodeId, Owner, OwnerKind, STAND_IN};
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Finding, Group, Rule, Severity};
use crate::model::release::Waiter;
use crate::waiter::sync_wave;

pub static RULE: Rule = Rule {
    id: "resource-before-its-crd",
    summary: "Nothing puts a custom resource after the deploy that brings its CRD.",
    severity: Severity::Error,
    finds: "A custom resource whose CRD comes from another Flux or Argo CD object. It is an error where that one is \
            applied only after the resource's deploy is ready, by `dependsOn` or a sync wave. Where the two have no \
            order it is a warning, or a note if the controller tries again by itself. A chart that cannot be rendered \
            counts by its name, one step less severely. Cluster facts that list the CRD silence it. A helmfile, \
            Terraform or a `bootstrap` folder that names the operator silences a warning, and lowers an error to one.",
    why: "The API server refuses a kind that it does not know. That goes unnoticed until the cluster is rebuilt: a \
          Kustomization then waits for its `retryInterval`, and a HelmRelease without retries stays failed.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: operator, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./operator
  sourceRef: {kind: GitRepository, name: flux-system}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./shop
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: operator/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: queues.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Queue, plural: queues}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
---
# file: shop/queue.yaml
apiVersion: example.com/v1
kind: Queue
metadata: {name: orders, namespace: shop}
",
    },
    remedy: "Put the operator first: name it in `dependsOn`, or give its Application an earlier sync wave.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

/// The longest pause before another try that nobody would call stuck.
const SOON: Duration = Duration::from_secs(600);

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let mut findings = Vec::new();
    let mut after: HashMap<NodeId, EventSearch> = HashMap::default();
    let mut before: HashMap<NodeId, EventSearch> = HashMap::default();
    let mut reported = HashSet::default();
    for used in definitions::uses(view).iter().filter(|used| !resource_beside_its_crd::is_beside(view, used)) {
        let Some(providers) = used.providers.iter().map(|provider| provider.by).collect::<Option<Vec<NodeId>>>() else {
            continue;
        };
        let is_in_time = providers.iter().any(|&by| {
            let later = after.entry(by).or_insert_with(|| view.order.search_after(applied(by)));
            later.reaches(applied(used.id)) || has_waves_for_it(view, by, used.id)
        });
        // Applications of many real clusters meet in a stand-in.
        let is_stand_in = view.tree.clusters[view.tree[used.id].target].name.contains(STAND_IN);
        if !is_in_time && !is_stand_in && reported.insert((used.id, providers.clone())) {
            let comes_later = |&by: &NodeId| {
                before.entry(by).or_insert_with(|| view.order.search_before(applied(by))).reaches(ready(used.id))
            };
            let finding = report(view, used, providers.iter().all(comes_later));
            findings.extend(finding.and_then(|finding| used.weighed(finding)).map(|finding| (used.id, finding)));
        }
    }
    findings
}

/// Whether an Application has the provider in an earlier wave than the user. Whether its waves wait is another rule's
/// matter.
fn has_waves_for_it(view: &TreeView, provider: NodeId, user: NodeId) -> bool {
    let tree = view.tree;
    let wave = |id: NodeId| sync_wave(&tree[id].owner.object);
    let under_application =
        |id: &NodeId| tree[*id].parent.is_some_and(|it| tree[it].owner.kind == OwnerKind::Application);
    tree.lineage(provider).filter(under_application).any(|early| {
        let is_later = |late: NodeId| tree[late].parent == tree[early].parent && wave(late) > wave(early);
        tree[early].parent == Some(user) || tree.lineage(user).any(is_later)
    })
}

fn report(view: &TreeView, used @ CrdUse { id, object, providers, .. }: &CrdUse, is_deadlock: bool) -> Option<Finding> {
    let (tree, id, provider) = (view.tree, *id, providers.first()?);
    let (by, owner, is_seen) = (provider.by?, &tree[id].owner, provider.crd.is_some());
    let (first, claim) = (&tree[by].owner.object, provider.claim());
    let (severity, message) = if is_deadlock {
        let is_certain = is_seen && view.is_whole(tree[id].target);
        let message = format!(
            "On a new cluster {} waits for ever to apply {object}: {first}, which {claim}, is applied only once that is ready",
            owner.object
        );
        (if is_certain { Severity::Error } else { Severity::Warning }, message)
    } else {
        let stall = stall(owner);
        if !is_seen && stall.is_none() {
            return None;
        }
        let message = format!(
            "On a new cluster {} may fail on {object}{}: nothing makes it wait for {first}, which {claim}",
            owner.object,
            stall.as_deref().unwrap_or(" until its next try")
        );
        // kustomize-controller always tries again.
        let is_lasting = stall.is_some() && owner.kind != OwnerKind::Kustomization;
        (if is_seen && is_lasting { Severity::Warning } else { Severity::Note }, message)
    };
    let cause = format!("{} {first}", if is_deadlock { "the deadlock with" } else { "no order after" });
    let mut finding = used.finding(view, &RULE, severity, message, "this must come first")?;
    finding.related.insert(1, view.label(id, field!["metadata", "name"], "this applies the resource"));
    Some(finding.group(Group::new(cause)).help(help(view, id, by, is_deadlock)))
}

/// How long a failed first apply lasts, unless it is soon tried again, or is someone's own doing.
fn stall(owner: &Owner) -> Option<String> {
    let spec = owner.spec();
    match owner.kind {
        OwnerKind::Kustomization => {
            let pause = spec["retryInterval"].as_str().unwrap_or(spec["interval"].text());
            let is_long = humantime::parse_duration(pause).is_ok_and(|pause| pause > SOON);
            is_long.then(|| format!(", and try again only after {pause}"))
        }
        OwnerKind::HelmRelease => {
            let retries = spec["install"]["remediation"]["retries"].as_i64().is_some_and(|retries| retries != 0);
            (!retries && owner.endless_retry().is_none()).then(|| ", and not try again".to_owned())
        }
        OwnerKind::Application => {
            let policy = &spec["syncPolicy"];
            (policy["automated"].is_object() && policy["retry"].is_null())
                .then(|| ", and give up after five tries".to_owned())
        }
        _ => None,
    }
}

fn help(view: &TreeView, id: NodeId, provider: NodeId, is_deadlock: bool) -> String {
    let (tree, kind) = (view.tree, view.tree[id].owner.kind);
    let (own, first) = (&tree[id].owner.object, &tree[provider].owner.object);
    // `dependsOn` names only objects of its own kind, so the nearest of that kind above the provider must do.
    match tree.lineage(provider).find(|&above| tree[above].owner.kind == kind) {
        _ if !kind.is_flux() => format!(
            "Sync {first} in an earlier wave than {own}. Waves wait for an Application only if `argocd-cm` has a health check for that kind."
        ),
        _ if is_deadlock => format!("Turn the order round, or move the resource to a deploy that comes after {first}."),
        Some(peer) if peer == provider => format!("Add `{}` to the `dependsOn` of {own}.", first.name()),
        Some(peer) => format!("Have {own} depend on {}, and give that `wait: true`.", tree[peer].owner.object),
        None => format!("Have {own}, or the Kustomization above it, depend on a Kustomization that waits for {first}."),
    }
}
