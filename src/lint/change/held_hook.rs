use std::cell::LazyCell;

use crate::lint::engine::{Draft, Simulation};
use crate::manifest::{Fields, Object, field};
use crate::model::change::finalizers::claim_users;
use crate::model::finding::Label;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;
use crate::model::release::{Id, Operation};

pub static RULE: Rule = Rule {
    id: "held-hook",
    summary: "A hook is deleted before each run, and something holds it.",
    severity: Severity::Error,
    finds: "An upgrade hook with the policy `before-hook-creation`, which is the default, that is a claim mounted by a running \
        workload or a finished Job. As a warning, one that has a finalizer, or that is the Namespace of the release's own \
        objects.",
    why: "The deploy tool deletes the old object and waits for it to go. A claim stays Terminating while a pod \
        mounts it, and its data is lost once that pod ends.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  annotations: {helm.sh/hook: \"pre-install,pre-upgrade\"}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Make it an ordinary object, or a hook of the first install only.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/action/hooks.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let release = simulation.release;
    let users = LazyCell::new(|| claim_users(release, |_| true));
    let held = |id: Id| {
        let object = release.object(id);
        simulation.writing.cleanup(object).filter(|cleanup| cleanup.before_creation && !cleanup.on_success)?;
        let (holder, condition, cause) = match object.kind() {
            "PersistentVolumeClaim" => {
                let users = users.get(&object.name(), release.namespace(id));
                let holder = users.into_iter().find(|&user| keeps_pods_until(simulation, user, id))?;
                let is_certain = [id, holder].iter().all(|&it| simulation.upgrade.schedule.present[it]);
                let cause = format!("it stays Terminating while the pods of {} have it", release.object(holder));
                (Some(holder), (!is_certain).then_some("an earlier upgrade has made both"), cause)
            }
            "Namespace" => {
                let is_inside = |&(other, it): &(Id, &Object)| {
                    release.namespace(other) == Some(object.name()) && simulation.writing.cleanup(it).is_none()
                };
                let (inside, example) = release.each().find(is_inside)?;
                (
                    Some(inside),
                    Some("anything in it is slow to go"),
                    format!("that deletes all that is in it, such as {example}"),
                )
            }
            _ => {
                let finalizer = object["metadata"]["finalizers"].texts().next()?;
                (None, Some("nothing removes its finalizer in time"), format!("`{finalizer}` holds it"))
            }
        };
        let (severity, proviso) = super::graded(condition);
        let claim =
            format!("will wait for ever on {object}{proviso}: the hook's old object is deleted first, and {cause}");
        let draft = Draft::new(&RULE, severity, release, id, claim)
            .only_on(Some(Operation::Upgrade))
            .at(field!["metadata", "annotations"], "deleted before each run")
            .help("Make it an ordinary object, in an earlier wave or release if it has to come first.");
        Some(
            holder
                .into_iter()
                .fold(draft, |draft, it| draft.related(Label::new(release.object(it), field!["kind"], "uses it"))),
        )
    };
    super::upgrade_hooks(simulation).filter_map(held).collect()
}

/// Whether pods from an earlier run of `user` still exist when the hook `claim` is deleted. A finished pod blocks the
/// deletion of a claim just as a running one does.
fn keeps_pods_until(simulation: &Simulation, user: Id, claim: Id) -> bool {
    let (schedule, object) = (&simulation.upgrade.schedule, simulation.release.object(user));
    let (own, claims) = (schedule.tasks_of(user).first(), schedule.tasks_of(claim).first());
    let is_cleared = simulation.writing.cleanup(object).is_some_and(|cleanup| {
        let never_ran = own.is_none() && simulation.install.schedule.tasks_of(user).is_empty();
        cleanup.on_success || never_ran || own.is_some() && own < claims
    });
    !is_cleared && object["spec"]["ttlSecondsAfterFinished"].is_null()
}
