//! kapp. It applies objects in the order of a graph of change rules, and otherwise all at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use petgraph::graph::{DiGraph, NodeIndex};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::{Behaviour, Habits, Remedy, Step, Want, safety_of_skipping};
use crate::catalog::{Entry, State};
use crate::manifest::{Edit, Fields, Object};
use crate::model::finding::Safety;
use crate::model::policy::Policy;
use crate::model::release::{Id, Operation, Release, is_built_in};
use crate::model::stages::{Schedule, Task};
use crate::waiter::readiness::{self, Judgement, Verdict};

const DISABLE_WAIT: &str = "kapp.k14s.io/disable-wait";
const CHANGE_GROUP: &str = "kapp.k14s.io/change-group";
const CHANGE_RULE: &str = "kapp.k14s.io/change-rule";

/// The kinds that kapp's default rules put ahead of the rest.
const APPLIED_FIRST: &[&str] = &[
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "CustomResourceDefinition",
    "LimitRange",
    "Namespace",
    "NetworkPolicy",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "PriorityClass",
    "ResourceQuota",
    "Role",
    "RoleBinding",
    "Secret",
    "ServiceAccount",
];

pub struct Kapp<'r> {
    release: &'r Release<'r>,
    configs: Vec<Object>,
}

/// An object's place in the graph. Objects with the same place make one stage.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place<'a> {
    after: BTreeSet<&'a str>,
    before: BTreeSet<&'a str>,
    groups: BTreeSet<&'a str>,
    is_late: bool,
}

impl<'a> Place<'a> {
    fn of(object: &'a Object) -> Self {
        let mut place = Self::default();
        for (key, value) in object["metadata"]["annotations"].entries() {
            if key.starts_with(CHANGE_GROUP) {
                place.groups.insert(value.text());
            } else if key.starts_with(CHANGE_RULE) {
                place.after.extend(value.text().strip_prefix("upsert after upserting "));
                place.before.extend(value.text().strip_prefix("upsert before upserting "));
            }
        }
        place.is_late = !APPLIED_FIRST.contains(&object.kind());
        place
    }

    fn name(&self) -> String {
        let list = |groups: &BTreeSet<&str>| groups.iter().copied().collect::<Vec<&str>>().join(", ");
        match (self.groups.is_empty(), self.after.is_empty(), self.is_late) {
            (false, _, _) => format!("change group {}", list(&self.groups)),
            (true, false, _) => format!("the changes after {}", list(&self.after)),
            (true, true, true) => "the unordered changes".to_owned(),
            (true, true, false) => "the changes that kapp makes first".to_owned(),
        }
    }
}

impl<'r> Kapp<'r> {
    pub fn new(release: &'r Release<'r>) -> Self {
        Self { release, configs: release.of_kind("kapp.k14s.io", "Config").map(|(_, config)| config.clone()).collect() }
    }

