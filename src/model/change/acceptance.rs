//! Is the object valid? Only the slips that templates make are looked for: a full check is a schema linter's job.

use foldhash::HashSet;
use serde_json::Value;

use super::resources::{exceeds, quantity};
use super::{Obstacle, ObstacleFinder, ObstacleKind, is_unresolved};
use crate::base::spelling::closest;
use crate::catalog;
use crate::manifest::{FieldPath, Fields, Object, field};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, is_built_in, selector};

/// The groups of which the catalogue has every kind, and that seldom gain one.
const COMPLETE_GROUPS: &[&str] =
    &["apps", "autoscaling", "batch", "networking.k8s.io", "policy", "rbac.authorization.k8s.io"];

fn invalid(field: FieldPath, label: impl Into<String>, cause: String, help: impl Into<String>) -> Option<Obstacle> {
    Some(Obstacle::new(ObstacleKind::Validity, field, label, cause).help(help))
}

impl ObstacleFinder<'_, '_> {
    pub(super) fn invalid(&self, id: Id) -> Vec<Obstacle> {
        let object = self.release.object(id);
        if !is_built_in(object.group()) {
            return Vec::new();
        }
        let mut found = Vec::from_iter(
            self.unserved(id).or_else(|| long_name(object)).or_else(|| super::size::too_much_data(object)),
        );
        // A container with no image is a part of an object, which is laid over the rest.
        if let Some(pods) = Pods::of(object).filter(|pods| pods.containers().all(|(_, _, it)| it["image"].is_string()))
        {
            found.extend(
                [
                    foreign_selector(object, pods),
                    unknown_volume(object, pods),
                    request_above_limit(pods),
                    both_strategies(object),
                ]
                .into_iter()
                .flatten(),
            );
        }
        found
    }

    fn unserved(&self, id: Id) -> Option<Obstacle> {
        let object = self.release.object(id);
        let (api_version, kind) = (object.api_version(), object.kind());
        if let Some(entry) = self.release.entry(id) {
            let is_gone = entry.retired.contains_key(&entry.version) && object.version() == "v1";
            if is_gone {
                let help = "The kind was removed before it reached `v1`: leave it out.";
                return invalid(
                    field!["apiVersion"],
                    "never served",
                    format!("`{api_version}` has no kind `{kind}`"),
                    help,
                );
            }
            let since = entry.retired.get(object.version())?;
            let cause = format!("no cluster since then serves {kind} as `{api_version}`");
            let obstacle = invalid(
                field!["apiVersion"],
                format!("removed in {since}"),
                cause,
                "Use the kind's present API version.",
            )?;
            return Some(
                obstacle
                    .only_if(format!("the cluster runs Kubernetes {since} or later"))
                    .shared(format!("{kind} as {api_version}")),
            );
        }
        // A group of one word may be some other tool's, and a kind that is like no known one may be new.
        let known: Vec<(&str, &str)> = catalog::built_in_kinds().filter(|(group, _)| is_built_in(group)).collect();
        let siblings = known.iter().filter(|(group, _)| *group == object.group()).map(|(_, kind)| *kind);
        let is_version = object.version().strip_prefix('v').is_some_and(|rest| rest.starts_with(['1', '2']));
        siblings.clone().next().filter(|_| is_version && !kind.ends_with("List"))?;
        let home = known
            .iter()
            .filter(|(group, other)| *other == kind && *group != "extensions")
            .map(|(group, _)| *group)
            .next();
        let help = match (home, closest(kind, siblings)) {
            (Some(""), _) => format!("{kind} is in the core group: write `apiVersion: v1`."),
            (Some(group), _) => format!("{kind} is in the group `{group}`."),
            (None, Some(meant)) => format!("Did you mean `{meant}`?"),
            (None, None) if COMPLETE_GROUPS.contains(&object.group()) => "Correct its `apiVersion`.".to_owned(),
            (None, None) => return None,
        };
        let obstacle = invalid(field!["kind"], "no such kind", format!("`{api_version}` has no kind `{kind}`"), help)?;
        Some(
            obstacle
                .perhaps_if((object.group() == "extensions").then_some("the cluster runs Kubernetes 1.16 or later")),
        )
    }
}

