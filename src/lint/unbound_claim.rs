use super::engine::chain::{self, Affected, StallClass};
use super::engine::{Draft, Simulation};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::policy::Policy;
use crate::model::release::{Operation, Waiter};
use crate::model::stages::{Stall, StallEnd};

pub static RULE: Rule = Rule {
    id: "unbound-claim",
    summary: "A claim binds on first use, and no pod mounts it before the wait ends.",
    severity: Severity::Error,
    finds: "A PersistentVolumeClaim that only a CronJob, a later hook, a later wave or nothing at all mounts. It is an \
        error where its class is in the input or the cluster facts and has `volumeBindingMode: WaitForFirstConsumer`, \
        and a warning where the class is unknown, unless its name is that of a product that binds at once.",
    why: "Such a claim is Pending by design. Helm, Flux and Argo CD wait for it to be Bound without looking at \
        its class.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal}
provisioner: disk.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: backups}
spec: {storageClassName: zonal, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
",
    },
    remedy: "Put the claim in the wave of its consumer, give it the policy `skip`, or use a class that binds at \
        once. `waitlint wait` and `waitlint helm` pass such a claim by themselves.",
    source: "https://github.com/helm/helm/blob/v3.21.4/pkg/kube/ready.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let describe = |found: &Affected<Stall>| {
        let mut draft = chain::describe(simulation, &RULE, found).for_provider(simulation.release, false);
        // The claim is bound in the cluster that this change goes to, and even a new cluster may bind it at once.
        let is_bound = found.only_on == Some(Operation::Install) && simulation.release.previous(found.id).is_some();
        if is_bound && draft.finding.severity == Severity::Warning && simulation.release.unit.cluster.is_some() {
            draft.finding.severity = Severity::Note;
        }
        if found.items[0].end != StallEnd::Absent && simulation.policy(found.id) == Policy::Ready {
            return draft;
        }
        // With no consumer to move earlier, or a policy other than `ready`, the remedy is to stop waiting.
        draft.finding.fixes.clear();
        draft = draft.remedy(simulation.stop_waiting(found.id));
        if simulation.behaviour.quirks().needs_wrapper {
            draft.help("`waitlint helm` passes such a claim even with no policy.")
        } else {
            draft
        }
    };
    chain::stalls(simulation, StallClass::Claim).iter().map(describe).collect()
}
