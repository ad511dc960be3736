use super::subject::{FluxObject, HealthEntry, subjects};
use crate::model::finding::{Example, Finding, Rule, Severity};
use crate::model::release::{Release, Waiter};

pub const RULE: Rule = Rule {
    id: "ignored-health-expression",
    summary: "A Flux object has a health expression that Flux never evaluates.",
    severity: Severity::Note,
    finds: "An entry of `healthCheckExprs` on a HelmRelease with the legacy wait, on a Kustomization that waits \
        for no object of that kind, or for Jobs on a Kustomization.",
    why: "The entry reads as if it decided when the deploy is done, and it does not. An expression starts no \
        wait by itself, Helm 3's wait knows nothing of expressions, and kustomize-controller has a reader of \
        its own for Jobs.",
    example: Example {
        waiter: Waiter::FluxHelm,
        manifest: "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop, namespace: shop}
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: shop}
  waitStrategy: {name: legacy}
  healthCheckExprs:
    - apiVersion: example.com/v1
      kind: Queue
      current: status.phase == 'Open'
",
    },
    remedy: "On a HelmRelease, set `waitStrategy.name: poller`. On a Kustomization, set `wait: true` or name the \
        object in `healthChecks`.",
    source: "https://github.com/fluxcd/helm-controller/blob/v1.6.3/internal/action/wait.go",
};

pub fn check(release: &Release) -> Vec<Finding> {
    let report = |entry: HealthEntry| {
        let (cause, help) = entry.why_unused(release)?;
        let (subject, covered) = (entry.subject, entry.covered());
        let message = format!("Flux ignores the expression for {covered} in {}, because {cause}", subject.object);
        Some(subject.finding(&RULE, entry.field("current"), "never evaluated", message).help(help))
    };
    subjects(release).flat_map(FluxObject::entries).filter_map(report).collect()
}
