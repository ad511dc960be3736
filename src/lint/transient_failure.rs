use super::engine::{Draft, Simulation};
use crate::catalog::StatusFault;
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::policy::Policy;
use crate::model::release::{Id, Waiter};
use crate::waiter::RemedyGoal;
use crate::waiter::readiness::Verdict;

pub static RULE: Rule = Rule {
    id: "transient-failure",
    summary: "A status that fails for a moment is taken for a real failure.",
    severity: Severity::Warning,
    finds: "An object that passes through a failed-looking status on its way to ready, where the deploy tool gives up \
        on that status: by Argo CD's script, a Flux `failed` expression or a kapp wait rule.",
    why: "A Knative Service that names its Revision reads `Ready=False` until that Revision exists. A deploy tool that \
        looks in that moment fails a deploy that was about to succeed.",
    example: Example {
        waiter: Waiter::Argocd,
        manifest: "\
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: hello}
spec:
  template:
    metadata: {name: hello-v2}
    spec: {containers: [{image: example.com/hello}]}
  traffic: [{revisionName: hello-v2, percent: 100}]
",
    },
    remedy: "Use a health check that reads the moment as in progress and a real failure as failed. The finding \
        gives one. `waitlint wait` and `waitlint helm` have it built in.",
    source: "https://github.com/knative/serving/issues/5547",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    simulation.release.each().filter_map(|(id, _)| check_object(simulation, id)).collect()
}

fn check_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    let held = simulation.release.trait_of(id, StatusFault::TransientFailure)?;
    let (_, judgement) =
        simulation.sticks_on_fault(id, StatusFault::TransientFailure).filter(|(_, it)| it.verdict == Verdict::Fail)?;
    let remedy = if simulation.policy(id) == Policy::Ready {
        simulation.remedy(&RemedyGoal::CatalogueTests(id))
    } else {
        simulation.stop_waiting(id)
    };
    Some(
        simulation
            .draft(
                &RULE,
                simulation.severity_of(id, held),
                id,
                format!("may give up on {object} too soon, because {}", held.because),
            )
            .at(field!["kind"], "looks failed for a moment")
            .detail(simulation.because(&judgement))
            .for_kind()
            .remedy(remedy),
    )
}
