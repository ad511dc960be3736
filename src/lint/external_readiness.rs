use super::engine::{Draft, Simulation};
use crate::catalog::StatusFault;
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::policy::Policy;
use crate::model::release::{Id, Operation, Waiter};

pub static RULE: Rule = Rule {
    id: "external-readiness",
    summary: "Readiness depends on something outside the release, such as DNS or a certificate authority.",
    severity: Severity::Warning,
    finds: "An object that stays unready until an outside party acts, where the deploy tool holds out for it. A \
        Certificate counts unless its issuer is in the input and needs no outside party. In a cluster's repository, \
        the risk that every Certificate or ExternalSecret has is a note.",
    why: "A first install often passes, since the object has no status yet. Each upgrade then finds it unready \
        and times out, and so do the rollback and every release that waits on this one.",
    example: Example {
        waiter: Waiter::FluxHelm,
        manifest: "\
apiVersion: gateway.cozystack.io/v1alpha1
kind: TenantGateway
metadata: {name: main}
spec: {apex: example.org}
",
    },
    remedy: "Give it the policy `observed`: the wait stays on until its controller has seen the new spec, and no \
        longer. That is the default for kinds that a release cannot make ready. Certificates and \
        ExternalSecrets are waited for until you say otherwise, and `waitlint/wait: ready` says that you \
        mean it.",
    source: "https://github.com/cozystack/cozystack/issues/5127",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    simulation.release.each().filter_map(|(id, _)| check_object(simulation, id)).collect()
}

fn check_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    let held = simulation.release.trait_of(id, StatusFault::ExternalReadiness)?;
    if simulation.requires_ready(id) || simulation.is_stalled(id) {
        return None;
    }
    let (_, judgement) = simulation.sticks_on_fault(id, StatusFault::ExternalReadiness)?;
    let mut draft = simulation
        .draft(
            &RULE,
            simulation.severity_of(id, held),
            id,
            format!("may wait for ever on {object}, because {}", held.because),
        )
        .at(field!["kind"], "waits for something outside the release")
        .detail(simulation.because(&judgement));
    if draft.finding.only_on.is_none() && simulation.passes_fresh(id) {
        draft =
            draft.only_on(Some(Operation::Upgrade)).detail("A first install can pass, since there is no status yet.");
    }
    Some(
        draft
            .remedy(simulation.stop_waiting(id))
            .for_provider(simulation.release, simulation.policy(id) == Policy::Ready),
    )
}
