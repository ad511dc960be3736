//! Does the cluster serve the object's kind, in that API version?

use super::validation::is_placeholder;
use super::{Obstacle, ObstacleFinder, ObstacleKind};
use crate::base::spelling::closest;
use crate::catalog::schema::{NEWEST_MINOR, SERVED_KINDS, ServedKind};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::Label;
use crate::model::release::{Id, is_built_in};

/// The groups that seldom gain a kind.
const SETTLED_GROUPS: &[&str] =
    &["apps", "autoscaling", "batch", "networking.k8s.io", "policy", "rbac.authorization.k8s.io"];

fn refusal(key: &str, label: impl Into<String>, cause: String) -> Obstacle {
    Obstacle::new(ObstacleKind::Validity, field![key], label, cause)
}

/// The API version in which Kubernetes serves a kind today.
fn present_version(kind: &str) -> Option<&'static str> {
    let current = SERVED_KINDS.iter().filter(|it| it.kind == kind && it.removed.is_none() && is_built_in(it.group()));
    current.map(|it| it.api_version).next_back()
}

impl ObstacleFinder<'_, '_> {
    /// `crds` are those in sight for the object's kind.
    pub(super) fn unserved(&self, id: Id, crds: &[&Object]) -> Option<Obstacle> {
        let object = self.release.object(id);
        let obstacle = if object.api_version().is_empty() || object.kind().is_empty() {
            untyped(object)
        } else if is_built_in(object.group()) {
            self.unserved_built_in(id)?
        } else {
            self.unserved_custom(object, crds)?
        };
        (!is_placeholder(object.api_version()) && !is_placeholder(object.kind())).then_some(obstacle)
    }

    fn unserved_built_in(&self, id: Id) -> Option<Obstacle> {
        let object = self.release.object(id);
        let (api_version, kind) = (object.api_version(), object.kind());
        let (served, minor) = (ServedKind::find(api_version, kind), self.release.kubernetes_minor());
        if let Some((first, minor)) =
            served.and_then(|it| it.introduced).zip(minor).filter(|(first, minor)| first > minor)
        {
            let cause = format!("Kubernetes 1.{minor} does not serve {kind} as `{api_version}` yet");
            let obstacle = refusal("apiVersion", format!("new in 1.{first}"), cause);
            return Some(obstacle.help("Use an earlier API version, or upgrade the cluster."));
        }
        let by_catalogue = || self.release.entry(id)?.retired.get(object.version())?.strip_prefix("1.")?.parse().ok();
        match served.map_or_else(by_catalogue, |it| it.removed) {
            Some(removed) => removed_version(object, removed, minor),
            None if served.is_some() || minor > Some(NEWEST_MINOR) => None,
            None => unknown_kind(object),
        }
    }

    fn unserved_custom(&self, object: &Object, crds: &[&Object]) -> Option<Obstacle> {
        let of_cluster =
            crds.is_empty().then(|| self.release.settings.facts.crd(object.group(), object.kind())).flatten();
        let crds: Vec<&Object> = crds.iter().copied().chain(&of_cluster).collect();
        unserved_version(object, &crds, if of_cluster.is_some() { "the cluster's" } else { "its" })
    }
}

/// Where none of `crds` serves the version of the object. `whose` comes before "CRD".
pub fn unserved_version(object: &Object, crds: &[&Object], whose: &str) -> Option<Obstacle> {
    let versions = crds.iter().flat_map(|crd| crd["spec"]["versions"].items());
    let served: Vec<&str> = versions.filter(|it| it["served"] != false).map(|it| it["name"].text()).collect();
    let (crd, latest) = (crds.first()?, served.last()?);
    if served.iter().any(|name| *name == object.version() || is_placeholder(name)) {
        return None;
    }
    let cause = format!("{whose} CRD does not serve `{}`", object.version());
    let obstacle = refusal("apiVersion", "not served", cause)
        .help(format!("Use `{}/{latest}`.", object.group()))
        .shared(format!("{} as {}", object.kind(), object.api_version()));
    Some(match crd.source() {
        Some(_) => obstacle.related(Label::new(crd, field!["spec", "versions"], "the versions of its CRD")),
        None => obstacle,
    })
}

fn untyped(object: &Object) -> Obstacle {
    let (missing, present) = if object.kind().is_empty() { ("kind", "apiVersion") } else { ("apiVersion", "kind") };
    let is_in_comment = |line: &str| line.starts_with('#') && line.contains(&format!("{missing}:"));
    let help = if object.text().is_some_and(|text| text.lines().any(is_in_comment)) {
        format!("`{missing}` has become part of a comment. Look for a `{{{{-` or `-}}}}` that removes the line break.")
    } else {
        format!("Add `{missing}`.")
    };
    refusal(present, format!("no `{missing}`"), format!("its document has no `{missing}`")).help(help)
}

fn removed_version(object: &Object, removed: u64, minor: Option<u64>) -> Option<Obstacle> {
    // A beta version's end is planned years ahead.
    if minor.unwrap_or(NEWEST_MINOR) < removed {
        return None;
    }
    let (api_version, kind) = (object.api_version(), object.kind());
    let cause = format!("no Kubernetes since 1.{removed} serves {kind} as `{api_version}`");
    let help = match present_version(kind) {
        Some(present) => format!("Use `{present}`."),
        None => "The kind is gone: leave it out.".to_owned(),
    };
    let obstacle = refusal("apiVersion", format!("removed in 1.{removed}"), cause).help(help);
    let condition = minor.is_none().then(|| format!("the cluster runs Kubernetes 1.{removed} or later"));
    Some(obstacle.perhaps_if(condition).shared(format!("{kind} as {api_version}")))
}

/// A group of one word may be some other tool's, and a kind that is like no known one may be new.
fn unknown_kind(object: &Object) -> Option<Obstacle> {
    let (api_version, kind, group) = (object.api_version(), object.kind(), object.group());
    let siblings = SERVED_KINDS.iter().filter(|it| it.group() == group).map(|it| it.kind);
    let is_version = object.version().strip_prefix('v').is_some_and(|rest| rest.starts_with(['1', '2']));
    let is_of_kubernetes = is_version && siblings.clone().next().is_some() && !kind.ends_with("List");
    let (key, help) = match (present_version(kind), closest(kind, siblings)) {
        (Some(present), _) if is_of_kubernetes || !object.name().is_empty() => {
            ("apiVersion", format!("Write `apiVersion: {present}`."))
        }
        _ if !is_of_kubernetes => return None,
        (_, Some(meant)) => ("kind", format!("Did you mean `{meant}`?")),
        _ if SETTLED_GROUPS.contains(&group) => ("kind", "Correct its `apiVersion`, or leave it out.".to_owned()),
        _ => return None,
    };
    let obstacle = refusal(key, "no such kind", format!("`{api_version}` has no kind `{kind}`")).help(help);
    let may_be_old = group == "extensions" || object.version().contains("alpha");
    Some(obstacle.perhaps_if(may_be_old.then_some("the cluster is of a release that is still supported")))
}
