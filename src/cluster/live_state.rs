//! Gives a deploy what the cluster holds of it: the objects that it replaces, and the answers to its dry runs.
//!
//! Helm's record says what was applied, and not what exists. An install may have been refused half way, and an object
//! may have been deleted, scaled or edited since. So the record supplies only the form of objects that are there.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::{Value, json};

use super::api::Detail;
use super::counterparts::as_applied;
use super::dry_run::{DryRunContext, WriteFlags, is_helm};
use super::resource::ApiResource;
use super::{ClusterClient, Driver, Error, Record, ReleaseRevision};
use crate::base::text::count;
use crate::deploys::DeployUnit;
use crate::manifest::{Fields, Object};
use crate::model::release::pods::Pods;
use crate::model::release::{
    LiveKey, LiveState, Operation, Release, Settings, Unit, WaitSetup, Waiter, is_built_in, selector,
};
use crate::pipeline::previous::Predecessors;

/// What Helm has stored of a release.
#[derive(Default)]
pub struct StoredRelease {
    /// The revision that an upgrade starts from. With none, Helm installs.
    pub replaced: Option<Record>,
    /// Whether the latest revision was applied server-side, as the next one then is by default.
    pub is_server_side: bool,
}

/// What was left unknown.
pub struct LiveReadGaps {
    /// Why the first object that could not be read was not.
    pub unread: Option<Error>,
    pub unanswered_writes: usize,
}

impl Predecessors for (ClusterClient, Settings) {
    fn attach(&self, units: &mut [DeployUnit]) -> miette::Result<Vec<String>> {
        Ok(self.0.attach_live_state(units, &self.1)?)
    }
}

impl ClusterClient {
    /// For `check --live`: fills in `previous` and `live` of each unit. `settings` must hold the cluster's facts.
    ///
    /// Returns remarks for the report.
    fn attach_live_state(&self, units: &mut [DeployUnit], settings: &Settings) -> Result<Vec<String>, Error> {
        let mut unanswered = 0;
        for DeployUnit { unit, .. } in units {
            let namespace = unit.namespace.get_or_insert_with(|| self.namespace.clone());
            let is_under = |wanted: fn(Waiter) -> bool| unit.setups.iter().any(|setup| wanted(setup.waiter));
            let read = |name: &str| self.stored_release(namespace, name, Driver::from_env()?);
            let stored = match unit.release.as_deref() {
                Some(name) if is_under(Waiter::is_plain_helm) => read(name)?,
                // Flux may keep its records where this user has no rights.
                Some(name) if is_under(is_helm) => read(name).unwrap_or_default(),
                _ => StoredRelease::default(),
            };
            let gaps = self.read_live_state(unit, settings, &stored, WriteFlags::default());
            if let Some(error) = gaps.unread {
                return Err(error);
            }
            unanswered += gaps.unanswered_writes;
        }
        if unanswered == 0 {
            return Ok(Vec::new());
        }
        Ok(vec![format!(
            "judged without the API server's answer, as no dry run could be had: {}",
            count(unanswered, "write")
        )])
    }

    pub fn stored_release(&self, namespace: &str, name: &str, driver: Driver) -> Result<StoredRelease, Error> {
        let history = self.history_in(namespace, name, driver)?;
        let (Some(replaced), Some(latest)) = (ReleaseRevision::replaced(&history), history.last()) else {
            return Ok(StoredRelease::default());
        };
        let read = |revision: &ReleaseRevision| self.revision_in(namespace, name, revision.number, driver);
        let record = read(replaced)?;
        let later = if latest == replaced { None } else { read(latest)? };
        Ok(StoredRelease {
            is_server_side: later.as_ref().or(record.as_ref()).is_some_and(Record::is_server_side),
            replaced: record,
        })
    }

    /// Reads what an upgrade of the release is likely to ask for. It is of use only within [`Self::reusing_reads`].
    pub fn read_ahead(&self, stored: &StoredRelease, settings: &Settings) {
        let recorded = stored.replaced.as_ref().map(Record::readable_objects).unwrap_or_default();
        self.facts_for(&recorded, settings);
        self.live_objects(&Vec::from_iter(&recorded));
    }

