use super::engine::{Draft, Simulation, states};
use crate::manifest::field;
use crate::model::change::never_ends;
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Waiter};

pub static RULE: Rule = Rule {
    id: "run-once-pod",
    summary: "A Pod runs to an end where the deploy tool wants it Ready, or never ends where the deploy tool wants it \
        done.",
    severity: Severity::Warning,
    finds: "An ordinary Pod with `restartPolicy: Never` or `OnFailure` under the wait of Helm 3, and a Helm hook \
        Pod that is restarted whenever it ends. Under Argo CD, a Pod that is never restarted and that sleeps or serves.",
    why: "Helm 3 wants the `Ready` condition, which a Pod loses when it completes. Of a hook it wants the \
        phase `Succeeded`, which a Pod with the default `restartPolicy: Always` never reaches.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: v1
kind: Pod
metadata: {name: seed}
spec:
  restartPolicy: Never
  containers: [{name: main, image: example.com/seed}]
",
    },
    remedy: "Make it a Job, or a hook with `restartPolicy: Never`.",
    source: "https://github.com/helm/helm/blob/v3.21.4/pkg/kube/ready.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    simulation.watched("", "Pod").filter_map(|(id, _)| check_pod(simulation, id)).collect()
}

fn check_pod(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    let pods = Pods::of(object)?;
    let (phase, severity, claim, help) = if pods.run_once() && never_ends(pods) {
        let claim = format!(
            "will wait for ever on {object} if nothing stops it: it is waited for until it ends, and it is not made to end"
        );
        ("Running", Severity::Warning, claim, "Set `restartPolicy: Always`, or make it a Deployment.")
    } else if pods.run_once() {
        let claim = format!("will wait for ever on {object} if it completes before the wait ends");
        ("Succeeded", Severity::Warning, claim, "Make it a Job, or a hook.")
    } else {
        let claim = format!("will wait for ever on {object}, which is restarted whenever it ends");
        ("Running", Severity::Error, claim, "Set `restartPolicy: Never`.")
    };
    let judgement = simulation.sticks(id, &states::pod(object, phase))?;
    let draft =
        simulation.draft(&RULE, severity, id, claim).at(field!["spec", "restartPolicy"], format!("it ends up {phase}"));
    Some(draft.detail(simulation.because(&judgement)).help(help))
}
