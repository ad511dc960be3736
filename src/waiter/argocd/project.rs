//! What an Application's AppProject lets it deploy.

use globset::Glob;
use serde_json::{Value, json};

use crate::catalog::fill;
use crate::manifest::{FieldPath, Fields, Object, field};
use crate::model::release::references::{entry, has_key};
use crate::model::release::{Id, ObjectLookup, Release};

/// The label by which a Secret gives Argo CD a repository or a cluster.
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

pub struct Project<'r> {
    release: &'r Release<'r>,
    application: &'r Object,
    pub object: &'r Object,
    /// The project's `spec` as the cluster has it.
    spec: Value,
}

impl<'r> Project<'r> {
    /// The Application's AppProject. `None` if that is missing, is defined in two ways, or may inherit settings.
    pub fn of(release: &'r Release<'r>, application: &'r Object) -> Option<Self> {
        if !application.is("argoproj.io", "Application") {
            return None;
        }
        let mut namesakes = release.all_named("argoproj.io", "AppProject", application["spec"]["project"].as_str()?);
        let object = namesakes.next()?;
        let inherits = release
            .look_up("", "ConfigMap", "argocd-cm", None)
            .is_some_and(|it| !it["data"]["globalProjects"].is_null());
        if inherits || namesakes.any(|other| other["spec"] != object["spec"]) {
            return None;
        }
        // Argo CD creates `default` itself with these fields, and an apply that leaves one out does not remove it.
        let mut spec = object["spec"].clone();
        if object.name() == "default" {
            let wildcards = json!({
                "sourceRepos": ["*"],
                "destinations": [{"server": "*", "namespace": "*"}],
                "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
            });
            fill(&mut spec, &wildcards);
        }
        Some(Self { release, application, object, spec })
    }

    /// If the project forbids the object, the field of its `spec` that does so, and a clause to explain it.
    pub fn forbids(&self, id: Id) -> Option<(&'static str, String)> {
        let (object, spec) = (self.release.object(id), &self.spec);
        let names_it = |item: &Value| {
            matches(item["group"].text(), object.group())
                && matches(item["kind"].text(), object.kind())
                && item["name"].as_str().is_none_or(|name| name.is_empty() || matches(name, object.name()))
        };
        let lists = |key: &str| spec[key].items().iter().any(names_it);
        // Without a catalogue entry or a CRD, the kind's scope is unknown.
        self.release.entry(id)?;
        let is_global = self.release.is_cluster_scoped(id);
        let (allowed, denied) = if is_global {
            ("clusterResourceWhitelist", "clusterResourceBlacklist")
        } else {
            ("namespaceResourceWhitelist", "namespaceResourceBlacklist")
        };
        if lists(denied) {
            return Some((denied, format!("lists its kind in `{denied}`")));
        }
        if !lists(allowed) && (is_global || !spec[allowed].items().is_empty()) {
            return Some((allowed, format!("does not list its kind in `{allowed}`")));
        }
        self.forbids_namespace(object.namespace().or(self.own_namespace()).filter(|_| !is_global)?)
    }

    /// Like [`Project::forbids`], for the Application's destination and sources. Also returns the Application's field.
    pub fn forbids_application(&self) -> Option<(FieldPath, &'static str, String)> {
        if let Some((key, how)) = self.own_namespace().and_then(|namespace| self.forbids_namespace(namespace)) {
            return Some((field!["spec", "destination", "namespace"], key, how));
        }
        let spec = &self.application["spec"];
        let listed = spec["sources"].items().iter().enumerate().map(|(at, it)| (field!["spec", "sources", at], it));
        let single = spec["sources"].items().is_empty().then(|| (field!["spec", "source"], &spec["source"]));
        listed.chain(single).find_map(|(field, source)| {
            let url = source["repoURL"].as_str().filter(|url| is_literal(url))?;
            let admits = |pattern: &str| {
                pattern.starts_with('!') || !is_literal(pattern) || matches(&bare_url(pattern), &bare_url(url))
            };
            let how = "does not list its repository in `sourceRepos`".to_owned();
            let is_scoped = |secret: Object| {
                !secret["sops"].is_null() || entry(&secret, "url").is_none_or(|scoped| admits(&scoped))
            };
            let is_allowed = self.spec["sourceRepos"].texts().any(admits) || self.secrets("repository").any(is_scoped);
            (!is_allowed).then(|| (field.join(field!["repoURL"]), "sourceRepos", how))
        })
    }

    /// The Secrets that give this project a repository or a cluster of its own. An encrypted one may do so.
    fn secrets(&self, secret_type: &str) -> impl Iterator<Item = Object> {
        let keys = |secret: &Object| {
            let Some(secret_type) = secret.label(SECRET_TYPE) else { return Vec::new() };
            if !secret["sops"].is_null() && has_key(secret, "project") {
                return vec![secret_type.to_owned()];
            }
            Vec::from_iter(entry(secret, "project").map(|project| format!("{secret_type} of {project}")))
        };
        let secrets = ObjectLookup { id: "secrets by project", group: "", kind: "Secret", keys: &keys };
        let named = self.release.all_with_key(&secrets, &format!("{secret_type} of {}", self.object.name()));
        named.chain(self.release.all_with_key(&secrets, secret_type))
    }

    fn own_namespace(&self) -> Option<&str> {
        self.application["spec"]["destination"]["namespace"].as_str()
    }

    fn forbids_namespace(&self, namespace: &str) -> Option<(&'static str, String)> {
        let admits = |destination: &Value| match destination["namespace"].text() {
            pattern if pattern.contains('$') => true,
            pattern => {
                pattern.strip_prefix('!').map_or_else(|| matches(pattern, namespace), |it| !matches(it, namespace))
            }
        };
        let is_allowed =
            self.spec["destinations"].items().iter().any(admits) || self.secrets("cluster").next().is_some();
        (is_literal(namespace) && !is_allowed)
            .then(|| ("destinations", format!("has no destination in the namespace `{namespace}`")))
    }
}

fn is_literal(text: &str) -> bool {
    !text.is_empty() && !text.contains(['$', '{', '<'])
}

/// Normalises a repository URL, dropping every difference that Argo CD may ignore when it compares two.
fn bare_url(url: &str) -> String {
    let url = url.trim().to_lowercase();
    url.rsplit("://").next().unwrap_or(&url).trim_end_matches('/').trim_end_matches(".git").replace(':', "/")
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    let is_glob = pattern.contains(['*', '?', '[', '{']);
    pattern == text
        || pattern == "*"
        || is_glob && Glob::new(pattern).map_or(true, |glob| glob.compile_matcher().is_match(text))
}
