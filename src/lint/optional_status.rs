use super::engine::{Draft, Simulation};
use crate::catalog::StatusFault;
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::policy::Authority;
use crate::model::release::{Id, Waiter};

pub static RULE: Rule = Rule {
    id: "optional-status",
    summary: "The wait is for an address or a status that the cluster need not publish.",
    severity: Severity::Warning,
    finds: "An Ingress, a LoadBalancer Service or a like object whose status the deploy tool reads. It is a warning, \
        and with cluster facts either an error or nothing. Also a custom resource whose CRD has no place for the \
        conditions that the tool waits for, or whose kind has no status on any object of the cluster.",
    why: "No controller is obliged to publish an address, and many clusters have no load balancer. The object \
        works, or is not needed, and the wait still runs to its timeout. Helm 2.15 did this for an Ingress. \
        Argo CD does so today, and Helm 3 and kapp do for a LoadBalancer Service.",
    example: Example {
        waiter: Waiter::Argocd,
        manifest: "\
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web}
spec:
  ingressClassName: edge
  defaultBackend: {service: {name: web, port: {number: 80}}}
",
    },
    remedy: "An Ingress is left out of the wait unless facts show that its class publishes an address. A \
        LoadBalancer Service is waited for until you give it the policy `skip`. `waitlint facts` records \
        what your cluster does. In a cluster's repository, an address pool or an ingress controller that publishes \
        addresses clears the finding, and a LoadBalancer Service is otherwise a note.",
    source: "https://github.com/helm/helm/issues/6751",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let draft = |id| check_object(simulation, id).or_else(|| super::unwritten_status::check_object(simulation, id));
    simulation.release.each().filter_map(|(id, _)| draft(id)).collect()
}

fn check_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    let held = release.trait_of(id, StatusFault::OptionalStatus)?;
    let (_, judgement) =
        simulation.sticks_on_fault(id, StatusFault::OptionalStatus).filter(|_| !simulation.is_stalled(id))?;
    let draft = if release.gets_address(id) == Some(false) {
        let claim = format!("will wait for ever on {object}, because the cluster's facts show that it gets no address");
        simulation.draft(&RULE, Severity::Error, id, claim)
    } else if simulation.requires_ready(id) {
        return None;
    } else {
        simulation.draft(
            &RULE,
            simulation.severity_of(id, held),
            id,
            format!("may wait for ever on {object}, because {}", held.because),
        )
    };
    let field = if object.kind() == "Service" { field!["spec", "type"] } else { field!["kind"] };
    let is_in_doubt = draft.finding.severity != Severity::Error;
    Some(
        draft
            .for_provider(release, is_in_doubt && release.policy(id).by == Authority::Catalogue)
            .at(field, "its status may stay empty")
            .detail(simulation.because(&judgement))
            .remedy(simulation.stop_waiting(id)),
    )
}
