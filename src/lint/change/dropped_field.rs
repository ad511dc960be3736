//! A field never reaches the cluster, and the deploy passes.

use crate::lint::engine::{Draft, Simulation};
use crate::model::change::{Obstacle, RefusedUnder, UNKNOWN_FIELD};
use crate::model::finding::{Example, Rule, Severity};
use crate::model::release::{Id, Waiter};

pub static RULE: Rule = Rule {
    id: "dropped-field",
    summary: "A field that its kind does not have is dropped, and the deploy passes without it.",
    severity: Severity::Warning,
    finds: "An unknown field under a tool that does not refuse it. It is a note where the API server drops the field, \
        since that prints a warning. It is a warning under a Flux Kustomization, which drops it from a built-in kind \
        without a word, and drops all the labels of an object if one is no string.",
    why: "The object is deployed without the setting, such as a limit or a security context. Server-side apply, as in \
        Helm 4, refuses the same manifest.",
    example: Example {
        waiter: Waiter::FluxKustomize,
        manifest: "\
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
automountServiceAcountToken: false
",
    },
    remedy: "Correct the field's name or its indentation, or remove it.",
    source: "https://github.com/fluxcd/pkg/blob/main/ssa/normalize/normalize.go",
};

pub fn check(simulation: &Simulation) -> Vec<Draft> {
    // Among guesses, one that refuses the field reports it, unless the repository uses another tool.
    if simulation.setup.guessed && simulation.setup.waiter != Waiter::FluxKustomize {
        return Vec::new();
    }
    simulation.release.each().filter_map(|(id, _)| check_object(simulation, id)).collect()
}

fn check_object(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (object, obstacles) = (simulation.release.object(id), simulation.needs.obstacles(id));
    let is_sent = |obstacle: &Obstacle| simulation.writing.sends(id, obstacle.refused_under);
    let is_dropped = |it: &&Obstacle| it.label == UNKNOWN_FIELD || it.refused_under == RefusedUnder::UnquotedLabel;
    let dropped: Vec<&Obstacle> = obstacles.iter().filter(is_dropped).collect();
    let first = dropped.first()?;
    let is_refused = obstacles.iter().any(|obstacle| obstacle.kind.refuses_write() && is_sent(obstacle));
    let is_reported_for_helm = simulation.setup.guessed
        && simulation.release.unit.setups.iter().any(|it| it.waiter == Waiter::Helm4 && !it.unlikely);
    if is_refused || is_reported_for_helm || simulation.install.schedule.tasks_of(id).is_empty() {
        return None;
    }
    let severity = if simulation.setup.waiter == Waiter::FluxKustomize { Severity::Warning } else { Severity::Note };
    let what = if first.refused_under == RefusedUnder::UnquotedLabel { "all the labels" } else { "a field" };
    let (_, proviso) = super::graded(first.condition.as_deref());
    let claim = format!("will drop {what} of {object}{proviso}: {}", first.cause);
    let draft = super::explained(Draft::new(&RULE, severity, simulation.release, id, claim), first);
    Some(super::with_others(draft, first, dropped.iter().copied()))
}
