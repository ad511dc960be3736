//! The API server or the deploy tool refuses an object.

use crate::base::order::Order;
use crate::lint::engine::chain::Affected;
use crate::lint::engine::{Draft, Simulation};
use crate::manifest::{FieldPath, field};
use crate::model::change::{Obstacle, ObstacleKind, size};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::finding::{Group, Label};
use crate::model::release::Id;
use crate::model::release::Waiter;
use crate::waiter::Project;
use crate::waiter::writing::Method;

pub static RULE: Rule = Rule {
    id: "refused-object",
    summary: "The API server or the deploy tool refuses an object.",
    severity: Severity::Error,
    finds: "An object that breaks the schema of its kind or the API server's further rules, whether the kind is \
        built in or its CRD is in sight. A kind or an API version that is not served. What only some tools refuse, \
        such as an unknown field, a repeated key, or a Job that is replaced whole. An upgrade that Helm refuses \
        over `crds/` or ownership. An object that is too large, or beyond a quota. What the Application's \
        AppProject does not allow. With cluster facts, a kind or a namespace that nothing provides, and a webhook \
        that fails closed and has no backend. With `--live` and under `waitlint helm`, any write that the API server \
        refuses in a dry run, and an object of another Helm release.",
    why: "The deploy fails at that object, and what was applied before it stays.",
    example: Example {
        waiter: Waiter::Argocd,
        manifest: "\
apiVersion: networking.k8s.io/v1
kind: Ingres
metadata: {name: web}
",
    },
    remedy: "Correct the object, or widen the project. For one that is too large for client-side apply, waitlint \
        offers `ServerSideApply=true` as an unsafe fix.",
    source: "https://argo-cd.readthedocs.io/en/stable/user-guide/sync-options/",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    let invalid = super::refused(simulation, ObstacleKind::Validity).into_iter();
    let mut drafts: Vec<Draft> = invalid.map(|found| invalid_object(simulation, &found)).collect();
    let mut reported: foldhash::HashSet<Id> = drafts.iter().map(|draft| draft.id).collect();
    let project = simulation.setup.owner.as_ref().and_then(|owner| Project::of(simulation.release, owner));
    let tasks = simulation.install.schedule.tasks.iter();
    let others: Vec<Id> = tasks.map(|task| task.id).filter(|&id| reported.insert(id)).collect();
    // Boxed, since a draft is large and nearly every object has none.
    let refusal = |at: usize| {
        let id = others[at];
        let forbidden = project.as_ref().and_then(|project| forbidden(simulation, project, id));
        let refusal = forbidden.or_else(|| too_large(simulation, id)).or_else(|| out_of_bounds(simulation, id));
        refusal.or_else(|| super::refusals::of_object(simulation, id)).map(Box::new)
    };
    drafts.extend(simulation.release.spread().each(others.len(), refusal).into_iter().flatten().map(|draft| *draft));
    if simulation.release.unit.upgrade_failure.is_some() {
        let spare = others.iter().find(|&&id| drafts.iter().all(|draft| draft.id != id));
        drafts.extend(spare.and_then(|&id| super::refusals::failing_template(simulation, id)));
    }
    drafts
}

fn invalid_object(simulation: &Simulation, found: &Affected<Obstacle>) -> Draft {
    let mut obstacles: Vec<Obstacle> = Vec::new();
    for &obstacle in &found.items {
        let doubt = simulation.writing.doubt_of_sending(obstacle.refused_under);
        obstacles
            .push(Obstacle { condition: obstacle.condition.clone().or(doubt.map(str::to_owned)), ..obstacle.clone() });
    }
    obstacles.order_by_key(|obstacle| obstacle.condition.is_some());
    // A misspelt field is both unknown and missing.
    let mut fields = foldhash::HashSet::default();
    let distinct: Vec<&Obstacle> = obstacles.iter().filter(|obstacle| fields.insert(&obstacle.field)).collect();
    let draft = super::failure(simulation, &RULE, found.id, &distinct).only_on(found.only_on);
    let place = |other: &&Obstacle| Label::new(simulation.release.object(found.id), other.field.clone(), &other.label);
    distinct.iter().skip(1).map(place).fold(draft, Draft::related)
}

fn forbidden(simulation: &Simulation, project: &Project, id: Id) -> Option<Draft> {
    let (key, how) = project.forbids(id)?;
    let claim = format!("will refuse the whole sync for {}: {} {how}", simulation.release.object(id), project.object);
    let draft = Draft::new(&RULE, Severity::Error, simulation.release, id, claim);
    let draft = ruled_out(draft, field!["kind"], project, key);
    Some(draft.help(format!("Allow it under `{key}`, or deploy it from an Application of another project.")))
}

/// An Application that its own project rules out. It is stored, and never synced.
fn out_of_bounds(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, application) = (simulation.release, simulation.release.object(id));
    let project = Project::of(release, application).filter(|_| simulation.behaviour.quirks().knows_projects)?;
    let (field, key, how) = project.forbids_application()?;
    // A repository or a cluster can be given to a project by a Secret, which is seldom in the input.
    let is_local = application["spec"]["destination"]["server"] == "https://kubernetes.default.svc";
    let is_sure = key == "destinations" && is_local;
    let (severity, proviso) = super::graded((!is_sure).then_some("no Secret scopes that to the project"));
    let claim = format!("will never sync {application}{proviso}: {} {how}", project.object);
    let draft = ruled_out(Draft::new(&RULE, severity, release, id, claim), field, &project, key);
    Some(draft.help(format!("Allow it under `{key}`, or move the Application to another project.")))
}

/// Points at the `field` that is not allowed, and at the project's `key` that says so.
fn ruled_out(draft: Draft, field: FieldPath, project: &Project, key: &str) -> Draft {
    draft
        .at(field, "not allowed in the project")
        .related(Label::new(project.object, field!["spec", key], "the project's rule"))
        .group(Group::new(format!("`{key}` of {}", project.object)))
}

fn too_large(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (object, writing) = (simulation.release.object(id), &simulation.writing);
    if writing.method(id) != Method::RecordedPatch || !size::overflows_annotation(object) {
        return None;
    }
    let (severity, proviso) = super::graded(writing.doubt(Method::RecordedPatch));
    let claim = format!(
        "will fail on {object}{proviso}: client-side apply copies it into an annotation, and it is larger than the {} bytes that those may hold",
        size::MAX_ANNOTATION_BYTES
    );
    let (annotation, edit) = writing.switch_to(id, Method::ServerSide)?;
    let draft = Draft::new(&RULE, severity, simulation.release, id, claim)
        .at(field!["kind"], "too large")
        .group(Group::new("client-side apply"))
        .help("Turn server-side apply on, for the object or for its application.");
    Some(super::offer(draft, format!("add {annotation}"), edit))
}