    /// Fills in `previous` and `live` of one unit, as far as the cluster answers.
    pub fn read_live_state(
        &self,
        unit: &mut Unit,
        settings: &Settings,
        stored: &StoredRelease,
        flags: WriteFlags,
    ) -> LiveReadGaps {
        let namespace = unit.namespace.get_or_insert_with(|| self.namespace.clone()).clone();
        let key_of = |object: &Object| LiveKey::of(object.value(), &namespace);
        let recorded = stored.replaced.as_ref().map(Record::readable_objects).unwrap_or_default();

        let mut seen = HashSet::default();
        let mut wanted: Vec<&Object> = unit.objects.iter().chain(&recorded).collect();
        wanted.retain(|object| !object.name().is_empty() && seen.insert(key_of(object)));
        let (mut state, mut unread) = (LiveState::default(), None);
        for (object, found) in wanted.iter().zip(self.counterparts(&wanted, &namespace, Detail::Whole)) {
            match found {
                Ok(live) => {
                    state.objects.insert(key_of(object), live);
                }
                Err(error) => unread = unread.or(Some(error)),
            }
        }
        let products = awaited_products(&unit.objects, &namespace, &seen);
        let products: Vec<&Object> = products.iter().collect();
        let found = products.iter().zip(self.counterparts(&products, &namespace, Detail::Metadata));
        state.objects.extend(found.filter_map(|(object, live)| Some((key_of(object), live.ok()?))));

        let previous = existing_objects(&recorded, &unit.objects, &state, &namespace);
        state.quota_holders = self.quota_holders(unit.objects.iter().chain(&previous), &namespace, settings);
        if stored.replaced.is_some() {
            for setup in unit.setups.iter_mut().filter(|setup| is_helm(setup.waiter)) {
                setup.server_side.get_or_insert(stored.is_server_side && setup.waiter != Waiter::Helm3);
            }
        }
        let context = dry_run_context(unit, stored, recorded, flags, !previous.is_empty());
        unit.previous = Some(previous.into());
        unit.live = Some(Arc::new(state.clone()));

        let results = context.as_ref().map(|context| self.dry_run(&Release::new(unit, settings), context));
        let results = results.unwrap_or_default();
        state.answers = results.answers;
        state.waiter = context.filter(|context| context.is_tool_known).map(|context| context.setup.waiter);
        unit.live = Some(Arc::new(state));
        LiveReadGaps { unread, unanswered_writes: results.unanswered }
    }

    /// The pods and claims that `owners` have made, in each namespace that has a quota.
    fn quota_holders<'a>(
        &self,
        owners: impl Iterator<Item = &'a Object>,
        namespace: &str,
        settings: &Settings,
    ) -> Vec<Object> {
        let mut by_namespace: HashMap<&str, Vec<&Object>> = HashMap::default();
        for owner in owners.filter(|owner| Pods::of(owner).is_some()) {
            by_namespace.entry(owner.namespace().unwrap_or(namespace)).or_default().push(owner);
        }
        by_namespace
            .retain(|name, _| settings.facts.namespace(name).iter().any(|known| known.kind() == "ResourceQuota"));
        let mut holders = Vec::new();
        for (name, owners) in by_namespace {
            for (kind, plural) in [("Pod", "pods"), ("PersistentVolumeClaim", "persistentvolumeclaims")] {
                let scope = ApiResource::built_in("", kind, plural, true).within(Some(name));
                let keep =
                    |live: Value| owners.iter().any(|owner| is_made_by(&live, owner)).then(|| Object::from_value(live));
                let listed = self.runtime.block_on(self.api.list(&scope, Detail::Whole, keep));
                holders.extend(listed.map(|(objects, _)| objects).unwrap_or_default());
            }
        }
        holders
    }
}

