use foldhash::HashSet;

use super::engine::{Draft, Simulation, states};
use crate::manifest::{Fields, field};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::needs::Milestone;
use crate::model::policy::Policy;
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Waiter};
use crate::waiter::{Remedy, RemedyGoal};

pub static RULE: Rule = Rule {
    id: "unwaited-job",
    summary: "A Job or a run-once Pod passes whether or not it succeeds.",
    severity: Severity::Note,
    finds: "A Job that is no hook and that the deploy tool passes while it is still running, unless a workload waits \
        for it. Also a run-once Pod that the deploy tool passes when it has failed.",
    why: "Helm's `--wait` does not cover Jobs, and kstatus calls a failed Pod current. A migration can fail \
        behind a green deploy.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate}]
",
    },
    remedy: "Add `--wait-for-jobs`, make it a hook, or give it the policy `skip` if its outcome does not matter.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/kube/statuswait.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let release = simulation.release;
    let candidates = simulation.watched("batch", "Job").chain(simulation.watched("", "Pod"));
    let is_plain = |&id: &Id| {
        simulation.policy(id) == Policy::Ready
            && !release.object(id)["spec"]["suspend"].is_true()
            && !simulation.behaviour.is_customised(id)
    };
    let candidates: Vec<Id> = candidates.filter(|(_, watch)| !watch.hook).map(|(id, _)| id).filter(is_plain).collect();
    if candidates.is_empty() {
        return Vec::new();
    }
    let needs = release.each().flat_map(|(id, _)| simulation.needs.to_be_ready(id));
    let awaited: HashSet<Id> =
        needs.filter(|need| need.until == Milestone::Ready).flat_map(|need| need.providers.iter().copied()).collect();
    candidates.into_iter().filter(|id| !awaited.contains(id)).filter_map(|id| check_object(simulation, id)).collect()
}

fn check_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let object = simulation.release.object(id);
    let (state, when, remedy) = match object.kind() {
        "Job" => (states::starting(object)?, "before it has finished", simulation.remedy(&RemedyGoal::AwaitJobs)),
        _ => (
            states::pod(Pods::of(object)?.run_once().then_some(object)?, "Failed"),
            "even when it has failed",
            Remedy::advice("Make it a Job."),
        ),
    };
    let judgement = simulation.passes(id, &state)?;
    let draft = simulation.draft(&RULE, Severity::Note, id, format!("will pass {object} {when}"));
    Some(draft.at(field!["kind"], "nobody waits for its outcome").detail(simulation.because(&judgement)).remedy(remedy))
}
