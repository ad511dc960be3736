//! Finds containers and injected sidecars that keep a Job or a run-once Pod from completing.

use serde_json::Value;

use super::namespace::NamespaceConstraints;
use super::{Obstacle, ObstacleFinder, ObstacleKind};
use crate::catalog::{Catalog, Injector};
use crate::manifest::{Edit, Fields, field};
use crate::model::release::Id;
use crate::model::release::pods::{Pods, script};

/// Whether a container of the pod only sleeps, or has a readiness probe as a server would.
pub fn never_ends(pods: Pods) -> bool {
    pods.spec()["containers"].items().iter().any(|it| idles(it) || it["readinessProbe"].is_object())
}

pub(super) fn idles(container: &Value) -> bool {
    let script = script(container);
    let last = script.trim_end_matches([' ', '\n', ';']);
    let endless_loop = (last.contains("while true") || last.contains("while :"))
        && last.ends_with("done")
        && !["break", "exit", "return"].iter().any(|it| last.contains(it));
    let sleeps_for_days = last.rsplit_once("sleep ").is_some_and(|(_, time)| {
        matches!(time, "infinity" | "inf") || time.parse::<u64>().is_ok_and(|seconds| seconds >= 86_400)
    });
    // `work || sleep infinity` sleeps only after a failure, so it does not count.
    (sleeps_for_days || last.ends_with("tail -f /dev/null") || endless_loop && !last.contains("set -e"))
        && !last.contains("||")
        && !last.contains("exit")
}

fn serves(catalog: &Catalog, container: &Value) -> bool {
    let image = container["image"].text().rsplit('/').next().unwrap_or_default();
    let is_scripted = container["command"].texts().next().is_some_and(|program| program.ends_with("sh"));
    let is_named = catalog.mentions(image.split([':', '@']).next().unwrap_or_default(), |lists| &lists.sidecar_images);
    idles(container) || !is_scripted && (is_named || container["readinessProbe"].is_object())
}

impl ObstacleFinder<'_, '_> {
    pub(super) fn ending(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let (object, catalog) = (self.release.object(id), &self.release.settings.catalog);
        let containers = pods.spec()["containers"].items();
        let stops = |container: &Value| {
            let variables = container["env"].items().iter().map(|it| it["name"].text());
            let text = variables.fold(script(container), |text, name| text + " " + name).to_lowercase();
            // The `--quitquitquit` flag only enables the proxy's shutdown endpoint, and does not call it.
            catalog.mentions(&text.replace("--quitquitquit", ""), |lists| &lists.sidecar_stoppers)
        };
        if !object.is("batch", "Job") && object.kind() != "Pod" || !pods.run_once() || containers.iter().any(stops) {
            return None;
        }
        // `run-once-pod` reports such a Pod, since it depends on the waiter whether a Pod should end.
        if object.kind() == "Pod" && never_ends(pods) {
            return None;
        }
        let Some(position) = containers.iter().position(|it| idles(it) || containers.len() > 1 && serves(catalog, it))
        else {
            return self.injected(id, pods);
        };
        let cause =
            format!("`{}` runs until it is stopped, so the pod never completes", containers[position]["name"].text());
        let help = if containers.len() > 1 {
            "Move it to `initContainers` with `restartPolicy: Always`, so that it is stopped when the work is done."
        } else {
            "Have it exit when its work is done, or run it as a Deployment."
        };
        let obstacle =
            Obstacle::new(ObstacleKind::Ending, pods.path(field!["containers", position]), "never ends", cause);
        Some(obstacle.only_if("nothing stops that container").help(help))
    }

    fn injected(&self, id: Id, pods: Pods) -> Option<Obstacle> {
        let namespace = self.namespace_of(id);
        let mut injectors = self.release.settings.catalog.products(|lists| &lists.injectors);
        let injector = injectors.find(|injector| injects(injector, pods, &namespace))?;
        let (name, key, off) = (&injector.name, injector.key.as_str(), injector.disabled.as_deref().unwrap_or("false"));
        let cause = format!("{name} adds a container to its pod that outlives the work, so the pod never completes");
        let section = if pods.labels()[key].is_null() && !injector.key_is_label { "annotations" } else { "labels" };
        let field = pods.template_path().join(field!["metadata", section, key]);
        let obstacle = Obstacle::new(ObstacleKind::Ending, field.clone(), format!("{name} injects here"), cause)
            .only_if(format!("nothing has {name} end that container"))
            .shared(format!("the sidecar of {name}"))
            .help(match &injector.native_key {
                None => "Have the sidecar run as a native one, or stop it when the work is done.".to_owned(),
                Some(ends) => format!("If the pod needs {name}, annotate it with `{ends}: \"true\"`."),
            });
        // Offer to turn injection off only if the pod did not ask for the sidecar itself.
        let cure = Edit::set(self.release.object(id), field, off.into());
        Some(if mark(&pods.template()["metadata"], key).is_some() {
            obstacle
        } else {
            obstacle.cure(format!("set `{key}: \"{off}\"` on the pod"), cure)
        })
    }
}

fn injects(injector: &Injector, pods: Pods, namespace: &NamespaceConstraints) -> bool {
    let on_pod = |key: &str| mark(&pods.template()["metadata"], key);
    let on_namespace = |key: &str| mark(&namespace.own.as_ref()?.object["metadata"], key);
    let by_namespace = injector.namespace_keys.iter().find_map(|key| on_namespace(key));
    let is_enabled = match on_pod(&injector.key) {
        Some(_) if by_namespace == Some("disabled") && injector.namespace_overrides_pod => false,
        Some(value) => value == injector.enabled.as_deref().unwrap_or("true"),
        None => by_namespace.is_some_and(|value| value != "disabled"),
    };
    let is_native = injector.native_key.as_ref().and_then(|key| on_pod(key).or(on_namespace(key))) == Some("true");
    is_enabled && !is_native && !pods.spec()["hostNetwork"].is_true()
}

fn mark<'v>(metadata: &'v Value, key: &str) -> Option<&'v str> {
    metadata["labels"][key].as_str().or(metadata["annotations"][key].as_str())
}
