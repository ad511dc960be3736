//! `unset-variable`.

use foldhash::HashMap;

use super::TreeView;
use crate::gitops::NodeId;
use crate::manifest::field;
use crate::model::finding::{Example, Finding, Group, Label, Rule, Severity};
use crate::model::gap::Loss;
use crate::model::release::Waiter;
use crate::render::UnsetVariable;

/// An object with more unset variables is most likely a script or a dashboard, with variables of its own.
const MAX_MEANT_FOR_FLUX: usize = 2;

pub static RULE: Rule = Rule {
    id: "unset-variable",
    summary: "A Flux Kustomization substitutes a `${VARIABLE}` that has no default and that nothing sets.",
    severity: Severity::Error,
    finds: "A variable that is in neither `postBuild.substitute` nor any object of `postBuild.substituteFrom`, where \
            the cluster deploys all of those. The keys of a Secret that SOPS has encrypted count. It is an error where \
            the checkout or the facts show Flux 2.9 or later, or the feature gate `StrictPostBuildSubstitutions`, and \
            else a warning.",
    why: "Since Flux 2.9 the build fails, and nothing of the Kustomization is applied. An older Flux puts an empty \
          string in the variable's place, even in a shell script or a dashboard that meant to fill it in itself.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
# file: clusters/prod/apps.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 1h
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute: {REGION: east}
---
# file: apps/script.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: script, namespace: default}
data:
  run.sh: echo ${REGION} ${HOSTNAME}
",
    },
    remedy: "Set the variable, or give it a default: `${NAME:=value}`. If it is not meant for Flux, write `$${NAME}`, or \
             annotate the object with `kustomize.toolkit.fluxcd.io/substitute: disabled`.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/features/features.go",
};

pub fn check(view: &TreeView) -> Vec<(NodeId, Finding)> {
    let tree = view.tree;
    let mut strictness: HashMap<usize, Option<bool>> = HashMap::default();
    let mut findings = Vec::new();
    for id in tree.ids().filter(|&id| !tree[id].rendered().has_lost(Loss::Everything)) {
        let mut by_object: HashMap<_, usize> = HashMap::default();
        let unset = &tree[id].rendered().unset_variables;
        unset.iter().for_each(|variable| *by_object.entry(variable.object.address()).or_default() += 1);
        for variable in unset.iter().filter(|it| !is_left_by_parent(view, id, it)) {
            let is_strict = *strictness.entry(tree[id].home).or_insert_with(|| tree.fails_on_unset_variables(id));
            let mut finding = report(view, id, variable, is_strict);
            if by_object[&variable.object.address()] > MAX_MEANT_FOR_FLUX {
                let help = "If none of its variables is meant for Flux, annotate it with \
                            `kustomize.toolkit.fluxcd.io/substitute: disabled`. Else set them, or write `$${NAME}`.";
                finding = finding.group(Group::new(format!("the variables of {}", variable.object))).help(help);
            }
            findings.push((id, finding));
        }
    }
    findings
}

/// Whether the variable may be one of a Kustomization above, whose value is hidden, in a patch that this one applies.
fn is_left_by_parent(view: &TreeView, id: NodeId, variable: &UnsetVariable) -> bool {
    view.tree.lineage(id).skip(1).any(|above| view.tree[above].rendered().has_lost(Loss::Variables))
        && view.tree[id].owner.spec().to_string().contains(&variable.name)
}

fn report(view: &TreeView, id: NodeId, variable: &UnsetVariable, is_strict: Option<bool>) -> Finding {
    let (node, UnsetVariable { object, field, name }) = (&view.tree[id], variable);
    // Whatever applies a Kustomization may patch more variables into it.
    let is_as_applied = match node.parent {
        Some(parent) => view.tree[parent].rendered().is_complete() && !view.tree.roots[node.root].is_left_out,
        None => view.is_deployed(id) || !view.tree.context.options.roots.is_empty() || !node.children.is_empty(),
    };
    let is_prose = object.kind() == "CustomResourceDefinition" && field.0.last() == Some(&"description".into());
    let (severity, outcome) = match is_strict {
        Some(true) if is_as_applied => (Severity::Error, "so Flux fails the build"),
        Some(true) => (Severity::Warning, "so Flux fails the build if the Kustomization is applied as it is written"),
        Some(false) if is_prose => (Severity::Note, "so Flux replaces it with nothing"),
        Some(false) => (Severity::Warning, "so Flux replaces it with nothing"),
        None => (Severity::Warning, "so Flux 2.9 fails the build, and an older Flux replaces it with nothing"),
    };
    let message = format!("{object} uses `${{{name}}}`, which {} does not set, {outcome}", node.owner.object);
    let help = match node.resolution.post_build.as_ref().and_then(|post_build| post_build.closest_name(name)) {
        Some(meant) => format!("Did you mean `{meant}`?"),
        None => format!("Set it or give it a default. If it is not meant for Flux, write `$${{{name}}}`."),
    };
    let subject = Label::new(object, field.clone(), format!("nothing sets `{name}`"));
    let related = view.label(id, field!["spec", "postBuild"], "its variables come from here");
    let finding = view.finding(&RULE, severity, id, subject, message).related(related).help(help);
    finding.group(Group::new(format!("${{{name}}}")))
}
