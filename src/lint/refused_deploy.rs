//! `refused-deploy`.

use serde_json::json;

use crate::deploys::{Deploy, DeployId, Repository};
use crate::manifest::{FieldPath, Location, Object, field};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::gap::Gap;
use crate::model::release::Waiter;
use crate::render::chart::CHART_FILE;
use crate::render::kustomize::kustomization_in;
use crate::source::paths;

pub static RULE: Rule = Rule {
    id: "refused-deploy",
    summary: "Helm, kustomize, Flux or Argo CD rejects a deploy's own files or values, and so applies nothing.",
    severity: Severity::Error,
    finds: "A template that does not parse, values that a chart or its schema rejects, a kustomization that names a \
            missing file, a patch with no target, and whatever else stops a build. It is reported where all the \
            inputs are known, and under `--base` also where the base built from the same kind of inputs. A failure \
            that a value out of sight, a `lookup` or the cluster's API versions may cure is listed as unchecked.",
    why: "Nothing of the deploy reaches the cluster, and whatever depends on it waits for ever.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: shop/kustomization.yaml
resources: [namespace.yaml, setings.yaml]
# file: shop/namespace.yaml
apiVersion: v1
kind: Namespace
metadata: {name: shop}
",
    },
    remedy: "Mend what the message names. `helm template --debug` and `kustomize build` show more.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

/// The finding for one of [`Repository::refusals`]. Its message ends with the reason of the gap.
pub fn report(repository: &Repository, deploy: &Deploy, refusal: &Gap) -> Finding {
    let owner = deploy.node.map(|id| &repository.tree[id].owner);
    let object = owner.map_or_else(|| folder_object(repository, deploy), |owner| owner.object.clone());
    let (name, waiters) = match owner {
        Some(owner) => (object.to_string(), vec![owner.kind.waiter()]),
        None => (deploy.name.clone(), repository.request.waiters.clone()),
    };
    let fields = [field!["spec", "values"], field!["spec", "path"], field!["spec", "source"], field!["spec"]];
    let field: FieldPath = fields.into_iter().find(|field| field.find(object.value()).is_some()).unwrap_or_default();
    let mut subject = Label::new(&object, field, "the deploy fails here");
    let place = refusal.problem.as_ref().map(|problem| problem.location.clone()).or(refusal.place.as_deref().cloned());
    let is_in_reach = |place: &Location| {
        let file = place.source.path().map(paths::absolute);
        file.is_some_and(|file| file.starts_with(&repository.root) && !repository.scope.filter.excludes(&file))
    };
    subject.traced = place.filter(is_in_reach);
    let mut finding =
        Finding::new(&RULE, Severity::Error, subject, format!("{name} cannot be deployed: {}", refusal.reason));
    finding.waiters = waiters;
    if let Some(id) = deploy.node.filter(|_| repository.tree.clusters.len() > 1) {
        finding.details.push(format!("Seen{}.", repository.tree.in_cluster(id)));
    }
    finding.help(match &refusal.cure {
        Some(cure) => format!("For more, {cure}."),
        None => "Correct the file, or commit what is missing.".to_owned(),
    })
}

/// What stands for a deploy with no owner: a `Chart` or a `Kustomization` with the name of its folder.
fn folder_object(repository: &Repository, deploy: &Deploy) -> Object {
    let (files, folder) = (&repository.files, deploy.folder.clone().unwrap_or_default());
    let (kind, file) = match &deploy.id {
        DeployId::Overlay(_) => ("Kustomization", kustomization_in(files, &folder).unwrap_or_default()),
        DeployId::Release { helmfile, .. } if !files.is_dir(&folder) => ("Chart", helmfile.clone()),
        _ => ("Chart", folder.join(CHART_FILE)),
    };
    let name = Some(paths::file_name(&folder)).filter(|name| !name.is_empty()).or(deploy.release.as_deref());
    let value = json!({"kind": kind, "metadata": {"name": name}});
    match files.values(&file).ok().and_then(|documents| documents.first().cloned()) {
        Some(written) => written.with_value(value),
        None => Object::from_value(value),
    }
}
