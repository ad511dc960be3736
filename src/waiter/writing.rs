//! How each waiter sends an object to the API server, and what it does with a hook that an earlier run left.

use serde_json::Value;

use super::argocd::IgnoredKinds;
use super::flux::Controller;
use super::helm_order::{HelmHook, lists};
use crate::manifest::{Edit, Fields, Object};
use crate::model::change::RefusedUnder;
use crate::model::release::{Id, Release, WaitSetup, Waiter, is_built_in};

const HELM_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
const ARGO_DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const FLUX_FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
const UPDATE_STRATEGY: &str = "kapp.k14s.io/update-strategy";

/// How a waiter applies an object that already exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// A patch computed against the previously applied manifest.
    Patch,
    /// A patch, with the whole manifest stored in the `last-applied-configuration` annotation.
    RecordedPatch,
    ServerSide,
    /// An update that replaces the whole object.
    Replace,
    /// A create, which fails because the object exists.
    Create,
    /// Delete and create, always or after a refused update, so that immutable fields do not matter.
    Recreate,
}

/// When a hook's object is deleted.
#[derive(Clone, Copy, Debug)]
pub struct Cleanup {
    pub before_creation: bool,
    pub on_success: bool,
    pub on_failure: bool,
}

/// How one waiter applies the objects of one release.
pub struct Applier<'r> {
    release: &'r Release<'r>,
    setup: &'r WaitSetup,
    /// The method of Helm and of helm-controller.
    helm_method: Method,
}

impl<'r> Applier<'r> {
    pub fn new(release: &'r Release<'r>, setup: &'r WaitSetup) -> Self {
        let spec = setup.owner_spec();
        let server_side = match setup.waiter {
            Waiter::Helm4 => setup.server_side != Some(false),
            Waiter::FluxHelm => {
                let is_default = || {
                    Controller::near(release, setup.waiter, setup.owner.as_ref()).legacy_cause(&Value::Null).is_none()
                };
                match spec["upgrade"]["serverSideApply"].text() {
                    "enabled" => true,
                    "disabled" => false,
                    _ => spec["install"]["serverSideApply"].as_bool().unwrap_or_else(is_default),
                }
            }
            _ => false,
        };
        let helm_method = match (server_side, setup.replaces || spec["upgrade"]["force"].is_true()) {
            (true, _) if !setup.replaces => Method::ServerSide,
            (_, true) => Method::Replace,
            (_, false) => Method::Patch,
        };
        Self { release, setup, helm_method }
    }

    pub fn method(&self, id: Id) -> Method {
        let object = self.release.object(id);
        let cleanup = self.cleanup(object);
        if object.name().is_empty() || cleanup.is_some_and(|it| it.before_creation) {
            return Method::Recreate;
        }
        match self.setup.waiter {
            Waiter::Helm3 | Waiter::Helm4 | Waiter::FluxHelm => match cleanup {
                Some(_) if self.helm_method != Method::ServerSide => Method::Create,
                _ => self.helm_method,
            },
            Waiter::FluxKustomize => {
                let mark = object.annotation(FLUX_FORCE).or(object.label(FLUX_FORCE));
                let forces = mark.is_some_and(|it| it.eq_ignore_ascii_case("enabled"))
                    || self.setup.owner_spec()["force"].is_true();
                if forces { Method::Recreate } else { Method::ServerSide }
            }
            // `Force=true` counts only in an object's own annotation.
            Waiter::Argocd if own_sync_option(object, "Force") == Some(true) => Method::Recreate,
            Waiter::Argocd if self.has_sync_option(object, "Replace") => Method::Replace,
            Waiter::Argocd if self.has_sync_option(object, "ServerSideApply") => Method::ServerSide,
            Waiter::Argocd => Method::RecordedPatch,
            Waiter::Kapp => {
                let strategy = object.annotation(UPDATE_STRATEGY).unwrap_or_default();
                let is_anew = !strategy.is_empty() || object.annotation("kapp.k14s.io/versioned").is_some();
                if is_anew { Method::Recreate } else { Method::Replace }
            }
        }
    }

