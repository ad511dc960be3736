//! A hook cannot be deleted to make way for its next run.

use std::cell::LazyCell;

use crate::lint::engine::{Draft, Simulation};
use crate::manifest::{Fields, field};
use crate::model::change::finalizers::claim_holders;
use crate::model::finding::Label;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;
use crate::model::release::{Id, Operation};

pub static RULE: Rule = Rule {
    id: "held-hook",
    summary: "A hook is deleted before each run, and something holds it.",
    severity: Severity::Error,
    finds: "An upgrade hook with the policy `before-hook-creation`, which is the default, that is a claim mounted by \
        a running workload. As a warning, one that has a finalizer, or that is the Namespace of the release's own \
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
    let holders = LazyCell::new(|| claim_holders(release));
    let held = |id: Id| {
        let (object, was_there) = (release.object(id), |&other: &Id| simulation.upgrade.schedule.present[other]);
        simulation.writing.cleanup(object).filter(|cleanup| cleanup.before_creation && was_there(&id))?;
        let is_ordinary =
            |&other: &Id| was_there(&other) && simulation.writing.cleanup(release.object(other)).is_none();
        let (holder, condition, cause) = match object.kind() {
            "PersistentVolumeClaim" => {
                let holder = holders.get(&object.name(), release.namespace(id)).into_iter().find(is_ordinary)?;
                (
                    Some(holder),
                    None,
                    format!("it stays Terminating while the pods of {} mount it", release.object(holder)),
                )
            }
            "Namespace" => {
                let inside = (0..release.objects().len())
                    .filter(is_ordinary)
                    .find(|&it| release.namespace(it) == Some(object.name()))?;
                let cause = format!("that deletes all that is in it, such as {}", release.object(inside));
                (Some(inside), Some("anything in it is slow to go"), cause)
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
