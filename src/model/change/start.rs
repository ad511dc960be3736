//! Checks that the kubelet starts each container, and that its probes can pass.

use std::sync::Arc;

use serde_json::Value;

use super::security::effective;
use super::{Obstacle, ObstacleFinder, ObstacleKind, is_unresolved};
use crate::base::spelling::{SpellingIndex, did_you_mean};
use crate::manifest::{Edit, Fields, Object, field};
use crate::model::finding::Label;
use crate::model::release::Id;
use crate::model::release::pods::Pods;
use crate::model::release::references::{PodReference, has_key, keys};

/// The keys of a Secret or a ConfigMap, which many pods may ask about.
pub(super) struct SourceKeys {
    has_unresolved: bool,
    spelling: SpellingIndex,
}

impl ObstacleFinder<'_, '_> {
    fn source_keys(&self, source: Id) -> Arc<SourceKeys> {
        let names = || keys(self.release.object(source));
        self.sources.get(&source, || {
            Arc::new(SourceKeys { has_unresolved: names().any(is_unresolved), spelling: SpellingIndex::new(names()) })
        })
    }

    pub(super) fn start(&self, id: Id, pods: Pods) -> Vec<Obstacle> {
        let mut found = Vec::new();
        for (list, position, container) in pods.containers() {
            found.extend(root(self.release.object(id), pods, (list, position, container)));
            found.extend(endless_init(pods, (list, position, container)));
            found.extend(unknown_probe_port(pods, (list, position, container)));
        }
        found.extend(pods.references().iter().filter_map(|reference| self.absent_key(id, reference)));
        found
    }

    fn absent_key(&self, id: Id, reference: &PodReference) -> Option<Obstacle> {
        let (release, namespace) = (self.release, self.release.namespace(id));
        if reference.keys.is_empty() {
            return None;
        }
        let sources = release.find("", reference.kind, reference.name, namespace);
        let source = release.object(*sources.first()?);
        // A key that somebody added in the cluster outlasts the deploy, unless the deploy itself once set it.
        let is_kept = |key: &str| {
            let previous = release.previous_named("", reference.kind, reference.name, namespace);
            release.live_object(source).flatten().is_some_and(|live| has_key(live, key))
                && !previous.iter().any(|old| old.source().is_some() && has_key(old, key))
        };
        let has = |key: &str| {
            is_unresolved(key)
                || is_kept(key)
                || sources
                    .iter()
                    .any(|&source| has_key(release.object(source), key) || self.source_keys(source).has_unresolved)
        };
        let key = reference.keys.iter().find(|key| !has(key))?;
        if keys(source).next().is_none()
            || is_marked_for_controller(source)
            || self.providers.write(reference.kind, reference.name, namespace)
        {
            return None;
        }
        let label = self.source_keys(sources[0]).spelling.did_you_mean(key).unwrap_or_else(|| "no such key".to_owned());
        let cause =
            format!("it needs the key `{key}` of {source}, which has no such key, so the kubelet never starts it");
        let obstacle = Obstacle::new(ObstacleKind::Start, reference.field.clone(), label, cause)
            .perhaps_if(self.may_be_patched(source).then_some("nothing else adds that key"))
            .related(Label::new(source, field!["metadata", "name"], "lacks the key"));
        Some(
            obstacle
                .help(format!("Name a key that {source} has, add this one, or mark the reference `optional: true`.")),
        )
    }

    /// Whether a pod of the release may write it, or it is applied only in part.
    fn may_be_patched(&self, source: &Object) -> bool {
        let resource = if source.kind() == "Secret" { "secrets" } else { "configmaps" };
        !self.providers.access.writers("", resource).is_empty()
            || source.annotation("kustomize.toolkit.fluxcd.io/ssa").is_some()
    }
}

/// Whether the object is marked for a controller that writes its keys, or copies it.
pub(super) fn is_marked_for_controller(source: &Object) -> bool {
    const MARKS: &[&str] = &["inject", "generat", "replicat", "reflect", "sealedsecrets", "service-account", "avp."];
    let metadata = &source["metadata"];
    let mut marks = metadata["annotations"].entries().chain(metadata["labels"].entries());
    marks.any(|(key, _)| MARKS.iter().any(|mark| key.contains(mark)))
}

type Placed<'v> = (&'static str, usize, &'v Value);

fn root(owner: &Object, pods: Pods, (list, position, container): Placed) -> Option<Obstacle> {
    if !effective(pods, container, "runAsNonRoot").is_true() || effective(pods, container, "runAsUser") != 0 {
        return None;
    }
    let name = container["name"].text();
    let context = pods.path(field![list, position, "securityContext"]);
    let cause = format!("`{name}` runs as user 0 under `runAsNonRoot`, so the kubelet refuses to start it");
    let cure = Edit::set(owner, context.join(field!["runAsNonRoot"]), false.into());
    let obstacle = Obstacle::new(ObstacleKind::Start, context.join(field!["runAsUser"]), "user 0", cause);
    // An init container is often root on purpose, to prepare a volume. For a server, root is more likely the slip.
    Some(match list {
        "initContainers" => obstacle
            .help("Give it another `runAsUser` if it can do without root.")
            .cure(format!("set `runAsNonRoot: false` on `{name}`"), cure),
        _ => obstacle.help("Give it another `runAsUser`, or turn `runAsNonRoot` off if it must be root."),
    })
}

fn endless_init(pods: Pods, (list, position, container): Placed) -> Option<Obstacle> {
    let is_proxy =
        ["sql-proxy", "gce-proxy", "alloydb-auth-proxy"].iter().any(|part| container["image"].text().contains(part));
    if list != "initContainers"
        || container["restartPolicy"] == "Always"
        || !is_proxy && !super::ending::idles(container)
    {
        return None;
    }
    let cause = format!(
        "the init container `{}` runs until it is stopped, so the others never start",
        container["name"].text()
    );
    let obstacle = Obstacle::new(ObstacleKind::Start, pods.path(field![list, position]), "never ends", cause);
    Some(
        obstacle
            .only_if("nothing stops that container")
            .help("Give it `restartPolicy: Always`, which makes it a sidecar."),
    )
}

/// The kubelet drops the result of a probe that it cannot run. So liveness does no harm, but the others never pass.
fn unknown_probe_port(pods: Pods, (list, position, container): Placed) -> Option<Obstacle> {
    // A pod that runs once completes without ever being ready. Only a sidecar's startup probe holds up the rest.
    let matters = |probe: &&str| !pods.run_once() || list == "initContainers" && *probe == "startupProbe";
    ["startupProbe", "readinessProbe"].into_iter().filter(matters).find_map(|probe| {
        let (action, port) =
            ["httpGet", "tcpSocket"].into_iter().find_map(|it| Some((it, container[probe][it]["port"].as_str()?)))?;
        let own = || container["ports"].items().iter().map(|port| port["name"].text());
        if port.parse::<u16>().is_ok() || is_unresolved(port) || own().any(|name| name == port || is_unresolved(name)) {
            return None;
        }
        let name = container["name"].text();
        let cause = format!(
            "the `{probe}` of `{name}` names the port `{port}`, which that container does not have, so it never passes"
        );
        let label = did_you_mean(port, own()).unwrap_or_else(|| "not a port of this container".to_owned());
        let obstacle =
            Obstacle::new(ObstacleKind::Start, pods.path(field![list, position, probe, action, "port"]), label, cause);
        Some(obstacle.help("Name one of the container's own `ports`, or give the port's number."))
    })
}
