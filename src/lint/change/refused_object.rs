//! An object is refused whatever the cluster holds.

use crate::lint::engine::{Draft, Simulation};
use crate::manifest::{FieldPath, field};
use crate::model::change::{ObstacleKind, size};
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
    finds: "A kind that its built-in group does not have, or an API version that has been removed. A name that is \
        too long, a selector that misses its own pods, a mount with no volume, a request above its limit. An object \
        that is too large for the API server or for client-side apply. A claim or a Service beyond a quota. An \
        object, a destination or a source that the Application's AppProject does not allow. With `--live` and under \
        `waitlint helm`, any write that the API server refuses in a dry run, and an object of another Helm release.",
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
    let mut drafts: Vec<Draft> =
        invalid.map(|found| super::failure(simulation, &RULE, found.id, &found.items).only_on(found.only_on)).collect();
    let mut reported: foldhash::HashSet<Id> = drafts.iter().map(|draft| draft.id).collect();
    let project = simulation.setup.owner.as_ref().and_then(|owner| Project::of(simulation.release, owner));
    let tasks = simulation.install.schedule.tasks.iter();
    let others: Vec<Id> = tasks.map(|task| task.id).filter(|&id| reported.insert(id)).collect();
    // Boxed, since a draft is large and nearly every object has none.
    let refusal = |at: usize| {
        let id = others[at];
        let forbidden = project.as_ref().and_then(|project| forbidden(simulation, project, id));
        forbidden.or_else(|| too_large(simulation, id)).or_else(|| out_of_bounds(simulation, id)).map(Box::new)
    };
    drafts.extend(simulation.release.spread().each(others.len(), refusal).into_iter().flatten().map(|draft| *draft));
    drafts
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
