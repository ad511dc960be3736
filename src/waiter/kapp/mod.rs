//! kapp. It applies objects in the order of a graph of change rules, and otherwise all at once.

mod graph;
mod order;

use std::sync::OnceLock;

use order::ChangeBatch;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Behaviour, OrderingStep, Remedy, RemedyGoal, WaiterQuirks, safety_of_skipping};
use crate::catalog::{Entry, State};
use crate::manifest::{Edit, Fields, Object, to_yaml};
use crate::model::finding::Safety;
use crate::model::policy::Policy;
use crate::model::release::{Id, Operation, Release, is_built_in};
use crate::model::stages::{ApplyTask, Schedule};
use crate::waiter::readiness::{self, Judgement, Verdict};

const CONFIG_GROUP: &str = "kapp.k14s.io";
const DISABLE_WAIT: &str = "kapp.k14s.io/disable-wait";
const CHANGE_GROUP: &str = "kapp.k14s.io/change-group";
const CHANGE_RULE: &str = "kapp.k14s.io/change-rule";

pub struct Kapp<'r> {
    release: &'r Release<'r>,
    configs: Vec<Object>,
    order: OnceLock<Result<Vec<ChangeBatch>, Vec<Id>>>,
}

/// The kapp `Config` in an object: the object itself, or the content of a ConfigMap labelled `kapp.k14s.io/config`.
fn config_in(object: &Object) -> Option<Object> {
    if object.is(CONFIG_GROUP, "Config") {
        return Some(object.clone());
    }
    object["metadata"]["labels"].get("kapp.k14s.io/config")?;
    serde_saphyr::from_str(object["data"]["config.yml"].as_str()?).ok().map(Object::from_value)
}

/// kapp neither creates nor changes an object with one of these annotations.
fn is_unmanaged(object: &Object) -> bool {
    ["kapp.k14s.io/noop", "kapp.k14s.io/exists"].iter().any(|key| object.has_annotation(key))
}

impl<'r> Kapp<'r> {
    pub fn new(release: &'r Release<'r>) -> Self {
        Self { release, configs: release.objects().iter().filter_map(config_in).collect(), order: OnceLock::new() }
    }

    fn order(&self) -> &Result<Vec<ChangeBatch>, Vec<Id>> {
        self.order.get_or_init(|| {
            let changed = self.release.each().filter(|(_, it)| it.group() != CONFIG_GROUP && !is_unmanaged(it));
            order::batches(self.release, &self.configs, &changed.map(|(id, _)| id).collect::<Vec<Id>>())
        })
    }

    /// A change group name unique to the object, short enough to be the suffix of an annotation key too.
    fn own_group(&self, id: Id) -> String {
        let object = self.release.object(id);
        let digest = Sha256::digest(format!("{}/{object}", object.namespace().unwrap_or_default()));
        let words = object.name().split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name: String = words.flat_map(|word| word.chars().chain(['-'])).take(32).collect();
        format!("{name}{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2])
    }

    fn sequence(&self, steps: &[OrderingStep]) -> Remedy {
        let mut edits = Vec::new();
        for step in steps {
            for &first in &step.first {
                let group = self.own_group(first);
                let rule = format!("upsert after upserting waitlint/{group}");
                edits.push(Edit::annotate(
                    self.release.object(first),
                    &format!("{CHANGE_GROUP}.waitlint"),
                    &format!("waitlint/{group}"),
                ));
                edits.push(Edit::annotate(self.release.object(step.then), &format!("{CHANGE_RULE}.{group}"), &rule));
            }
        }
        Remedy::advice(format!(
            "Put the backend in a `{CHANGE_GROUP}`, and give the rest a `{CHANGE_RULE}` to come after it."
        ))
        .with_fix("add change groups and rules", Safety::Safe, edits)
    }

    /// A kapp `Config` whose wait rule matches the condition that is True in exactly the kind's ready samples.
    fn wait_rule(&self, id: Id) -> Option<String> {
        let entry = self.release.entry(id)?;
        let true_in = |status: &Option<Value>| -> Vec<String> {
            let conditions = status.iter().flat_map(|status| status["conditions"].items());
            conditions.filter(|it| it["status"] == "True").map(|it| it["type"].text().to_owned()).collect()
        };
        let candidates = true_in(&entry.samples.iter().find(|sample| sample.state == State::Ready)?.status);
        let tells = |name: &String| {
            entry.samples.iter().all(|it| true_in(&it.status).contains(name) == (it.state == State::Ready))
        };
        let condition = candidates.into_iter().filter(tells).max_by_key(|name| name == "Ready")?;
        let object = self.release.object(id);
        let mut statuses = entry.samples.iter().filter_map(|sample| sample.status.as_ref());
        let mut conditions = statuses.clone().flat_map(|status| status["conditions"].items());
        let mut matcher = json!({"type": condition, "status": "True", "success": true});
        if conditions.any(|it| it["type"] == *condition && it["observedGeneration"].is_i64()) {
            matcher["supportsObservedGeneration"] = true.into();
        }
        let kind = json!({"apiVersionKindMatcher": {"apiVersion": object.api_version(), "kind": object.kind()}});
        let mut rule = json!({"resourceMatchers": [kind], "conditionMatchers": [matcher]});
        if statuses.any(|status| status["observedGeneration"].is_i64()) {
            rule["supportsObservedGeneration"] = true.into();
        }
        Some(to_yaml(&json!({"apiVersion": "kapp.k14s.io/v1alpha1", "kind": "Config", "waitRules": [rule]})))
    }
}

impl Behaviour for Kapp<'_> {
    fn judge(&self, object: &Value, _: Option<&Entry>) -> Option<Judgement> {
        Some(readiness::kapp(object, &self.configs).unwrap_or_else(|| Verdict::Pass.because("no wait rule matches it")))
    }