fn long_name(object: &Object) -> Option<Obstacle> {
    let most = match object.kind() {
        "CronJob" => 52,
        "Job" | "Service" | "Namespace" => 63,
        _ => 253,
    };
    let length = Some(object.name().len()).filter(|&length| length > most && !is_unresolved(object.name()))?;
    let cause = format!("its name has {length} characters, and that of a {} may have {most}", object.kind());
    invalid(field!["metadata", "name"], "too long", cause, "Shorten the name, or the release name that goes into it.")
}

fn foreign_selector(object: &Object, pods: Pods) -> Option<Obstacle> {
    let own = &object["spec"]["selector"];
    let is_plain = |labels: &Value| {
        labels.entries().all(|(key, value)| !is_unresolved(key) && value.as_str().is_some_and(|it| !is_unresolved(it)))
    };
    if object.group() != "apps" || !pods.labels().is_object() || selector::matches(own, |key| pods.label(key)) {
        return None;
    }
    let cause = "its selector does not match the labels of its own pods".to_owned();
    invalid(
        field!["spec", "selector"],
        "matches no pod of its own",
        cause,
        "Give the pod template each label that the selector names.",
    )
    .filter(|_| is_plain(pods.labels()) && is_plain(&own["matchLabels"]))
}

fn unknown_volume(object: &Object, pods: Pods) -> Option<Obstacle> {
    let claims = object["spec"]["volumeClaimTemplates"].items().iter().map(|claim| claim["metadata"]["name"].text());
    let volumes: HashSet<&str> =
        pods.spec()["volumes"].items().iter().map(|volume| volume["name"].text()).chain(claims).collect();
    // A webhook may add a volume to a Pod before it is checked, and older servers check only the pods of a StatefulSet.
    let doubt = (object.kind() == "StatefulSet").then_some("no webhook adds that volume");
    pods.containers().filter(|_| object.kind() != "Pod").find_map(|(list, position, container)| {
        let mut mounts = container["volumeMounts"].items().iter().map(|mount| mount["name"].text()).enumerate();
        let (index, name) = mounts.find(|(_, name)| !volumes.contains(name) && !is_unresolved(name))?;
        let cause = format!("`{}` mounts the volume `{name}`, which the pod does not have", container["name"].text());
        invalid(
            pods.path(field![list, position, "volumeMounts", index]),
            "no such volume",
            cause,
            "Add the volume, or drop the mount.",
        )
        .map(|obstacle| obstacle.perhaps_if(doubt))
    })
}

fn request_above_limit(pods: Pods) -> Option<Obstacle> {
    pods.containers().find_map(|(list, position, container)| {
        let resources = &container["resources"];
        let is_above = |(name, request): &(&String, &Value)| {
            quantity(request)
                .zip(quantity(&resources["limits"][name]))
                .is_some_and(|(request, limit)| exceeds(request, limit))
        };
        let (resource, _) = resources["requests"].entries().find(is_above)?;
        let cause = format!("`{}` requests more {resource} than its limit", container["name"].text());
        let field = pods.path(field![list, position, "resources", "requests", resource.as_str()]);
        invalid(field, "above the limit", cause, "Lower the request, or raise the limit.")
    })
}

fn both_strategies(object: &Object) -> Option<Obstacle> {
    let strategy = &object["spec"]["strategy"];
    (object.kind() == "Deployment" && strategy["type"] == "Recreate" && strategy["rollingUpdate"].is_object())
        .then_some(())?;
    let cause = "`rollingUpdate` may not stand beside `type: Recreate`".to_owned();
    invalid(field!["spec", "strategy", "rollingUpdate"], "not with Recreate", cause, "Remove `rollingUpdate`.")
}

/// Whether server-side apply of `new` over `old` leaves a `rollingUpdate` beside `type: Recreate`, and so is refused.
///
/// It removes only what the applier once stated. With `rollingUpdate: null` it keeps each setting that was defaulted.
pub fn keeps_defaulted_strategy(old: &Object, new: &Object) -> bool {
    let [before, after] = [old, new].map(|object| &object["spec"]["strategy"]);
    let stated = before["rollingUpdate"].entries().filter(|(_, value)| !value.is_null()).count();
    new.is("apps", "Deployment")
        && after["type"] == "Recreate"
        && before["type"] != "Recreate"
        && stated < if after.get("rollingUpdate").is_some() { 2 } else { 1 }
}
