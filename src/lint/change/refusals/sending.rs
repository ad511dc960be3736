//! What fails because of the way in which one tool builds or sends an object.

use super::failure;
use crate::catalog::schema::ServedKind;
use crate::lint::engine::{Draft, Simulation};
use crate::manifest::{Step, field};
use crate::model::finding::{Group, Label, Severity};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Operation, Waiter};
use crate::waiter::writing::Method;

/// helm-controller passes what a chart renders through kustomize too.
pub fn repeated_key(simulation: &Simulation, id: Id) -> Option<Draft> {
    let key = simulation.release.object(id).repeated_key()?;
    // An Application may have a chart as one source, and a kustomization as another.
    let is_built = simulation.release.unit.build.is_kustomized && simulation.release.object(id).template().is_none();
    if !is_built && !matches!(simulation.setup.waiter, Waiter::FluxKustomize | Waiter::FluxHelm) {
        return None;
    }
    // kustomize writes an object's annotations anew, and a patch may remove a field or replace a list.
    let is_patched = simulation.release.unit.build.is_patched;
    let is_removed = is_patched && key.find(simulation.release.object(id).value()).is_none();
    if is_removed || key.0.starts_with(&field!["metadata", "annotations"].0) {
        return None;
    }
    let may_be_replaced = is_patched && key.0.iter().any(|step| !matches!(step, Step::Key(_)));
    let condition = may_be_replaced.then_some("no patch replaces that list");
    let is_identity = [field!["apiVersion"], field!["kind"]].contains(key);
    let help = if is_identity { "Put a `---` line between the two objects." } else { "Remove one of the two." };
    let cause = format!("it has the key `{key}` twice, which kustomize refuses");
    Some(failure(simulation, id, condition, &cause).at(key.clone(), "repeated").help(help))
}

/// Other tools fall back on a namespace of their own.
pub fn no_namespace(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object, spec) = (simulation.release, simulation.release.object(id), simulation.setup.owner_spec());
    let is_unset = release.namespace(id).is_none() && spec.is_object() && spec["targetNamespace"].is_null();
    if simulation.setup.waiter != Waiter::FluxKustomize || !is_unset {
        return None;
    }
    let is_namespaced = match ServedKind::find(object.api_version(), object.kind()) {
        Some(served) => served.is_namespaced?,
        None => release.crd_of(id)?["spec"]["scope"] == "Namespaced",
    };
    let owner = simulation.setup.owner.as_ref().filter(|_| is_namespaced)?;
    let draft = failure(simulation, id, None, "it has no namespace, and a Kustomization gives it none by default");
    let draft = draft.at(field!["metadata", "name"], "has no namespace").group(Group::new(owner.to_string()));
    Some(draft.help(format!("Set `metadata.namespace`, or `targetNamespace` on {owner}.")))
}

pub fn pod_before_its_account(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object) = (simulation.release, simulation.release.object(id));
    if simulation.setup.waiter != Waiter::FluxKustomize || !object.is("", "Pod") {
        return None;
    }
    let pods = Pods::of(object).filter(|pods| pods.service_account() != "default")?;
    let account = *release.find("", "ServiceAccount", pods.service_account(), release.namespace(id)).first()?;
    if simulation.install.schedule.present[account] {
        return None;
    }
    let account_object = release.object(account);
    let cause =
        format!("every object is dry-run before any is applied, and a Pod is refused until {account_object} exists");
    let draft = failure(simulation, id, None, &cause)
        .only_on(simulation.upgrade.schedule.present[account].then_some(Operation::Install))
        .at(field!["spec", "serviceAccountName"], "not there yet")
        .related(Label::new(account_object, field!["metadata", "name"], "comes with the same Kustomization"));
    Some(draft.help(
        "Make it a Job, which is admitted without its account, or apply the account from an earlier Kustomization.",
    ))
}

/// A replacement lacks what the cluster has filled in since, which it holds fixed.
pub fn replaced_whole(simulation: &Simulation, id: Id) -> Option<Draft> {
    let (release, object, writing) = (simulation.release, simulation.release.object(id), &simulation.writing);
    let spec = &object["spec"];
    let (filled_in, condition) = match (object.group(), object.kind()) {
        ("batch", "Job") if spec["selector"].is_null() => {
            let may_be_gone = !spec["ttlSecondsAfterFinished"].is_null();
            ("selector", may_be_gone.then_some("the earlier Job is still there"))
        }
        ("", "PersistentVolumeClaim") if spec["volumeName"].is_null() => {
            ("volumeName", (!simulation.needs.is_needed(id)).then_some("the claim is bound"))
        }
        _ => return None,
    };
    // kapp copies such fields from the live object.
    let is_replaced = writing.method(id) == Method::Replace && simulation.setup.waiter != Waiter::Kapp;
    let is_hook = writing.cleanup(object).is_some();
    if !is_replaced || is_hook || writing.keeps_live_fields(id) || writing.has_sync_option(object, "ApplyOutOfSyncOnly")
    {
        return None;
    }
    // One that is new in this revision is replaced only by the next.
    let is_new = release.unit.previous.is_some() && release.previous(id).is_none();
    // A Job that is also collected once it has ended fails only a second deploy that comes soon after the first.
    let is_unlikely = is_new && object.kind() == "Job" && condition.is_some();
    let condition = condition.or(is_new.then_some("it is deployed a second time"));
    let cause =
        format!("it is replaced whole, without the `{filled_in}` that the cluster has given it and holds fixed");
    let help = match (simulation.setup.waiter, object.kind()) {
        (Waiter::Argocd, "Job") => "Annotate it with `argocd.argoproj.io/sync-options: Force=true,Replace=true`.",
        (Waiter::Argocd, _) => "Take `Replace=true` off the application, and put it on the objects that need it.",
        _ => "Upgrade without forcing.",
    };
    let mut draft = failure(simulation, id, condition, &cause).only_on(Some(Operation::Upgrade));
    if is_unlikely {
        draft.finding.severity = Severity::Note;
    }
    Some(draft.at(field!["kind"], "cannot be replaced").help(help))
}