    /// A change group of the object's own, short enough to be an annotation's suffix too.
    fn own_group(&self, id: Id) -> String {
        let object = self.release.object(id);
        let digest = Sha256::digest(format!("{}/{object}", object.namespace().unwrap_or_default()));
        let words = object.name().split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let name: String = words.flat_map(|word| word.chars().chain(['-'])).take(32).collect();
        format!("{name}{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2])
    }

    fn sequence(&self, steps: &[Step]) -> Remedy {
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

    /// A wait rule on the condition that is True in just the kind's ready samples.
    fn wait_rule(&self, id: Id) -> Option<String> {
        let entry = self.release.meaning(id)?;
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
        let [condition, api_version, kind] = [condition.as_str(), object.api_version(), object.kind()].map(Value::from);
        Some(format!(
            "apiVersion: kapp.k14s.io/v1alpha1\nkind: Config\nwaitRules:\n  - resourceMatchers:\n      \
             - apiVersionKindMatcher: {{apiVersion: {api_version}, kind: {kind}}}\n    conditionMatchers:\n      \
             - {{type: {condition}, status: \"True\", success: true}}\n"
        ))
    }
}

impl Behaviour for Kapp<'_> {
    fn judge(&self, object: &Value, _: Option<&Entry>) -> Option<Judgement> {
        Some(readiness::kapp(object, &self.configs).unwrap_or_else(|| Verdict::Pass.because("no wait rule matches it")))
    }

    fn schedule(&self, operation: Operation) -> Schedule {
        let mut schedule = Schedule::new(operation, self.release.objects().len());
        schedule.hoists_definitions = true;
        let mut by_place: BTreeMap<Place, Vec<Id>> = BTreeMap::new();
        for (id, object) in self.release.each().filter(|(_, object)| object.group() != "kapp.k14s.io") {
            by_place.entry(Place::of(object)).or_default().push(id);
        }
        let places: Vec<(Place, Vec<Id>)> = by_place.into_iter().collect();
        let graph = order(&places);
        // kapp refuses rules that form a ring, and says so at once. Nothing is then known of the order.
        let Ok(sorted) = petgraph::algo::toposort(&graph, None) else { return schedule };
        let mut stage_of = vec![0; places.len()];
        for node in sorted {
            let (place, members) = &places[node.index()];
            let after =
                graph.neighbors_directed(node, petgraph::Incoming).map(|before| stage_of[before.index()]).collect();
            let stage = schedule.after(place.name(), after);
            schedule.stages[stage].concurrent = true;
            stage_of[node.index()] = stage;
            for &id in members {
                schedule.add(Task::new(id, stage, self.lever_policy(id).is_none()));
            }
        }
        schedule
    }

    fn habits(&self) -> Habits {
        Habits { polls_jobs: true, retries_webhooks: true, ..Habits::default() }
    }

    fn is_customised(&self, id: Id) -> bool {
        let object = self.release.object(id);
        !is_built_in(object.group()) && readiness::kapp(object.value(), &self.configs).is_some()
    }

    fn lever_policy(&self, id: Id) -> Option<Policy> {
        // Its presence alone counts, so even "false" skips the wait.
        self.release.object(id)["metadata"]["annotations"].get(DISABLE_WAIT).map(|_| Policy::Skip)
    }

    fn remedy(&self, want: &Want, _: &Schedule) -> Remedy {
        match *want {
            Want::Relax(id, policy) => Remedy::advice(format!("Annotate it with `{DISABLE_WAIT}: \"\"`.")).with_fix(
                format!("add `{DISABLE_WAIT}`"),
                safety_of_skipping(policy),
                vec![Edit::annotate(self.release.object(id), DISABLE_WAIT, "")],
            ),
            Want::Truth(id) | Want::OwnTests(id) => Remedy {
                snippet: self.wait_rule(id).filter(|_| !self.is_customised(id)),
                ..Remedy::advice("Say how to read its status in the `waitRules` of a kapp `Config`.")
            },
            Want::InTime { provider, needer, .. } => Remedy::advice(format!(
                "Change the `{CHANGE_RULE}` annotations so that {} does not come after {}.",
                self.release.object(provider),
                self.release.object(needer)
            )),
            Want::AwaitJobs => Remedy::default(),
            Want::Sequence(ref steps) => self.sequence(steps),
        }
    }
}

/// An edge from each place to those that follow it.
fn order(places: &[(Place, Vec<Id>)]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let mut members: HashMap<&str, Vec<NodeIndex>> = HashMap::new();
    let nodes: Vec<NodeIndex> = places.iter().map(|_| graph.add_node(())).collect();
    for ((place, _), &node) in places.iter().zip(&nodes) {
        place.groups.iter().for_each(|group| members.entry(group).or_default().push(node));
    }
    // The default rules give way to the user's, so they surely hold only for what has no rule of its own.
    let first = places.first().filter(|(place, _)| *place == Place::default()).and(nodes.first());
    for ((place, _), &node) in places.iter().zip(&nodes) {
        let others = |groups: &BTreeSet<&str>| -> Vec<NodeIndex> {
            groups
                .iter()
                .filter_map(|group| members.get(group))
                .flatten()
                .copied()
                .filter(|&other| other != node)
                .collect()
        };
        graph.extend_with_edges(others(&place.after).into_iter().map(|before| (before, node)));
        graph.extend_with_edges(others(&place.before).into_iter().map(|after| (node, after)));
        graph.extend_with_edges(first.filter(|_| place.is_late).map(|&first| (first, node)));
    }
    graph
}
