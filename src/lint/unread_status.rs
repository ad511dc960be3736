use super::engine::{Draft, Simulation, StatusReading};
use super::wave_without_health::LaterWaves;
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::{Id, Waiter};
use crate::waiter::RemedyGoal;

pub static RULE: Rule = Rule {
    id: "unread-status",
    summary: "A custom resource passes whatever its status says.",
    severity: Severity::Note,
    finds: "A custom resource that the deploy tool passes while it is failed, or in every state short of ready.",
    why: "Helm 3 and kapp look at no custom resource. kstatus reads only the conditions `Ready`, `Reconciling` \
        and `Stalled`, and no phase. Argo CD needs a script for each kind. The deploy is green and the \
        object is broken.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders}
spec: {instances: 2}
",
    },
    remedy: "Give the deploy tool a health check for the kind: the finding has one for Flux, Argo CD and kapp. Under \
        Helm, use `waitlint helm` with the policy `ready`.",
    source: "https://github.com/fluxcd/cli-utils/blob/v1.2.1/pkg/kstatus/status/status.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let later = LaterWaves::new(simulation);
    let describe = |(id, status_reading): (Id, StatusReading)| {
        let StatusReading::PassesUnready(state) = status_reading else { return None };
        if later.first_after(id).is_some() || !simulation.awaits_status(id) {
            return None;
        }
        let claim = format!("will pass {} even when {state}", simulation.release.object(id));
        let draft = simulation.draft(&RULE, Severity::Note, id, claim).at(field!["kind"], "its status goes unread");
        Some(draft.for_kind().remedy(simulation.remedy(&RemedyGoal::CatalogueTests(id))))
    };
    simulation.custom_resources().filter_map(describe).collect()
}