    fn schedule(&self, operation: Operation) -> Schedule {
        let mut schedule = Schedule::new(operation, self.release.objects().len());
        schedule.hoists_definitions = true;
        schedule.present = self.release.objects().iter().map(is_unmanaged).collect();
        for batch in self.order().iter().flatten() {
            let stage = schedule.after(batch.name.clone(), batch.after.clone());
            schedule.stages[stage].concurrent = true;
            for &id in &batch.members {
                schedule.add(ApplyTask::new(id, stage, self.native_policy(id).is_none()));
            }
        }
        schedule
    }

    fn refused_order(&self) -> &[Id] {
        self.order().as_ref().err().map_or(&[], Vec::as_slice)
    }

    fn quirks(&self) -> WaiterQuirks {
        WaiterQuirks { polls_jobs: true, retries_webhooks: true, ..WaiterQuirks::default() }
    }

    fn is_customised(&self, id: Id) -> bool {
        let object = self.release.object(id);
        !is_built_in(object.group()) && readiness::kapp(object.value(), &self.configs).is_some()
    }

    fn native_policy(&self, id: Id) -> Option<Policy> {
        // kapp checks only that the annotation is present, so even "false" skips the wait.
        self.release.object(id).has_annotation(DISABLE_WAIT).then_some(Policy::Skip)
    }

    fn remedy(&self, want: &RemedyGoal, _: &Schedule) -> Remedy {
        match *want {
            RemedyGoal::Relax(id, policy) => Remedy::advice(format!("Annotate it with `{DISABLE_WAIT}: \"\"`."))
                .with_fix(
                    format!("add `{DISABLE_WAIT}`"),
                    safety_of_skipping(policy),
                    vec![Edit::annotate(self.release.object(id), DISABLE_WAIT, "")],
                ),
            RemedyGoal::OwnTests(_) => Remedy::advice(
                "Restate the test in the `waitRules` of a kapp `Config`, with a `kindNamespaceNameMatcher` for this object.",
            ),
            RemedyGoal::CatalogueTests(id) => Remedy {
                snippet: self.wait_rule(id).filter(|_| !self.is_customised(id)),
                ..Remedy::advice("Say how to read its status in the `waitRules` of a kapp `Config`.")
            },
            RemedyGoal::InTime { provider, needer, .. } => Remedy::advice(format!(
                "Change the `{CHANGE_RULE}` annotations so that {} does not come after {}. By default each namespaced \
                 object follows every ConfigMap, Secret, account, role and claim.",
                self.release.object(provider),
                self.release.object(needer)
            )),
            RemedyGoal::AwaitJobs => Remedy::default(),
            RemedyGoal::Sequence(ref steps) => self.sequence(steps),
        }
    }
}