/// `None` where the objects are not the ones that would be sent now.
fn dry_run_context(
    unit: &Unit,
    stored: &StoredRelease,
    recorded: Vec<Object>,
    flags: WriteFlags,
    has_live_objects: bool,
) -> Option<DryRunContext> {
    let likely: Vec<&WaitSetup> = unit.setups.iter().filter(|setup| !setup.unlikely).collect();
    let by_record = stored.replaced.as_ref().and_then(|record| {
        let waiter = if record.apply_method.is_some() { Waiter::Helm4 } else { Waiter::Helm3 };
        likely.iter().find(|setup| setup.waiter == waiter)
    });
    let setup = (*by_record.or(likely.first())?).clone();
    let is_upgrade = if setup.waiter.is_plain_helm() && unit.release.is_some() {
        stored.replaced.is_some()
    } else {
        has_live_objects
    };
    let operation = if is_upgrade { Operation::Upgrade } else { Operation::Install };
    if !unit.stand_ins.is_empty() || unit.is_for_one_operation && setup.operation != Some(operation) {
        return None;
    }
    let namespace = unit.namespace.clone().unwrap_or_default();
    let ordinary = recorded.into_iter().filter(|object| object.annotation("helm.sh/hook").is_none());
    // Flux may store a release under another name or namespace, and without its record no patch can be worked out.
    let lacks_record = setup.waiter == Waiter::FluxHelm && is_upgrade && stored.replaced.is_none();
    Some(DryRunContext {
        is_tool_known: !lacks_record && (by_record.is_some() || likely.len() == 1 && !setup.guessed),
        setup,
        operation,
        flags,
        release: unit.release.clone().filter(|_| !lacks_record),
        recorded: ordinary.map(|object| (LiveKey::of(object.value(), &namespace), object)).collect(),
        namespace,
    })
}

/// The recorded objects that still exist, and the deploy's other objects that exist already.
fn existing_objects(recorded: &[Object], objects: &[Object], state: &LiveState, namespace: &str) -> Vec<Object> {
    let key_of = |object: &Object| LiveKey::of(object.value(), namespace);
    let mut existing = Vec::new();
    for old in recorded {
        match state.objects.get(&key_of(old)) {
            Some(None) => {}
            Some(Some(live)) if is_scaled(old, live) => {
                let mut scaled = old.value().clone();
                json_patch::merge(&mut scaled, &json!({"spec": {"replicas": live["spec"]["replicas"]}}));
                existing.push(old.with_value(scaled));
            }
            _ => existing.push(old.clone()),
        }
    }
    let mut seen: HashSet<LiveKey> = recorded.iter().map(key_of).collect();
    for object in objects {
        if let Some(Some(live)) = state.objects.get(&key_of(object))
            && seen.insert(key_of(object))
        {
            existing.push(Object::from_value(as_applied(live, object)));
        }
    }
    existing
}

fn is_scaled(old: &Object, live: &Object) -> bool {
    let replicas = live["spec"]["replicas"].as_u64();
    Pods::of(old).zip(replicas).is_some_and(|(pods, replicas)| pods.replicas() != replicas)
}

/// What the pods refer to and the deploy does not hold, where a custom resource of the deploy may be meant to make it.
fn awaited_products(objects: &[Object], namespace: &str, held: &HashSet<LiveKey>) -> Vec<Object> {
    if objects.iter().all(|object| is_built_in(object.group())) {
        return Vec::new();
    }
    let mut products = HashMap::default();
    for object in objects {
        let namespace = object.namespace().unwrap_or(namespace);
        for reference in Pods::of(object).map(Pods::references).unwrap_or_default() {
            let metadata = json!({"name": reference.name, "namespace": namespace});
            let product = json!({"apiVersion": "v1", "kind": reference.kind, "metadata": metadata});
            products.insert(LiveKey::of(&product, namespace), Object::from_value(product));
        }
    }
    products.into_iter().filter(|(key, _)| !held.contains(key)).map(|(_, product)| product).collect()
}

/// Whether a pod that still counts against a quota, or a StatefulSet's claim, comes from `owner`.
fn is_made_by(live: &Value, owner: &Object) -> bool {
    let (name, labels) = (live["metadata"]["name"].text(), &live["metadata"]["labels"]);
    if live["kind"] == "PersistentVolumeClaim" {
        return owner["spec"]["volumeClaimTemplates"].items().iter().any(|template| {
            let stem = format!("{}-{}-", template["metadata"]["name"].text(), owner.name());
            name.strip_prefix(&stem).is_some_and(|ordinal| ordinal.parse::<u64>().is_ok())
        });
    }
    let has_ended = matches!(live["status"]["phase"].text(), "Succeeded" | "Failed");
    let own_selector = &owner["spec"]["selector"];
    !has_ended
        && match owner.kind() {
            "Pod" => name == owner.name(),
            "Job" => labels["batch.kubernetes.io/job-name"] == owner.name() || labels["job-name"] == owner.name(),
            _ => own_selector.is_object() && selector::matches(own_selector, |key| labels[key].as_str()),
        }
}
