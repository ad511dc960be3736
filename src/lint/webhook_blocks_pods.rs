use super::engine::chain::{self, StallClass};
use super::engine::{Draft, Simulation};
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::needs::NeedCause;
use crate::model::release::{Id, Operation, Release, Waiter};

pub static RULE: Rule = Rule {
    id: "webhook-blocks-pods",
    summary: "A fail-closed webhook must admit pods before any pod is there to serve it.",
    severity: Severity::Error,
    finds: "A webhook that takes the pods which serve it, or those of a workload that is waited for before them. \
        It is an error where the webhook is registered in an earlier stage, and a warning where both come \
        together.",
    why: "The workload is accepted, but each of its pods is refused, so the wait times out. A webhook that \
        blocks its own pods also cannot recover once they have all gone.",
    example: Example {
        waiter: Waiter::Argocd,
        manifest: r#"apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: checker, annotations: {argocd.argoproj.io/sync-wave: "-1"}}
webhooks:
  - name: checker.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: checker, namespace: shop}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
---
apiVersion: v1
kind: Service
metadata: {name: checker}
spec: {selector: {app: checker}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: checker}
spec:
  selector: {matchLabels: {app: checker}}
  template:
    metadata: {labels: {app: checker}}
    spec:
      containers: [{name: main, image: example.com/checker}]
"#,
    },
    remedy: "Leave the webhook's own namespace or pods out with a `namespaceSelector` or an `objectSelector`, and \
        register it after its backend.",
    source: "https://github.com/kubernetes/kubernetes/tree/v1.34.3/staging/src/k8s.io/apiserver/pkg/admission/plugin/webhook",
};

const EXEMPT: &str = "Leave these pods out of the webhook with a `namespaceSelector` or an `objectSelector`.";

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for found in chain::stalls(simulation, StallClass::PodAdmission) {
        let mut draft = chain::describe(simulation, &RULE, &found).help(EXEMPT);
        for hop in &found.items[0].chain {
            if let NeedCause::PodAdmission { configuration } = hop.need.cause {
                if let Some(label) =
                    unseen_exemption(simulation.release, configuration, found.schedule.tasks[hop.task].id)
                {
                    draft.finding.severity = Severity::Warning;
                    draft =
                        draft.detail(format!("That holds unless the namespace has a `{label}` label that exempts it."));
                }
                draft = draft.related(Label::new(
                    simulation.release.object(configuration),
                    field!["webhooks"],
                    "is registered first, and fails closed",
                ));
            }
        }
        drafts.push(draft);
    }
    drafts.extend(simulation.release.each().filter_map(|(id, _)| races_own_webhook(simulation, id)));
    drafts
}

fn races_own_webhook(simulation: &Simulation, id: Id) -> Option<Draft> {
    let schedule = &simulation.install.schedule;
    let stage_of = |id: Id| schedule.tasks_of(id).first().map(|&task| schedule.tasks[task].stage);
    let are_unordered = |one: usize, other: usize| !schedule.precedes(one, other) && !schedule.precedes(other, one);
    let configuration = simulation.needs.to_be_ready(id).iter().find_map(|need| match need.cause {
        NeedCause::PodAdmission { configuration }
            if need.providers == [id] && are_unordered(stage_of(configuration)?, stage_of(id)?) =>
        {
            Some(configuration)
        }
        _ => None,
    })?;
    if unseen_exemption(simulation.release, configuration, id).is_some() {
        return None;
    }
    let (object, configuration) = (simulation.release.object(id), simulation.release.object(configuration));
    let claim = format!(
        "may never get a pod of {object}: {configuration} is registered beside it, and needs those very pods to admit them"
    );
    Some(
        Draft::new(&RULE, Severity::Warning, simulation.release, id, claim)
            .only_on(Some(Operation::Install))
            .at(field!["spec", "template"], "these pods serve the webhook")
            .related(Label::new(configuration, field!["webhooks"], "fails closed, and takes those pods"))
            .help(EXEMPT),
    )
}

/// A `namespaceSelector` label that may exempt the workload's namespace, if that Namespace is not in the input.
fn unseen_exemption<'r>(release: &Release<'r>, configuration: Id, workload: Id) -> Option<&'r str> {
    if release.namespace(workload).is_some_and(|name| release.look_up("", "Namespace", name, None).is_some()) {
        return None;
    }
    let webhooks = release.object(configuration)["webhooks"].items().iter();
    let terms = webhooks.flat_map(|webhook| webhook["namespaceSelector"]["matchExpressions"].items());
    terms.map(|term| term["key"].text()).find(|label| *label != "kubernetes.io/metadata.name")
}
