use serde_json::Value;

use super::TreeView;
use crate::base::spelling::closest;
use crate::gitops::NodeId;
use crate::manifest::{FieldPath, Fields, field};
use crate::model::finding::{Example, Finding, Rule, Severity};
use crate::model::gap::AbsentPath;
use crate::model::release::Waiter;

pub static RULE: Rule = Rule {
    id: "missing-path",
    summary: "A Flux or Argo CD object names a path that its source, this checkout, does not have.",
    severity: Severity::Error,
    finds: "The `path`, the chart or a values file of an object whose source is the main branch of this repository. \
            It is an error where the repository shows that the object is deployed, and else a warning. A path in \
            a tag, an artifact or a submodule is listed as unchecked.",
    why: "The object never gets ready, and neither does anything that depends on it or waits for it.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/all.yaml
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
  path: ./apps/shpo
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: apps/shop/namespace.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop}
",
    },
    remedy: "Correct the path, or commit what belongs there: Git keeps no empty folder.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let absent =
        |id: NodeId| view.tree[id].rendered().gaps.iter().filter_map(move |gap| Some((id, gap.absent.as_deref()?)));
    view.tree.ids().flat_map(absent).map(|(id, path)| (id, report(view, id, path))).collect()
}

fn report(view: &TreeView, id: NodeId, path: &AbsentPath) -> Finding {
    let (tree, owner) = (view.tree, &view.tree[id].owner);
    let (severity, condition) = match (path.is_certain, view.is_deployed(id)) {
        (true, true) => (Severity::Error, ""),
        (true, false) => (Severity::Warning, " if it is deployed"),
        (false, _) => (Severity::Warning, " if this checkout is its source"),
    };
    let message = format!(
        "{} names {}, which this checkout lacks, so it never gets ready{condition}",
        owner.object, path.written
    );
    let place = place_of(&path.written, owner.spec(), field!["spec"]).unwrap_or(field!["spec"]);
    let meant = view.tree.neighbours(&path.place).and_then(|(step, names)| {
        Some(format!("Did you mean `{}` for `{step}`?", closest(&step, names.iter().map(String::as_str))?))
    });
    let set = tree[id].parent.map(|parent| &tree[parent].owner).filter(|parent| parent.kind.is_set());
    let finding = view.finding(&RULE, severity, id, view.label(id, place, "there is no such path"), message);
    finding.help(meant.unwrap_or_else(|| match set {
        Some(set) => format!("Commit that path, or have {} leave this one out.", set.object),
        None => "Correct the path, or commit what belongs there.".to_owned(),
    }))
}

/// A namespace or a name is often spelt like the path, so only the fields that hold paths count.
fn place_of(text: &str, value: &Value, at: FieldPath) -> Option<FieldPath> {
    let in_field = |(key, field): (&String, &Value)| {
        let at = at.join(field![key.as_str()]);
        match key.as_str() {
            "chart" | "path" if field == text => Some(at),
            "valueFiles" => field.items().iter().position(|file| file == text).map(|index| at.join(field![index])),
            _ => place_of(text, field, at),
        }
    };
    let in_item = |(index, item): (usize, &Value)| place_of(text, item, at.join(field![index]));
    value.entries().find_map(in_field).or_else(|| value.items().iter().enumerate().find_map(in_item))
}
