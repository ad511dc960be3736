//! A sync wave waits on an object that Argo CD cannot judge.

use super::engine::{Draft, Simulation, StatusReading};
use crate::manifest::field;
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::release::{Id, Waiter};
use crate::waiter::Want;

pub static RULE: Rule = Rule {
    id: "wave-without-health",
    summary: "A later sync wave counts on an object that Argo CD has no health check for.",
    severity: Severity::Warning,
    finds: "An object with a status, in a wave that another wave follows, for whose kind there is neither a \
        bundled health check nor one in an `argocd-cm` that waitlint can read.",
    why: "An object with no health passes at once, so the next wave starts while it is still coming up. The \
        best-known case is an app of apps: Argo CD has no health check for its own Applications.",
    example: Example {
        waiter: Waiter::Argocd,
        manifest: r#"apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: database}
spec: {project: default}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, annotations: {argocd.argoproj.io/sync-wave: "1"}}
spec: {project: default}
"#,
    },
    remedy: "Add a health check for the kind to `argocd-cm`. The finding gives one.",
    source: "https://github.com/argoproj/argo-cd/tree/v3.5.1/gitops-engine/pkg/sync",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let blind =
        simulation.custom_resources().filter(|(_, status_reading)| matches!(status_reading, StatusReading::Blind(_)));
    let describe = |(id, _): (Id, StatusReading)| {
        let (object, next) = (simulation.release.object(id), simulation.release.object(next_wave(simulation, id)?));
        let cause = match simulation.behaviour.habits().unseen_settings {
            Some(settings) => {
                format!("unless {settings}, which waitlint did not find, has a health check for its kind")
            }
            None => "since it has no health check that reads this status".to_owned(),
        };
        let claim = format!("will start the next wave without waiting for {object}, {cause}");
        Some(
            simulation
                .draft(&RULE, Severity::Warning, id, claim)
                .at(field!["kind"], "passes at once")
                .related(Label::new(
                    next,
                    field!["metadata", "annotations", simulation.behaviour.habits().wave_annotation?],
                    "is in a later wave",
                ))
                .for_kind()
                .remedy(simulation.remedy(&Want::Truth(id))),
        )
    };
    blind.filter(|(id, _)| simulation.awaits_status(*id)).filter_map(describe).collect()
}

/// An object of the wave after this one's. Hooks do not count: a chart's are seldom there to order anything.
pub fn next_wave(simulation: &Simulation, id: Id) -> Option<Id> {
    let schedule = &simulation.install.schedule;
    if simulation.behaviour.habits().wave_annotation.is_none() || simulation.behaviour.knows_kind(id) {
        return None;
    }
    let own = schedule.tasks[*schedule.tasks_of(id).first()?].stage;
    let later = &schedule.tasks[schedule.tasks.partition_point(|task| task.stage <= own)..];
    later.iter().find(|task| !task.hook).map(|task| task.id)
}
