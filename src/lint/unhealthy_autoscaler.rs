use serde_json::{Value, json};

use super::engine::{Draft, Simulation, states};
use crate::manifest::{Fields, Object, field};
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, ObjectLookup, Release, Waiter};

pub static RULE: Rule = Rule {
    id: "unhealthy-autoscaler",
    summary: "An autoscaler cannot do its work, and the deploy tool counts that as a failure.",
    severity: Severity::Warning,
    finds: "A HorizontalPodAutoscaler with a utilisation target for a resource that a container of its workload \
        does not request, with no LimitRange in the input to supply a request. Also one whose \
        target is a DaemonSet, or is none of the workloads beside it.",
    why: "Utilisation is a share of the request. Without one the autoscaler reports `FailedGetResourceMetric`, \
        and Argo CD marks it, and so the application, Degraded.",
    example: Example {
        waiter: Waiter::Argocd,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 5
",
    },
    remedy: "Request the resource in every container, or use an `AverageValue` target.",
    source: "https://github.com/argoproj/argo-cd/tree/v3.5.1/gitops-engine/pkg/health",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let autoscalers = simulation.watched("autoscaling", "HorizontalPodAutoscaler");
    autoscalers.filter_map(|(id, _)| lacks_target(simulation, id).or_else(|| lacks_request(simulation, id))).collect()
}

fn lacks_target(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    let target = &object["spec"]["scaleTargetRef"];
    let (kind, name) = (target["kind"].text(), target["name"].text());
    // If the release has no workloads, the autoscaler's target probably comes from another deploy.
    let has_workloads = ["Deployment", "StatefulSet"].iter().any(|kind| release.of_kind("apps", kind).next().is_some());
    let (severity, why) = match kind {
        "DaemonSet" => (Severity::Error, ": a DaemonSet cannot be scaled".to_owned()),
        "Deployment" | "StatefulSet"
            if has_workloads && release.look_up("apps", kind, name, release.namespace(id)).is_none() =>
        {
            (
                Severity::Warning,
                format!(" unless {kind}/{name} comes from elsewhere: no workload of this deploy is that"),
            )
        }
        _ => return None,
    };
    let judgement = simulation.sticks(id, &states::starting(object)?)?;
    Some(
        simulation
            .draft(&RULE, severity, id, format!("will count {object} as failed{why}"))
            .at(field!["spec", "scaleTargetRef"], "cannot be scaled")
            .detail(simulation.because(&judgement))
            .help("Point `scaleTargetRef` at a Deployment or a StatefulSet that exists."),
    )
}

fn lacks_request(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    let target = release.object(*release.scale_target(id).first()?);
    let pods = Pods::of(target)?;
    let (resource, (list, position, container)) = measured(object).into_iter().find_map(|(resource, only)| {
        // Kubernetes defaults a missing request to the limit.
        let asks =
            |holder: &Value| ["requests", "limits"].iter().any(|key| !holder["resources"][key][resource].is_null());
        let runs_on = |(list, _, container): &(&str, usize, &Value)| {
            *list == "containers" || container["restartPolicy"] == "Always"
        };
        let mut counted =
            pods.containers().filter(runs_on).filter(|(_, _, it)| only.is_none_or(|name| it["name"] == name));
        Some((resource, counted.find(|(_, _, it)| !asks(it) && !asks(pods.spec()))?))
    })?;
    let failing = json!({"conditions": [
        {"type": "AbleToScale", "status": "True", "reason": "SucceededGetScale"},
        {"type": "ScalingActive", "status": "False", "reason": "FailedGetResourceMetric"},
    ]});
    let judgement = simulation
        .sticks(id, &states::with_status(object, failing))
        .filter(|_| !has_default_request(release, id, resource))?;
    let name = container["name"].text();
    let claim = format!(
        "will count {object} as failed unless its namespace has a default request: it measures {resource} utilisation, and container {name} of {target} requests no {resource}"
    );
    Some(
        simulation
            .draft(&RULE, Severity::Warning, id, claim)
            .at(field!["spec", "metrics"], format!("needs a {resource} request"))
            .related(Label::new(
                target,
                pods.path(field![list, position, "resources"]),
                format!("requests no {resource}"),
            ))
            .detail(simulation.because(&judgement))
            .help(format!("Request {resource} in that container, or use an `AverageValue` target.")),
    )
}

/// Each resource with a utilisation target, and the container's name for a `ContainerResource` metric.
fn measured(autoscaler: &Object) -> Vec<(&str, Option<&str>)> {
    let metrics = autoscaler["spec"]["metrics"].items();
    if metrics.is_empty() {
        return vec![("cpu", None)];
    }
    let sources = metrics.iter().flat_map(|metric| [&metric["resource"], &metric["containerResource"]]);
    let by_utilisation =
        sources.filter(|it| it["target"]["type"] == "Utilization" || !it["targetAverageUtilization"].is_null());
    by_utilisation.map(|source| (source["name"].text(), source["container"].as_str())).collect()
}

/// Whether a LimitRange that may be in the object's namespace gives containers a request for the resource.
fn has_default_request(release: &Release, id: Id, resource: &str) -> bool {
    // Each resource is filed alone, for an object whose namespace is unknown, and with the range's namespace.
    let keys = |range: &Object| {
        let limits = range["spec"]["limits"].items().iter();
        let defaults = limits.flat_map(|limit| ["default", "defaultRequest", "max"].map(|key| &limit[key]));
        let supplied = defaults.flat_map(Fields::entries).filter(|(_, amount)| !amount.is_null());
        let namespace = range.namespace().unwrap_or_default();
        supplied.flat_map(|(name, _)| [name.clone(), format!("{name} in {namespace}")]).collect()
    };
    let ranges = ObjectLookup { id: "limit ranges by resource", group: "", kind: "LimitRange", keys: &keys };
    match release.namespace(id) {
        Some(own) => {
            [own, ""].iter().any(|namespace| release.knows_key(&ranges, &format!("{resource} in {namespace}")))
        }
        None => release.knows_key(&ranges, resource),
    }
}