    /// Whether the object is sent by server-side apply, also where [`Self::method`] says that it is made anew.
    fn is_server_side(&self, object: &Object) -> bool {
        match self.setup.waiter {
            Waiter::Helm3 | Waiter::Helm4 | Waiter::FluxHelm => self.helm_method == Method::ServerSide,
            Waiter::FluxKustomize => true,
            Waiter::Argocd => {
                self.has_sync_option(object, "ServerSideApply") && !self.has_sync_option(object, "Replace")
            }
            Waiter::Kapp => false,
        }
    }

    /// Whether this waiter sends the object in one of the ways that `under` stands for.
    pub fn sends(&self, id: Id, under: RefusedUnder) -> bool {
        let (object, is_kustomize) = (self.release.object(id), self.setup.waiter == Waiter::FluxKustomize);
        // kustomize-controller passes the kinds of client-go through their Go types, but for roles.
        let is_decoded = is_kustomize
            && is_built_in(object.group())
            && !matches!(object.kind(), "Role" | "ClusterRole" | "CustomResourceDefinition" | "APIService");
        match under {
            RefusedUnder::Any => true,
            RefusedUnder::ServerSideApply => self.is_server_side(object),
            RefusedUnder::UndecodedApply => self.is_server_side(object) && !is_decoded,
            RefusedUnder::UnquotedLabel => !is_kustomize,
            RefusedUnder::UnquotedAnnotation => !self.is_kustomized() || self.may_escape_quoting(object),
            RefusedUnder::UnquotedWord => !self.is_kustomized() && self.setup.waiter != Waiter::FluxHelm,
        }
    }

