//! Whether a deploy tool deletes an object that it no longer applies.

use serde_json::Value;

use super::helm_order::{is_in_crds_folder, lists};
use crate::manifest::{Fields, Object};
use crate::model::release::Waiter;

/// Whether the tool records the object as part of its deploy. It does not for a hook, nor Helm for a chart's `crds/`.
pub fn tracks(waiter: Waiter, object: &Object) -> bool {
    let is_helm_hook = object.has_annotation("helm.sh/hook");
    match waiter {
        Waiter::Helm3 | Waiter::Helm4 | Waiter::FluxHelm => !is_helm_hook && !is_in_crds_folder(object),
        Waiter::Argocd => !is_helm_hook && !object.has_annotation("argocd.argoproj.io/hook"),
        Waiter::FluxKustomize => {
            !is_marked(object, "kustomize.toolkit.fluxcd.io/reconcile", "disabled")
                && !is_marked(object, "kustomize.toolkit.fluxcd.io/ssa", "ignore")
        }
        Waiter::Kapp => true,
    }
}

/// Whether an upgrade that lacks the object deletes it. With a null `spec`, the owner is unknown and taken to prune.
pub fn prunes(waiter: Waiter, spec: &Value, object: &Object) -> bool {
    let automated = &spec["syncPolicy"]["automated"];
    let is_on = match waiter {
        Waiter::FluxKustomize => spec.is_null() || spec["prune"].is_true(),
        Waiter::Argocd => spec.is_null() || automated["prune"].is_true() && automated["enabled"] != false,
        _ => true,
    };
    is_on && !spec["suspend"].is_true() && !is_kept(waiter, spec, object, "Prune")
}

/// Whether deleting a Kustomization, a HelmRelease or an Application deletes this object of its own.
pub fn cascades(waiter: Waiter, owner: &Object, has_implied_finalizer: bool, object: &Object) -> bool {
    let spec = &owner["spec"];
    let is_on = match (waiter, spec["deletionPolicy"].text()) {
        (Waiter::FluxKustomize, "" | "MirrorPrune") => spec["prune"].is_true(),
        (Waiter::FluxKustomize, policy) => policy != "Orphan",
        (Waiter::Argocd, _) => {
            let mut finalizers = owner["metadata"]["finalizers"].texts();
            (has_implied_finalizer || finalizers.any(|name| name.starts_with("resources-finalizer.argocd.argoproj.io")))
                && !is_marked(object, "helm.sh/resource-policy", "keep")
                // Argo CD leaves CRDs behind when it deletes an Application.
                && object.kind() != "CustomResourceDefinition"
        }
        _ => true,
    };
    is_on && !spec["suspend"].is_true() && !is_kept(waiter, spec, object, "Delete")
}

/// The annotation with which the tool leaves an object in the cluster.
pub fn keeping_annotation(waiter: Waiter) -> &'static str {
    match waiter {
        Waiter::Helm3 | Waiter::Helm4 | Waiter::FluxHelm => "helm.sh/resource-policy: keep",
        Waiter::FluxKustomize => "kustomize.toolkit.fluxcd.io/prune: disabled",
        Waiter::Argocd => "argocd.argoproj.io/sync-options: Prune=false,Delete=false",
        Waiter::Kapp => "kapp.k14s.io/delete-strategy: orphan",
    }
}

/// `sync_option` is Argo CD's name for the deletion in question.
fn is_kept(waiter: Waiter, spec: &Value, object: &Object, sync_option: &str) -> bool {
    if waiter == Waiter::Argocd {
        let own = object.annotation("argocd.argoproj.io/sync-options");
        let mut options = own.into_iter().chain(spec["syncPolicy"]["syncOptions"].texts());
        let keeps =
            |list: &str| ["false", "confirm"].iter().any(|value| lists(list, &format!("{sync_option}={value}")));
        return !tracks(waiter, object) || options.any(keeps);
    }
    let mark = keeping_annotation(waiter).split_once(": ");
    !tracks(waiter, object) || mark.is_some_and(|(key, value)| is_marked(object, key, value))
}

/// Flux reads its marks from labels too.
pub fn is_marked(object: &Object, key: &str, value: &str) -> bool {
    let label = object.label(key).filter(|_| key.contains("fluxcd."));
    object.annotation(key).into_iter().chain(label).any(|written| written.trim().eq_ignore_ascii_case(value))
}
