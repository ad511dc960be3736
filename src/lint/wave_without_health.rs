use super::engine::{Draft, Simulation, StatusReading};
use crate::manifest::field;
use crate::model::finding::{Example, Label, Rule, Severity};
use crate::model::release::{Id, WaitSetup, Waiter};
use crate::model::stages::ApplyTask;
use crate::waiter::RemedyGoal;

pub static RULE: Rule = Rule {
    id: "wave-without-health",
    summary: "A later sync wave counts on an object that Argo CD has no health check for.",
    severity: Severity::Warning,
    finds: "An object with a status, in a wave that another wave follows, for whose kind there is neither a \
        bundled health check nor one in an `argocd-cm` that waitlint can read. \
        Later waves of mere data, such as roles, count only after an Application. In a cluster's \
        repository it is a note, unless the object is an Application.",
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
    let later = LaterWaves::new(simulation);
    if later.all.first().map(|task| task.stage) == later.all.last().map(|task| task.stage) {
        return Vec::new();
    }
    let passing_unready = simulation
        .custom_resources()
        .filter(|(_, status_reading)| matches!(status_reading, StatusReading::PassesUnready(_)));
    let describe = |(id, _): (Id, StatusReading)| {
        let (object, next) = (simulation.release.object(id), simulation.release.object(later.first_after(id)?));
        let cause = match simulation.behaviour.quirks().unseen_settings {
            Some(settings) => {
                format!("unless {settings} has a health check for its kind that waitlint has not seen")
            }
            None => "since it has no health check that reads this status".to_owned(),
        };
        let claim = format!("will start the next wave without waiting for {object}, {cause}");
        // A running cluster shows that what follows such a resource retries. A whole deploy is another matter.
        let is_routine = simulation.release.unit.cluster.is_some() && WaitSetup::owned_by(object).is_none();
        let severity = if is_routine { Severity::Note } else { Severity::Warning };
        Some(
            simulation
                .draft(&RULE, severity, id, claim)
                .at(field!["kind"], "passes at once")
                .related(Label::new(
                    next,
                    field!["metadata", "annotations", simulation.behaviour.quirks().wave_annotation?],
                    "is in a later wave",
                ))
                .for_kind()
                .remedy(simulation.remedy(&RemedyGoal::CatalogueTests(id))),
        )
    };
    passing_unready.filter(|(id, _)| simulation.awaits_status(*id)).filter_map(describe).collect()
}

/// The objects that may depend on an earlier sync wave. Hooks are left out, since charts seldom use them for ordering.
pub struct LaterWaves<'s, 'r> {
    simulation: &'s Simulation<'r>,
    /// In apply order.
    all: Vec<&'s ApplyTask>,
    /// Those of `all` that have a readiness test or are of an unknown kind. Plain data can safely be applied early.
    working: Vec<&'s ApplyTask>,
}

impl<'s, 'r> LaterWaves<'s, 'r> {
    pub fn new(simulation: &'s Simulation<'r>) -> Self {
        let has_waves = simulation.behaviour.quirks().wave_annotation.is_some();
        let all: Vec<&ApplyTask> =
            simulation.install.schedule.tasks.iter().filter(|task| has_waves && !task.hook).collect();
        let works = |task: &&ApplyTask| simulation.release.entry(task.id).is_none_or(|entry| entry.ready.is_some());
        Self { simulation, working: all.iter().copied().filter(works).collect(), all }
    }

    pub fn first_after(&self, id: Id) -> Option<Id> {
        let (schedule, release) = (&self.simulation.install.schedule, self.simulation.release);
        let own = schedule.tasks[*schedule.tasks_of(id).first()?].stage;
        // An Application or a Flux object may bring a CRD or a namespace, which even plain data needs.
        let tasks = if WaitSetup::owned_by(release.object(id)).is_some() { &self.all } else { &self.working };
        let later = tasks.get(tasks.partition_point(|task| task.stage <= own))?;
        (!self.simulation.behaviour.knows_kind(id)).then_some(later.id)
    }
}
