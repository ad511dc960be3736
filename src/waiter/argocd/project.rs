//! What an Application's AppProject lets it deploy.

use globset::Glob;
use serde_json::Value;

use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Release, WaitSetup};

pub struct Project<'r> {
    release: &'r Release<'r>,
    application: &'r Object,
    pub object: &'r Object,
}

impl<'r> Project<'r> {
    /// `None` unless the project is in the input, in one form, and inherits from no global project.
    pub fn of(release: &'r Release<'r>, setup: &'r WaitSetup) -> Option<Self> {
        let application = setup.owner.as_ref().filter(|owner| owner.is("argoproj.io", "Application"))?;
        let mut namesakes =
            release.in_sight("argoproj.io", "AppProject").filter(|it| application["spec"]["project"] == it.name());
        let object = namesakes.next()?;
        let inherits = release
            .look_up("", "ConfigMap", "argocd-cm", None)
            .is_some_and(|it| !it["data"]["globalProjects"].is_null());
        (!inherits && namesakes.all(|other| other["spec"] == object["spec"])).then_some(Self {
            release,
            application,
            object,
        })
    }

    /// The field of the project's `spec` that rules an object out, and a clause on how.
    pub fn forbids(&self, id: Id) -> Option<(&'static str, String)> {
        let (object, spec) = (self.release.object(id), &self.object["spec"]);
        let names_it = |item: &Value| {
            matches(item["group"].text(), object.group())
                && matches(item["kind"].text(), object.kind())
                && item["name"].as_str().is_none_or(|name| name.is_empty() || matches(name, object.name()))
        };
        let lists = |key: &str| spec[key].items().iter().any(names_it);
        // The scope of a kind that nothing describes is unknown.
        self.release.meaning(id)?;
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
        let own = self.application["spec"]["destination"]["namespace"].as_str();
        let namespace =
            object.namespace().or(own).filter(|it| !is_global && !it.is_empty() && !it.contains(['$', '{']))?;
        let admits = |destination: &Value| {
            let pattern = destination["namespace"].text();
            pattern.strip_prefix('!').map_or_else(|| matches(pattern, namespace), |denied| !matches(denied, namespace))
        };
        (!spec["destinations"].items().iter().any(admits))
            .then(|| ("destinations", format!("has no destination in the namespace `{namespace}`")))
    }
}

fn matches(pattern: &str, text: &str) -> bool {
    let is_glob = pattern.contains(['*', '?', '[', '{']);
    pattern == text
        || pattern == "*"
        || is_glob && Glob::new(pattern).map_or(true, |glob| glob.compile_matcher().is_match(text))
}
