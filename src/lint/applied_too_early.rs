use super::engine::{Draft, Simulation, chain};
use crate::manifest::field;
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::needs::GateKind;
use crate::model::release::Waiter;
use crate::model::stages::{GateRefusal, Timing};
use crate::waiter::{OrderingStep, Remedy, RemedyGoal};

pub static RULE: Rule = Rule {
    id: "applied-too-early",
    summary: "An object is applied before its CRD, its aggregated API or its namespace is there.",
    severity: Severity::Error,
    finds: "A custom resource whose CRD is a template of the same chart, where the source of the CRD shows that \
        it is one. An object of an aggregated API whose backend comes with it. A hook in a namespace that is \
        made only later.",
    why: "Helm looks up every kind of a release before it applies any of it, so no order helps. Argo CD, kapp \
        and a Flux Kustomization put CRDs and namespaces first by themselves, but know nothing of an \
        aggregated API.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
# Source: shop/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: themes.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Theme, plural: themes}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
# Source: shop/templates/theme.yaml
apiVersion: example.com/v1
kind: Theme
metadata: {name: dark}
",
    },
    remedy: "Move the CRD to the chart's `crds/` folder or to a release of its own, or make the resource a \
        `post-install,post-upgrade` hook.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/action/install.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let found = chain::refusals(simulation, |refusal| !matches!(refusal.gate.kind, GateKind::Webhook(_)));
    found.iter().filter_map(|found| describe(simulation, found)).collect()
}

fn describe(simulation: &Simulation, found: &chain::Affected<GateRefusal>) -> Option<Draft> {
    let (release, refusal) = (simulation.release, found.items.first()?);
    let (object, gate) = (release.object(found.id), refusal.gate);
    let prerequisite = release.object(gate.prerequisite);
    let (severity, claim, remedy) = match (&gate.kind, refusal.timing) {
        (GateKind::Namespace, _) => (
            Severity::Warning,
            format!(
                "will fail on {object} unless its namespace is there already: {prerequisite} is applied only later"
            ),
            simulation.remedy(&RemedyGoal::InTime { provider: gate.prerequisite, needer: found.id, may_delay: true }),
        ),
        (GateKind::Crd, _) => (
            // A CRD with `resource-policy: keep` survives an uninstall, so a reinstall finds it in place.
            if prerequisite.annotation("helm.sh/resource-policy") == Some("keep") {
                Severity::Warning
            } else {
                Severity::Error
            },
            format!(
                "will fail on {object}: its kind is looked up before {prerequisite}, a template of the same release, is applied"
            ),
            Remedy {
                help: "Move the CRD to the chart's `crds/` folder or to a release of its own, or make this object a \
                       `post-install,post-upgrade` hook."
                    .to_owned(),
                ..Remedy::default()
            },
        ),
        (_, timing) => {
            let (severity, verb) =
                if timing == Timing::Certain { (Severity::Error, "will") } else { (Severity::Warning, "may") };
            let first = gate.backends.iter().copied().chain([gate.prerequisite]).collect();
            let claim =
                format!("{verb} fail on {object}: {prerequisite} serves its kind, and has no ready backend yet");
            (severity, claim, simulation.remedy(&RemedyGoal::Sequence(vec![OrderingStep { first, then: found.id }])))
        }
    };
    Some(
        Draft::new(&RULE, severity, release, found.id, claim)
            .only_on(found.only_on)
            .caused_by(prerequisite)
            .at(
                if gate.kind == GateKind::Namespace { field!["metadata", "namespace"] } else { field!["kind"] },
                "not there yet",
            )
            .related(Label::new(prerequisite, gate.field.clone(), "comes with the same deploy"))
            .remedy(remedy),
    )
}