    /// What has to be so for [`Self::sends`] to hold. Follows "if".
    pub fn doubt_of_sending(&self, under: RefusedUnder) -> Option<&'static str> {
        match under {
            RefusedUnder::ServerSideApply | RefusedUnder::UndecodedApply => self.doubt(Method::ServerSide),
            RefusedUnder::UnquotedAnnotation if self.is_kustomized() => {
                Some("that value comes from a variable, which is filled in after kustomize has quoted the rest")
            }
            _ => None,
        }
    }

    pub fn is_kustomized(&self) -> bool {
        self.release.unit.build.is_kustomized || self.setup.waiter == Waiter::FluxKustomize
    }

    /// Whether Flux may have substituted a value of the object. With no owner in sight, it may have already.
    fn may_escape_quoting(&self, object: &Object) -> bool {
        self.setup.waiter == Waiter::FluxKustomize
            && (self.setup.owner.is_none() && !self.release.unit.build.is_kustomized
                || object.text().is_some_and(|text| text.contains("${")))
    }

    /// An unproven assumption that [`Self::method`] depends on, as a clause to follow "if".
    pub fn doubt(&self, method: Method) -> Option<&'static str> {
        let spec = self.setup.owner_spec();
        match (self.setup.waiter, method) {
            (Waiter::Argocd, Method::RecordedPatch) if spec.is_null() => {
                Some("the application does not use server-side apply")
            }
            (Waiter::FluxHelm, Method::ServerSide)
                if !spec.is_null() && spec["upgrade"]["serverSideApply"] != "enabled" =>
            {
                Some("the release was made by helm-controller 1.5 or later")
            }
            _ => None,
        }
    }

    /// Whether the waiter has been told to keep some fields of the object as the cluster has them.
    pub fn keeps_live_fields(&self, id: Id) -> bool {
        let object = self.release.object(id);
        match self.setup.waiter {
            Waiter::Argocd => {
                let settings = || self.release.look_up("", "ConfigMap", "argocd-cm", None);
                self.has_sync_option(object, "RespectIgnoreDifferences")
                    && IgnoredKinds::new(self.setup.owner_spec(), settings()).cover(object)
            }
            Waiter::Kapp => {
                self.release.of_kind("kapp.k14s.io", "Config").any(|(_, config)| !config["rebaseRules"].is_null())
            }
            _ => false,
        }
    }

    pub fn has_sync_option(&self, object: &Object, name: &str) -> bool {
        let mut shared = self.setup.owner_spec().at("syncPolicy").at("syncOptions").texts();
        own_sync_option(object, name).unwrap_or_else(|| shared.any(|it| it.split_once('=') == Some((name, "true"))))
    }

    /// A hook's delete policy. `None` if this waiter does not run the object as a hook.
    pub fn cleanup(&self, object: &Object) -> Option<Cleanup> {
        let is_argocd = self.setup.waiter == Waiter::Argocd;
        let is_hook = match self.setup.waiter {
            Waiter::FluxKustomize | Waiter::Kapp => false,
            _ => HelmHook::of(object).is_some() || is_argocd && object.annotation("argocd.argoproj.io/hook").is_some(),
        };
        if !is_hook {
            return None;
        }
        let (helm, argo) =
            (object.annotation(HELM_DELETE_POLICY), object.annotation(ARGO_DELETE_POLICY).filter(|_| is_argocd));
        let has = |policy: &str| {
            helm.is_some_and(|it| lists(it, policy)) || argo.is_some_and(|it| lists(it, &policy.replace('-', "")))
        };
        let (on_success, on_failure) = (has("hook-succeeded"), has("hook-failed"));
        // Argo CD ignores an unknown policy and uses the default. In Helm, any value turns the default off.
        let is_default = if is_argocd { !on_success && !on_failure } else { helm.is_none() };
        Some(Cleanup { before_creation: is_default || has("before-hook-creation"), on_success, on_failure })
    }

    /// Whether an object from an earlier revision still exists after that revision's successful deploy.
    pub fn outlasts_its_run(&self, old: &Object) -> bool {
        self.cleanup(old).is_none_or(|cleanup| !cleanup.on_success || old.kind() == "CustomResourceDefinition")
    }

    /// The waiter's name for the `before-hook-creation` policy, and the edit that adds it to the hook.
    pub fn delete_before_creation(&self, id: Id) -> (&'static str, Edit) {
        let object = self.release.object(id);
        let (key, added) = match object.annotation(ARGO_DELETE_POLICY) {
            Some(_) if self.setup.waiter == Waiter::Argocd => (ARGO_DELETE_POLICY, "BeforeHookCreation"),
            _ => (HELM_DELETE_POLICY, "before-hook-creation"),
        };
        (added, self.adding(id, key, added))
    }

    /// The annotation that makes the waiter apply the object by `method`, as text and as an edit.
    pub fn switch_to(&self, id: Id, method: Method) -> Option<(String, Edit)> {
        let (key, value) = match (self.setup.waiter, method) {
            (Waiter::FluxKustomize, Method::Recreate) => (FLUX_FORCE, "enabled"),
            (Waiter::Argocd, Method::Recreate) => (SYNC_OPTIONS, "Force=true,Replace=true"),
            (Waiter::Argocd, Method::Replace) => (SYNC_OPTIONS, "Replace=true"),
            (Waiter::Argocd, Method::ServerSide) => (SYNC_OPTIONS, "ServerSideApply=true"),
            (Waiter::Kapp, Method::Recreate) => (UPDATE_STRATEGY, "fallback-on-replace"),
            _ => return None,
        };
        let edit = if key == SYNC_OPTIONS {
            self.adding(id, key, value)
        } else {
            Edit::annotate(self.release.object(id), key, value)
        };
        Some((format!("`{key}: {value}`"), edit))
    }

    /// An edit that appends `item` to a comma-separated annotation.
    fn adding(&self, id: Id, key: &str, item: &str) -> Edit {
        let object = self.release.object(id);
        let list: Vec<&str> = object.annotation(key).filter(|it| !it.is_empty()).into_iter().chain([item]).collect();
        Edit::annotate(object, key, &list.join(","))
    }
}

fn own_sync_option(object: &Object, name: &str) -> Option<bool> {
    let own = object.annotation(SYNC_OPTIONS).unwrap_or_default();
    let options = own.split(',').filter_map(|option| option.trim().split_once('='));
    let states = |value| options.clone().any(|it| it.0.eq_ignore_ascii_case(name) && it.1.eq_ignore_ascii_case(value));
    (states("true") || states("false")).then(|| states("true"))
}
