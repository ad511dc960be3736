use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Finding, Label, Rule, Severity};
use crate::model::needs::Needs;
use crate::model::release::{Release, Waiter};

pub static RULE: Rule = Rule {
    id: "depends-on-wrong-kind",
    summary: "A `dependsOn` names a Flux object of the other kind.",
    severity: Severity::Warning,
    finds: "A Kustomization that depends on the name of a HelmRelease, or the reverse, where no object of its \
        own kind with that name is known.",
    why: "`dependsOn` has no `kind`: a Kustomization can depend only on Kustomizations, and a HelmRelease only \
        on HelmReleases. Flux waits for a dependency that never comes.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  sourceRef: {kind: GitRepository, name: fleet}
  dependsOn: [{name: database}]
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: database, namespace: flux-system}
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: database}
",
    },
    remedy: "Depend on the Kustomization that deploys the HelmRelease, and let that one wait for it.",
    source: "https://github.com/fluxcd/kustomize-controller/blob/v1.9.4/internal/controller/kustomization_controller.go",
};

const KUSTOMIZATION: (&str, &str) = ("kustomize.toolkit.fluxcd.io", "Kustomization");
const HELM_RELEASE: (&str, &str) = ("helm.toolkit.fluxcd.io", "HelmRelease");

pub fn check(release: &Release, _: &Needs) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ((group, kind), (other_group, other_kind)) in [(KUSTOMIZATION, HELM_RELEASE), (HELM_RELEASE, KUSTOMIZATION)] {
        for (id, object) in release.of_kind(group, kind) {
            for (index, target) in object["spec"]["dependsOn"].items().iter().enumerate() {
                let (name, namespace) = (target["name"].text(), target["namespace"].as_str().or(release.namespace(id)));
                // The rest of the repository may lack namespaces that overlays set later, so match any namespace.
                let is_there = release.look_up(group, kind, name, namespace).is_some()
                    || release.unit.other_objects.find(group, kind, name, None).is_some();
                let Some(other) = release.look_up(other_group, other_kind, name, namespace).filter(|_| !is_there)
                else {
                    continue;
                };
                let subject = Label::new(object, field!["spec", "dependsOn", index], format!("can only mean a {kind}"));
                let message = format!(
                    "Flux will never reconcile {object} unless a {kind} named {name} exists elsewhere: the one here is a {other_kind}"
                );
                findings.push(
                    Finding::new(&RULE, Severity::Warning, subject, message)
                        .related(Label::new(other, field!["kind"], "is of the other kind"))
                        .help("Order the Kustomizations that deploy the two, with `dependsOn` on the one and `wait: true` on the other."),
                );
            }
        }
    }
    findings
}
