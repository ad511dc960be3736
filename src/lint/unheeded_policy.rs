use serde_json::json;

use super::engine::{Draft, Simulation, states};
use crate::catalog::StatusFault;
use crate::manifest::field;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::policy::{Authority, Policy, WAIT_ANNOTATION};
use crate::model::release::{Id, Waiter};
use crate::waiter::{RemedyGoal, own_test};

pub static RULE: Rule = Rule {
    id: "unheeded-policy",
    summary: "The deploy tool will not do what the policy of an object says.",
    severity: Severity::Warning,
    finds: "An object with the policy `skip` or `observed` that the deploy tool waits on all the same. As a note, an \
        object with a `waitlint/ready` or `waitlint/failed` test that the deploy tool does not run.",
    why: "No deploy tool reads waitlint's annotations. Each has settings of its own, some of which do less than \
        they seem to: Argo CD's waves do not read `ignore-healthcheck`.",
    example: Example {
        waiter: Waiter::Kapp,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports, annotations: {waitlint/wait: skip}}
spec:
  selector: {matchLabels: {app: reports}}
  template:
    metadata: {labels: {app: reports}}
    spec:
      containers: [{name: main, image: example.com/reports}]
",
    },
    remedy: "Let `render` or `check --fix` write the deploy tool's own setting. Helm has none, so run it through \
        `waitlint helm`.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/kube/statuswait.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let check_object = |id: Id| {
        if simulation.policy(id) == Policy::Ready { unread_test(simulation, id) } else { still_waited(simulation, id) }
    };
    (0..simulation.release.objects().len()).filter_map(check_object).collect()
}

fn still_waited(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    // A policy for a whole kind does not apply to hooks, which exist to be waited for.
    let watch = simulation.watch(id).filter(|watch| !(watch.hook && release.policy(id).whole_kind))?;
    let has_own_rule = [StatusFault::OptionalStatus, StatusFault::ClasslessStatus, StatusFault::ExternalReadiness]
        .into_iter()
        .any(|fault| release.trait_of(id, fault).is_some() && simulation.sticks_on_fault(id, fault).is_some());
    let is_stated = release.policy(id).by != Authority::Catalogue || simulation.behaviour.native_policy(id).is_some();
    let holds = match release.entry(id) {
        Some(_) => simulation.holds(id, watch.hook),
        // The kind is unknown, but the user set a policy on it, so assume that it reports `Ready`.
        None => simulation
            .sticks(id, &states::with_status(object, json!({"conditions": [{"type": "Ready", "status": "False"}]})))
            .is_some(),
    };
    if has_own_rule || !holds || (!is_stated && simulation.behaviour.is_customised(id)) {
        return None;
    }
    let claim = format!("will wait until {object} is ready, though its policy is `{}`", simulation.policy(id));
    Some(
        simulation
            .draft(&RULE, Severity::Warning, id, claim)
            .at(field!["metadata", "annotations", WAIT_ANNOTATION], "waited for all the same")
            .for_kind()
            .remedy(simulation.stop_waiting(id)),
    )
}

fn unread_test(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    let key = own_test(object)?;
    if simulation.watch(id).is_none() || simulation.behaviour.is_customised(id) {
        return None;
    }
    Some(
        simulation
            .draft(&RULE, Severity::Note, id, format!("will not run the `{key}` test of {object}"))
            .at(field!["metadata", "annotations", key], "only waitlint reads this")
            .remedy(simulation.remedy(&RemedyGoal::OwnTests(id))),
    )
}
