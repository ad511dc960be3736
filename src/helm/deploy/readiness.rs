//! What is left to wait for, and to say, once Helm has deployed a revision.

use std::time::Duration;

use foldhash::HashMap;
use miette::{WrapErr, bail};

use super::ReleaseAccess;
use crate::base::text::listed;
use crate::catalog::{State, StatusFault};
use crate::cluster::{Error, Mask, Record, WaitEnd, WaitOptions, WaitOutcome, one_line};
use crate::helm::overrides::{Overrides, is_stated};
use crate::helm::{HOOK_ANNOTATION, say, show};
use crate::manifest::Object;
use crate::model::policy::Policy;
use crate::model::release::{Id, Release, Settings, Unit, is_built_in};
use crate::waiter::readiness::truth;

/// Groups whose objects only tune a workload. A release works without them.
const TUNING_GROUPS: [&str; 4] = ["autoscaling", "autoscaling.k8s.io", "keda.sh", "policy"];

/// Who waits for the release's objects.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitOwner {
    Helm,
    /// The command line says nothing of a wait. Helm's `--wait` would put the post hooks after it, so it is not added.
    Waitlint,
    Nobody,
}

pub struct ReadinessCheck<'a> {
    pub access: &'a ReleaseAccess,
    pub settings: &'a Settings,
    pub options: &'a WaitOptions,
}

impl ReadinessCheck<'_> {
    /// Waits for `objects`, which are among those of `record`.
    pub fn wait(&self, record: &Record, objects: &[Object], timeout: Duration) -> Result<WaitOutcome, Error> {
        let options = WaitOptions { timeout, mask: Mask::of(&record.readable_objects()), ..self.options.clone() };
        self.access.cluster.wait(objects, self.settings, &options)
    }

    /// Whether all that the deploy still has to wait for became ready. `unchecked` holds the stated policies that Helm
    /// could not be held back for.
    pub fn finish(&self, record: &Record, owner: WaitOwner, unchecked: &Overrides) -> miette::Result<bool> {
        let namespace = Some(self.access.cluster.namespace().to_owned());
        let unit = Unit { objects: record.readable_objects(), namespace, ..Unit::default() };
        let release = Release::new(&unit, self.settings);
        let is_due = |id: Id| match owner {
            _ if is_hook(release.object(id)) => is_due_hook(&release, id),
            WaitOwner::Helm => unchecked.holds(release.object(id).value()),
            WaitOwner::Waitlint => {
                is_stated(&release, id) || !is_data(&release, id) && !depends_on_others(&release, id)
            }
            WaitOwner::Nobody => false,
        };
        let (due, others): (Vec<Id>, Vec<Id>) = (0..unit.objects.len()).partition(|id| is_due(*id));
        let name = &record.name;
        if !due.is_empty() {
            let due: Vec<Object> = due.into_iter().map(|id| release.object(id).clone()).collect();
            let outcome = self.wait(record, &due, self.options.timeout);
            let outcome = outcome.wrap_err("Helm has deployed the release, but its readiness went unchecked")?;
            if outcome.end != WaitEnd::Ready {
                show(&format!("waitlint: {}\n", outcome.to_text()));
                if outcome.end == WaitEnd::Interrupted {
                    bail!("the wait was interrupted. Helm has deployed the release {name}");
                }
                say(&format!("Helm lists the release {name} as deployed, and nothing was rolled back"));
                return Ok(false);
            }
        }
        match self.unready(&release, &others) {
            Some(unready) => say(&format!("the release {name} is deployed. {unready}")),
            None => say(&format!("Ready: the release {name} is deployed")),
        }
        Ok(true)
    }

    /// One sentence on the objects that nothing has waited for and that are not ready, if there are any.
    fn unready(&self, release: &Release, ids: &[Id]) -> Option<String> {
        let is_of_interest = |id: &Id| {
            let has_status =
                release.entry(*id).map_or(!is_built_in(release.object(*id).group()), |it| it.ready.is_some());
            has_status
                && !is_data(release, *id)
                && !is_hook(release.object(*id))
                && release.policy(*id).policy != Policy::Skip
        };
        let ids: Vec<Id> = ids.iter().copied().filter(is_of_interest).collect();
        let objects: Vec<&Object> = ids.iter().map(|id| release.object(*id)).collect();
        let (cluster, mut unready, mut inferred) = (&self.access.cluster, Vec::new(), HashMap::default());
        for (id, live) in ids.into_iter().zip(cluster.live_objects(&objects)) {
            let (object, Some(live)) = (release.object(id), live) else { continue };
            let entry = release.entry(id).map(AsRef::as_ref).or_else(|| {
                let kind = (object.api_version(), object.kind());
                inferred.entry(kind).or_insert_with(|| cluster.inferred_entry(object)).as_ref()
            });
            let truth = truth(live.value(), entry);
            match truth.state {
                State::Ready => {}
                State::Failed => unready.push((object, format!("failed: {}", one_line(&truth.reason)))),
                State::Pending | State::Unknown => unready.push((object, one_line(&truth.reason))),
            }
        }
        let (first, _) = unready.first()?;
        let flag = format!("--policy {}/{}=ready", first.kind(), globset::escape(first.name()));
        let all = listed(unready.iter().map(|(object, reason)| format!("{object} ({reason})")));
        Some(format!("Not ready yet: {all}. To wait for that, use `{flag}`"))
    }
}

fn is_hook(object: &Object) -> bool {
    object.annotation(HOOK_ANNOTATION).is_some()
}

/// Helm waits for a hook that is a Job or a Pod, and for no other.
fn is_due_hook(release: &Release, id: Id) -> bool {
    !matches!(release.object(id).kind(), "Job" | "Pod")
        && is_stated(release, id)
        && release.policy(id).policy == Policy::Ready
}

/// Whether the object is all that it will be once Helm has applied it.
fn is_data(release: &Release, id: Id) -> bool {
    let object = release.object(id);
    let has_no_test = release.entry(id).is_some_and(|entry| entry.ready.is_none());
    is_built_in(object.group()) && has_no_test || object.is("", "Service") && object["spec"]["type"] != "LoadBalancer"
}

/// Whether the object's readiness is not the release's to give, as with an address, a certificate, a canary's promotion
/// or an autoscaler's metrics.
fn depends_on_others(release: &Release, id: Id) -> bool {
    TUNING_GROUPS.contains(&release.object(id).group())
        || [StatusFault::OptionalStatus, StatusFault::ExternalReadiness]
            .into_iter()
            .any(|fault| release.trait_of(id, fault).is_some())
}
