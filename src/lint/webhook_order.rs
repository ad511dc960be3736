use foldhash::HashMap;

use super::engine::{Draft, Simulation, chain, is_retried};
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Group, Label, Rule, Severity};
use crate::model::needs::GateKind;
use crate::model::release::{Id, Release, Waiter};
use crate::model::stages::{GateRefusal, Timing};
use crate::waiter::{OrderingStep, RemedyGoal};

pub static RULE: Rule = Rule {
    id: "webhook-order",
    summary: "An object is applied before the webhook that must admit it has a ready pod.",
    severity: Severity::Warning,
    finds: "An object that a fail-closed webhook of the same release takes, by its rules, selectors and \
        conditions, with no wait for the pods of that webhook in between. It is an error where those pods \
        come in a later stage, and a warning where it is a race. That race is a note where the deploy tool goes on \
        trying until it passes.",
    why: "The API server refuses the object, and Helm does not try again. It happens on a first install, and \
        on the upgrade that brings the webhook. Once the webhook runs, all is well, so the fault hides until \
        the next new cluster.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: checker}
spec:
  selector: {matchLabels: {app: checker}}
  template:
    metadata: {labels: {app: checker}}
    spec:
      containers: [{name: main, image: example.com/checker}]
---
apiVersion: v1
kind: Service
metadata: {name: checker}
spec: {selector: {app: checker}, ports: [{port: 443}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checker}
webhooks:
  - name: checker.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: checker, namespace: shop}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first}
",
    },
    remedy: "Order them: Deployments, then webhook configurations, then their dependants. waitlint adds sync \
        waves for Argo CD and change rules for kapp. Under Helm, `waitlint helm` holds the object back \
        until the backend is up.",
    source: "https://github.com/knative/operator/issues/2010",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let found = chain::refusals(simulation, |refusal| matches!(refusal.gate.kind, GateKind::Webhook(_)));
    let mut backends = HashMap::default();
    found.iter().filter_map(|found| describe(simulation, found, &mut backends)).collect()
}

/// The workloads that serve any webhook of a configuration.
fn backends_of(release: &Release, configuration: Id) -> Vec<Id> {
    let webhooks = release.object(configuration)["webhooks"].items().iter();
    let mut backends: Vec<Id> =
        webhooks.flat_map(|webhook| release.serving(&webhook["clientConfig"]["service"]).1).collect();
    backends.sort_unstable();
    backends.dedup();
    backends
}

/// `backends` keeps the answers of [`backends_of`].
fn describe(
    simulation: &Simulation,
    found: &chain::Affected<GateRefusal>,
    backends: &mut HashMap<Id, Vec<Id>>,
) -> Option<Draft> {
    let (release, refusal) = (simulation.release, found.items.first()?);
    let GateKind::Webhook(webhook) = &refusal.gate.kind else { return None };
    let (object, backend) = (release.object(found.id), release.object(*refusal.gate.backends.first()?));
    let (schedule, configuration) = (found.schedule, release.object(refusal.gate.prerequisite));
    let own = schedule.tasks[refusal.task].stage;
    let is_registered = |&task: &usize| schedule.precedes(schedule.tasks[task].stage, own);
    let races =
        schedule.stages[own].concurrent && !schedule.tasks_of(refusal.gate.prerequisite).iter().any(is_registered);
    let (severity, claim) = match refusal.timing {
        Timing::Certain if races => (
            Severity::Warning,
            format!(
                "will fail on {object} if {configuration} gets in first: webhook {webhook} must then admit it, and {backend} is not there to answer until later"
            ),
        ),
        Timing::Certain => (
            Severity::Error,
            format!(
                "will fail on {object}: webhook {webhook} must admit it, and {backend} is not there to answer until later"
            ),
        ),
        _ if simulation.behaviour.quirks().retries_webhooks || is_retried(release, simulation.setup.owner.as_ref()) => {
            (
                Severity::Note,
                format!(
                    "may have {object} refused, and send it again, until {backend} is ready to answer for webhook {webhook}"
                ),
            )
        }
        Timing::Race => (
            Severity::Warning,
            format!(
                "may fail on {object}: webhook {webhook} must admit it, and nothing waits for {backend} to be ready first"
            ),
        ),
        Timing::NameOrder => (
            Severity::Warning,
            format!(
                "may fail on {object} in any retry before {backend} is ready: only its name sends it ahead of webhook {webhook}, which must admit it"
            ),
        ),
    };

    let mut steps: Vec<OrderingStep> = Vec::new();
    let mut last = OrderingStep { first: Vec::new(), then: found.id };
    for gate in found.items.iter().map(|refusal| refusal.gate) {
        if steps.iter().all(|step| step.then != gate.prerequisite) {
            let first =
                backends.entry(gate.prerequisite).or_insert_with(|| backends_of(release, gate.prerequisite)).clone();
            steps.push(OrderingStep { first, then: gate.prerequisite });
            last.first.push(gate.prerequisite);
        }
        last.first.extend(gate.backends.iter().filter(|backend| !last.first.contains(backend)).collect::<Vec<&Id>>());
    }
    steps.push(last);
    Some(
        Draft::new(&RULE, severity, release, found.id, claim)
            .only_on(found.only_on)
            .group(Group::new(configuration.to_string()))
            .at(field!["kind"], "needs the webhook's consent")
            .related(Label::new(configuration, refusal.gate.field.clone(), "fails closed, and takes this object"))
            .related(Label::new(backend, field!["metadata", "name"], "serves the webhook"))
            .remedy(simulation.remedy(&RemedyGoal::Sequence(steps))),
    )
}
