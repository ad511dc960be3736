use super::engine::{Draft, Simulation, StatusReading};
use crate::catalog::StatusFault;
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::{Id, Operation, Waiter};
use crate::waiter::RemedyGoal;

pub static RULE: Rule = Rule {
    id: "passes-without-status",
    summary: "A custom resource passes before its controller has written any status.",
    severity: Severity::Note,
    finds: "A custom resource whose status the deploy tool does read, but whose CRD gives a new object no status to \
        wait on.",
    why: "kstatus calls an object with no status current. A first install is then a race with the controller, \
        and is green even where no controller is running.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders}
spec: {instances: 2}
",
    },
    remedy: "Under Flux, `--unsafe-fixes` adds a health expression, which makes the wait stricter. Under Helm, \
        use `waitlint helm` with the policy `ready`. If the CRD is yours, default `status.observedGeneration` to -1.",
    source: "https://github.com/fluxcd/cli-utils/blob/v1.2.1/pkg/kstatus/status/generic.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let is_hollow = |&(id, ref status_reading): &(Id, StatusReading)| {
        // `external-readiness` already mentions that an install may pass.
        let is_told = simulation.release.trait_of(id, StatusFault::ExternalReadiness).is_some();
        *status_reading == StatusReading::Accurate
            && !is_told
            && simulation.passes_fresh(id)
            && simulation.awaits_status(id)
    };
    let describe = |(id, _): (Id, StatusReading)| {
        let claim = format!("may pass {} before its controller has written any status", simulation.release.object(id));
        simulation
            .draft(&RULE, Severity::Note, id, claim)
            .only_on(Some(Operation::Install))
            .at(field!["kind"], "counts as ready while it has no status")
            .for_kind()
            .remedy(simulation.remedy(&RemedyGoal::CatalogueTests(id)))
    };
    simulation.custom_resources().filter(is_hollow).map(describe).collect()
}
