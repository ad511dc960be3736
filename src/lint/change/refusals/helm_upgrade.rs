//! The upgrades that Helm refuses because of what it did, or did not do, in the previous revision.

use super::{RULE, failure};
use crate::lint::engine::{Draft, Simulation};
use crate::manifest::{Fields, Object, field};
use crate::model::change::refusals_by_crd;
use crate::model::finding::{Label, Severity};
use crate::model::release::{Id, Operation, Waiter};
use crate::waiter::helm_order::{HelmHook, is_in_crds_folder};

/// Whether its source shows that it lies in `crds/`.
fn is_from_crds_folder(object: &Object) -> bool {
    object.template().is_some() && is_in_crds_folder(object)
}

/// The draft is about the chart. `id` is any object with no other draft of this rule, and only keeps drafts apart.
pub fn failing_template(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, waiter) = (simulation.release, simulation.setup.waiter);
    let failure = release.unit.upgrade_failure.as_ref().filter(|_| release.is_upgrade())?;
    if !waiter.is_plain_helm() && waiter != Waiter::FluxHelm {
        return None;
    }
    let claim = format!("will refuse to render {}: {}", failure.chart, failure.message);
    let mut draft = Draft::new(&RULE, Severity::Error, release, id, claim).only_on(Some(Operation::Upgrade));
    draft.finding.subject = Label::new(&failure.chart, field![], "fails on an upgrade");
    Some(draft.help("Do what the template asks, or give the value that lets the upgrade go ahead."))
}

/// Helm marks neither a hook nor a file of `crds/` as its own, and refuses to adopt what is unmarked.
pub fn not_owned(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object, setup) = (simulation.release, simulation.release.object(id), simulation.setup);
    let refuses_to_adopt = match setup.waiter {
        Waiter::Helm3 | Waiter::Helm4 => !setup.checks_ownership,
        Waiter::FluxHelm => setup.owner_spec()["upgrade"]["disableTakeOwnership"].is_true(),
        _ => false,
    };
    if !refuses_to_adopt || !release.is_upgrade() || HelmHook::of(object).is_some() || is_in_crds_folder(object) {
        return None;
    }
    let [old] = release.predecessors(id)[..] else { return None };
    let was_left = |hook: HelmHook| {
        let has_run = ["pre-install", "post-install", "pre-upgrade", "post-upgrade"].iter().any(|it| hook.fires_on(it));
        has_run && simulation.writing.outlasts_its_run(old)
    };
    let origin = match HelmHook::of(old) {
        Some(hook) if was_left(hook) => "was a hook",
        None if is_from_crds_folder(old) => "came from `crds/`",
        _ => return None,
    };
    if old.has_annotation("meta.helm.sh/release-name") {
        return None;
    }
    let cause = format!("it {origin} in the previous revision, so the live one lacks Helm's marks of ownership");
    let help = "Upgrade once with `--take-ownership`, or first give the live object the label \
        `app.kubernetes.io/managed-by: Helm` and the annotations `meta.helm.sh/release-name` and `release-namespace`.";
    let draft = failure(simulation, id, None, &cause).only_on(Some(Operation::Upgrade));
    Some(draft.at(field!["metadata", "name"], "is now an ordinary object").help(help))
}

/// Helm applies `crds/` on a first install alone, so an upgrade meets the previous revision's CRD, or none.
pub fn crd_left_as_it_was(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object, setup) = (simulation.release, simulation.release.object(id), simulation.setup);
    let crd_id = release.own_crd(object.group(), object.kind()).filter(|_| release.is_upgrade())?;
    let (crd, old) = (release.object(crd_id), release.previous(crd_id));
    let is_skipped = match (setup.waiter, setup.owner_spec()["upgrade"]["crds"].text()) {
        (Waiter::Helm3 | Waiter::Helm4, _) | (Waiter::FluxHelm, "" | "Skip") => true,
        (Waiter::FluxHelm, "Create") => old.is_some(),
        _ => false,
    };
    if !is_skipped || !is_from_crds_folder(crd) || simulation.upgrade.schedule.tasks_of(id).is_empty() {
        return None;
    }
    let draft = match old {
        Some(old) if old.is_like(crd) => return None,
        Some(old) => {
            let refusals = refusals_by_crd(release, id, old);
            let refusal = refusals.into_iter().find(|it| simulation.writing.sends(id, it.refused_under))?;
            let cause = format!("`crds/` is not upgraded, and by the previous CRD, {}", refusal.cause);
            failure(simulation, id, Some("nothing else upgrades the CRD"), &cause).at(refusal.field, refusal.label)
        }
        None => {
            let is_of_kind = |old: &Object| old.is(object.group(), object.kind());
            // With no owner, the chart's own file of `crds/` is in sight too.
            let is_copy = |other: &Object| {
                let is_deployed = other.template().is_some() || setup.owner.is_some();
                is_deployed && other.name() == crd.name() && other.template() != crd.template()
            };
            let is_there = release.settings.facts.has_crd(object.group(), object.kind()) == Some(true)
                || release.previous_objects().iter().any(is_of_kind)
                || release.unit.other_objects.of_kind(crd.group(), crd.kind()).any(is_copy);
            if is_there {
                return None;
            }
            failure(simulation, id, None, "its CRD is new in `crds/`, which only a first install applies")
                .at(field!["kind"], "not served")
        }
    };
    let help = match setup.waiter {
        Waiter::FluxHelm => "Set `upgrade.crds: CreateReplace` on the HelmRelease.",
        _ => "Apply the CRD before the upgrade, or move it to a release of its own.",
    };
    let draft = draft.only_on(Some(Operation::Upgrade)).for_kind();
    Some(draft.related(Label::new(crd, field!["metadata", "name"], "not applied by an upgrade")).help(help))
}
