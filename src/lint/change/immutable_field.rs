use crate::lint::engine::{Draft, Simulation};
use crate::manifest::field;
use crate::model::change::{Obstacle, ObstacleKind, keeps_defaulted_strategy};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::Waiter;
use crate::model::release::pods::{Pods, script};
use crate::model::release::{Id, Operation, is_built_in};
use crate::waiter::writing::Method;

pub static RULE: Rule = Rule {
    id: "immutable-field",
    summary: "An upgrade changes a field that the API server holds fixed.",
    severity: Severity::Error,
    finds: "With a previous revision, a change to a field that the catalogue lists as immutable, or that a CRD's \
        `oldSelf` rule forbids. Also a switch to `Recreate` under server-side apply, which keeps the defaulted \
        `rollingUpdate`. Without one, as a warning, a version label in a selector, a claim template or a Job's pod \
        template.",
    why: "The write is refused, often after other objects have been changed. Each later attempt fails in the same \
        way.",
    example: Example {
        waiter: Waiter::Helm3,
        manifest: "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web, app.kubernetes.io/version: 1.4.0}}
  template:
    metadata: {labels: {app: web, app.kubernetes.io/version: 1.4.0}}
    spec:
      containers: [{name: main, image: example.com/web}]
",
    },
    remedy: "Put the field back, give the object a new name, or have the deploy tool delete and create it. waitlint \
        offers the last as an unsafe fix, where no data \
        would be lost.",
    source: "https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#label-selector-updates",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let deletions = deleting_scripts(simulation);
    let changed = super::refused(simulation, ObstacleKind::Mutability)
        .into_iter()
        .filter(|found| is_written_over(simulation, found.id, &deletions));
    let mut drafts: Vec<Draft> = changed.map(|found| immutable(simulation, found.id, &found.items)).collect();
    let deployments = simulation.release.of_kind("apps", "Deployment");
    let switches: Vec<Draft> = deployments.filter_map(|(id, _)| switch_to_recreate(simulation, id)).collect();
    let reported: foldhash::HashSet<Id> = drafts.iter().map(|draft| draft.id).collect();
    drafts.extend(switches.into_iter().filter(|draft| !reported.contains(&draft.id)));
    drafts
}

/// `deletions` are the [`deleting_scripts`]. One that names the object or its kind deletes it first.
fn is_written_over(simulation: &Simulation, id: Id, deletions: &[String]) -> bool {
    let (writing, object) = (&simulation.writing, simulation.release.object(id));
    simulation.upgrade.schedule.present[id]
        && !matches!(writing.method(id), Method::Recreate | Method::Create)
        && !writing.keeps_live_fields(id)
        && !deletions.iter().any(|line| line.contains(object.name()) || line.contains(&object.kind().to_lowercase()))
}

/// The scripts of the upgrade hooks that run a `delete`, the usual workaround for an immutable field, in lower case.
fn deleting_scripts(simulation: &Simulation) -> Vec<String> {
    let hooks = super::upgrade_hooks(simulation).filter_map(|hook| Pods::of(simulation.release.object(hook)));
    let scripts = hooks.flat_map(Pods::containers).map(|(_, _, container)| script(container).to_lowercase());
    scripts.filter(|line| line.contains("delete")).collect()
}

fn immutable(simulation: &Simulation, id: Id, obstacles: &[&Obstacle]) -> Draft {
    let draft = super::failure(simulation, &RULE, id, obstacles).only_on(Some(Operation::Upgrade));
    match (simulation.release.object(id).kind(), simulation.writing.switch_to(id, Method::Recreate)) {
        _ if !is_built_in(simulation.release.object(id).group()) => draft,
        ("Job", Some((annotation, edit))) => {
            super::offer(draft.help("Or have it deleted and run again."), format!("add {annotation}"), edit)
        }
        ("Job", None) => {
            draft.help("Or make it a hook, which is deleted before each run, or put the revision in its name.")
        }
        ("StatefulSet", _) => {
            draft.help("Or delete it first with `kubectl delete --cascade=orphan`, which leaves its pods running.")
        }
        ("Secret", _) => draft.help("Or give it a new name, and have its readers use that."),
        ("PersistentVolumeClaim" | "PersistentVolume" | "CustomResourceDefinition", _) => draft,
        (_, Some((annotation, edit))) => {
            super::offer(draft.help("Or have it deleted and created again."), format!("add {annotation}"), edit)
        }
        (_, None) => draft.help("Or give it a new name, or delete it before the upgrade."),
    }
}

fn switch_to_recreate(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, writing) = (simulation.release, &simulation.writing);
    let object = release.object(id);
    let is_refused =
        keeps_defaulted_strategy(release.previous(id)?, object) && writing.method(id) == Method::ServerSide;
    if !is_refused || simulation.upgrade.schedule.tasks_of(id).is_empty() {
        return None;
    }
    let (severity, proviso) = super::graded(writing.doubt(Method::ServerSide));
    let claim = format!(
        "will fail on {object}{proviso}: server-side apply keeps the `rollingUpdate` that was defaulted, which may not stand beside `Recreate`"
    );
    let draft = Draft::new(&RULE, severity, release, id, claim)
        .only_on(Some(Operation::Upgrade))
        .at(field!["spec", "strategy", "type"], "was RollingUpdate")
        .help("Deploy once with `maxSurge: 0` and `maxUnavailable: 1` under `rollingUpdate`. That may be all that you need, and `Recreate` is accepted after it.");
    Some(match writing.switch_to(id, Method::Replace) {
        Some((annotation, edit)) => super::offer(draft, format!("add {annotation}"), edit),
        None => draft,
    })
}
