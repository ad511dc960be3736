use super::engine::{Draft, Simulation};
use crate::manifest::{Object, field};
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Waiter};

pub static RULE: Rule = Rule {
    id: "collected-job",
    summary: "A Job is deleted by its TTL while the wait is still on.",
    severity: Severity::Warning,
    finds: "A Job that is no hook, with a short `ttlSecondsAfterFinished`, beside a workload that may take \
        longer to get ready than the Job takes to finish and go. Under kapp, and in a wave that Argo CD waits \
        for, a TTL of a few seconds is enough by itself.",
    why: "Everything must pass at the same moment, and a missing object never does. Flux forgives such a Job \
        (a Kustomization from version 1.8), but Helm 4 and Argo CD do not.",
    example: Example {
        waiter: Waiter::Helm4,
        manifest: "\
apiVersion: batch/v1
kind: Job
metadata: {name: seed}
spec:
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/seed}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Raise the TTL above the timeout of the deploy, or make the Job a hook with a delete policy.",
    source: "https://github.com/helm/helm/blob/v4.2.4/pkg/kube/statuswait.go",
};

/// Pulling an image and starting a pod can take this many seconds, whatever the manifest says.
const START_UP: u64 = 60;

/// The most seconds between two checks by a waiter that polls or queues its work.
const POLL_SECONDS: u64 = 10;

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let short_lived = simulation.watched("batch", "Job").filter(|(_, watch)| !watch.hook);
    let jobs: Vec<(Id, u64)> = short_lived
        .filter_map(|(id, _)| Some((id, simulation.release.object(id)["spec"]["ttlSecondsAfterFinished"].as_u64()?)))
        .collect();
    let quirks = simulation.behaviour.quirks();
    let is_unseen = |&(id, ttl): &(Id, u64)| {
        quirks.polls_jobs && ttl < POLL_SECONDS && simulation.watch(id).is_some_and(|it| it.blocks)
    };
    let (unseen, jobs): (Vec<_>, Vec<_>) = jobs.into_iter().partition(is_unseen);
    let unseen = unseen.into_iter().map(|(id, ttl)| {
        let job = simulation.release.object(id);
        let claim = format!(
            "will lose track of {job} if it ends and is deleted between two looks, and a missing object never passes"
        );
        with_ttl(simulation.draft(&RULE, Severity::Warning, id, claim), ttl)
    });
    if jobs.is_empty() || !quirks.misses_deleted_jobs {
        return unseen.collect();
    }
    let schedule = &simulation.install.schedule;
    let mut slowest: Vec<Option<(u64, Id)>> = vec![None; schedule.stages.len()];
    for task in &schedule.tasks {
        if let Some((stage, seconds)) = task.waited_in.zip(least_time_to_ready(simulation.release.object(task.id))) {
            slowest[stage] = slowest[stage].max(Some((seconds, task.id)));
        }
    }
    let describe = |(id, ttl): (Id, u64)| {
        let (seconds, workload) = slowest[schedule.tasks[*schedule.tasks_of(id).first()?].waited_in?]?;
        let (job, workload) = (simulation.release.object(id), simulation.release.object(workload));
        let lifetime = job["spec"]["activeDeadlineSeconds"].as_u64().map(|deadline| deadline.saturating_add(ttl));
        let (severity, claim) = if lifetime.is_some_and(|lifetime| lifetime < seconds) {
            (Severity::Error, format!("will lose track of {job}, which is deleted before {workload} can be ready"))
        } else {
            (Severity::Warning, format!("will lose track of {job} if it is deleted before {workload} is ready"))
        };
        let draft = simulation.draft(&RULE, severity, id, format!("{claim}, and a missing object never passes"));
        (ttl <= seconds.saturating_add(START_UP)).then(|| {
            with_ttl(draft, ttl).related(Label::new(workload, field!["spec", "minReadySeconds"], "keeps the wait open"))
        })
    };
    unseen.chain(jobs.into_iter().filter_map(describe)).collect()
}

fn with_ttl(draft: Draft, ttl: u64) -> Draft {
    draft
        .at(field!["spec", "ttlSecondsAfterFinished"], format!("deleted {ttl} s after it ends"))
        .help("Raise the TTL above the timeout of the deploy.")
}

/// The minimum seconds until a long-running workload can be ready.
fn least_time_to_ready(object: &Object) -> Option<u64> {
    let pods = Pods::of(object).filter(|pods| pods.start_at_once() && !pods.run_once())?;
    let delays =
        pods.containers().filter_map(|(_, _, container)| container["readinessProbe"]["initialDelaySeconds"].as_u64());
    Some(delays.max().unwrap_or(0).saturating_add(object["spec"]["minReadySeconds"].as_u64().unwrap_or(0)))
}
