use crate::lint::engine::{Draft, Simulation};
use crate::manifest::field;
use crate::model::change::finalizers::Finalized;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::finding::{Group, Label};
use crate::model::release::Operation;
use crate::model::release::Waiter;
use crate::waiter::removal::Uninstaller;

pub static RULE: Rule = Rule {
    id: "stranded-finalizer",
    summary: "An uninstall removes an operator before the resources that it has to let go of.",
    severity: Severity::Warning,
    finds: "A custom resource that has a finalizer, or whose `finalizers` the release's own operator may update, \
        where no pre-delete hook runs first. It concerns only an uninstall, and never stops an install.",
    why: "Helm deletes custom resources last, and Argo CD along with their wave. Nobody is left to remove the \
        finalizer, so the uninstall times out, and the namespace cannot be deleted either.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: operator}
rules: [{apiGroups: [example.com], resources: [widgets/finalizers], verbs: [update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
subjects: [{kind: ServiceAccount, name: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      containers: [{name: main, image: example.com/web}]
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: main}
",
    },
    remedy: "Delete the resource from a `pre-delete` hook, or move it to a release of its own. Under Argo CD, give \
        it a later wave than its operator.",
    source: "https://kubernetes.io/docs/concepts/overview/working-with-objects/finalizers/",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let (release, install) = (simulation.release, &simulation.install.schedule);
    let removal = Uninstaller { release, setup: simulation.setup };
    let finalized = simulation.needs.finalized();
    // Assume that a pre-delete Job or Pod removes the custom resources.
    if finalized.is_empty()
        || removal.hooks("pre-delete").iter().any(|&id| matches!(release.object(id).kind(), "Job" | "Pod"))
    {
        return Vec::new();
    }
    let goes = |id| install.tasks_of(id).iter().any(|&task| !install.tasks[task].hook) && removal.deletes(id);
    let is_stranded =
        |it: &&Finalized| goes(it.resource) && goes(it.operator) && removal.strands(it.resource, it.operator);
    let describe = |found: &Finalized| {
        let (resource, operator) = (release.object(found.resource), release.object(found.operator));
        let condition = if found.is_stated { "its operator stops first" } else { "its operator gives it a finalizer" };
        let claim = format!(
            "will wait for ever on {resource} if {condition}: {operator} is deleted no later than it, and nothing else lets it go"
        );
        Draft::new(&RULE, Severity::Warning, release, found.resource, claim)
            .only_on(Some(Operation::Uninstall))
            .at(field!["kind"], "left Terminating")
            .related(Label::new(operator, field!["kind"], "its operator"))
            .group(Group::new(operator.to_string()))
            .help(removal.advice())
    };
    finalized.iter().filter(is_stranded).map(describe).collect()
}
