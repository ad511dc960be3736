//! The order of kapp's changes: by the rules in annotations, the bindings of each `Config`, and its own defaults.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::IndexMap;
use petgraph::algo::toposort;
use serde_json::Value;

use super::graph::{ChangeOrdering, ChangeRule, Strength};
use super::{CHANGE_GROUP, CHANGE_RULE};
use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Release, is_built_in};
use crate::waiter::readiness::kapp_matches;

const DEFAULT_GROUPS: &str = "change-groups.kapp.k14s.io/";
const NO_DEFAULTS: &str = "kapp.k14s.io/disable-default-change-group-and-rules";

/// One shared group for the CRDs and namespaces that no user rule affects, since they wait for nothing.
const DEFINITIONS: &str = "definitions";

/// The default groups that kapp applies before every other namespaced object.
const APPLIED_FIRST: [&str; 3] = ["pod-related", "rbac", "storage"];

/// A group with more batches than this gets an empty barrier batch, so that its successors need only one edge.
const MAX_LISTED: usize = 16;

/// Objects that are applied concurrently, and the indexes of the earlier batches that they wait for.
pub struct ChangeBatch {
    pub name: String,
    pub members: Vec<Id>,
    pub after: Vec<usize>,
}

/// The batches in an order that kapp may use, or else the objects of a cycle, each ordered before the next.
pub fn batches(release: &Release, configs: &[Object], changed: &[Id]) -> Result<Vec<ChangeBatch>, Vec<Id>> {
    let (places, mut members): (Vec<ChangeOrdering>, Vec<Vec<Id>>) =
        places(release, configs, changed).into_iter().unzip();
    let graph = super::graph::order(&places)
        .map_err(|ring| ring.into_iter().map(|place| members[place][0]).collect::<Vec<Id>>())?;
    let mut batches = Vec::new();
    // For each node, the batches that its successors must wait for.
    let mut ends: Vec<Vec<usize>> = vec![Vec::new(); graph.node_count()];
    for node in toposort(&graph, None).unwrap_or_default() {
        let before = graph.neighbors_directed(node, petgraph::Incoming);
        let after: BTreeSet<usize> = before.flat_map(|before| ends[before.index()].iter().copied()).collect();
        let (after, place): (Vec<usize>, _) = (after.into_iter().collect(), places.get(node.index()));
        if place.is_none() && after.len() <= MAX_LISTED {
            ends[node.index()] = after;
            continue;
        }
        ends[node.index()] = vec![batches.len()];
        let members = members.get_mut(node.index()).map(std::mem::take).unwrap_or_default();
        batches.push(ChangeBatch { name: place.map(ChangeOrdering::name).unwrap_or_default(), members, after });
    }
    Ok(batches)
}

/// Groups objects by their change groups and rules, keeping only those groups and rules that order something.
fn places(release: &Release, configs: &[Object], changed: &[Id]) -> IndexMap<ChangeOrdering, Vec<Id>> {
    // Most objects have the same ordering as many others, so compute it once for each distinct key.
    let mut alike: IndexMap<_, Vec<Id>, RandomState> = IndexMap::default();
    for &id in changed {
        let object = release.object(id);
        let defaults = (object.group(), object.kind(), namespace(release, id), object.has_annotation(NO_DEFAULTS));
        let alone = is_definition(object).then_some(id);
        alike.entry((ChangeOrdering::stated(release, configs, id), defaults, alone)).or_default().push(id);
    }
    let (mut places, alike): (Vec<ChangeOrdering>, Vec<Vec<Id>>) =
        alike.into_iter().map(|(key, ids)| (key.0, ids)).unzip();
    let changed = || alike.iter().map(|ids| ids[0]);
    let names_defaults = places.iter().flat_map(|place| &place.rules).any(|it| it.group.starts_with(DEFAULT_GROUPS));
    let mut moved = HashSet::default();
    for (place, id) in places.iter_mut().zip(changed()) {
        let object = release.object(id);
        if is_definition(object) && (names_defaults || *place != ChangeOrdering::default()) {
            let [all, own] = definition_groups(object);
            place.groups.extend([default_group(&all), default_group(&own)]);
            moved.insert(own);
        } else if is_definition(object) {
            place.groups.insert(default_group(DEFINITIONS));
        }
    }
    places.iter_mut().zip(changed()).for_each(|(place, id)| place.add_defaults(release, id, &moved));

    let filled: HashSet<String> = places.iter().flat_map(|place| place.groups.iter().cloned()).collect();
    places.iter_mut().for_each(|place| place.rules.retain(|rule| filled.contains(&rule.group)));
    let named: HashSet<String> = places.iter().flat_map(|place| &place.rules).map(|it| it.group.clone()).collect();
    let mut members: IndexMap<ChangeOrdering, Vec<Id>> = IndexMap::new();
    for (mut place, ids) in places.into_iter().zip(alike) {
        place.groups.retain(|group| named.contains(group));
        members.entry(place).or_default().extend(ids);
    }
    members.values_mut().for_each(|ids| ids.sort_unstable());
    members
}

impl ChangeOrdering {
    /// The groups and rules from the object's annotations and the user's `Config` bindings.
    fn stated(release: &Release, configs: &[Object], id: Id) -> Self {
        let (object, namespace) = (release.object(id), namespace(release, id));
        let fill = |text: &Value| fill(text.text(), object, namespace.unwrap_or_default());
        let mut place = Self::default();
        for (key, value) in object["metadata"]["annotations"].entries() {
            let is = |name: &str| key.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
            if is(CHANGE_GROUP) {
                place.groups.insert(fill(value));
            } else if is(CHANGE_RULE) {
                place.rules.extend(ChangeRule::parse(&fill(value), Strength::Required));
            }
        }

        let mut applied = Cow::Borrowed(object.value());
        if !configs.is_empty() && object.namespace() != namespace && object["metadata"].is_object() {
            applied.to_mut()["metadata"]["namespace"] = namespace.into();
        }
        let bindings = |key: &'static str| {
            let all = configs.iter().flat_map(move |config| config[key].items()).enumerate();
            all.filter(|(_, binding)| kapp_matches(&binding["resourceMatchers"], &applied))
        };
        place.groups.extend(bindings("changeGroupBindings").map(|(_, binding)| fill(&binding["name"])));
        for (at, binding) in bindings("changeRuleBindings") {
            let is_optional = binding["ignoreIfCyclical"].is_true();
            let strength = if is_optional { Strength::OptionalBinding(at) } else { Strength::Required };
            place
                .rules
                .extend(binding["rules"].items().iter().filter_map(|rule| ChangeRule::parse(&fill(rule), strength)));
        }
        place
    }

    /// Adds kapp's default rules. `moved` holds the group of each CRD and namespace that is not in [`DEFINITIONS`].
    fn add_defaults(&mut self, release: &Release, id: Id, moved: &HashSet<String>) {
        let (object, namespace) = (release.object(id), namespace(release, id));
        let groups = default_groups(object);
        self.groups.extend(groups.iter().map(|group| default_group(group)));
        let mut add = |group: &str, is_after, strength| {
            self.rules.insert(ChangeRule { group: default_group(group), is_after, strength });
        };
        if namespace.is_some() && !groups.iter().any(|group| APPLIED_FIRST.contains(group)) {
            APPLIED_FIRST.into_iter().for_each(|group| add(group, true, Strength::OptionalDefault(2)));
        }
        if object.has_annotation(NO_DEFAULTS) {
            return;
        }
        let crd = (!is_built_in(object.group())).then(|| format!("crds-{}-{}", object.group(), object.kind()));
        for group in crd.into_iter().chain(namespace.map(|name| format!("namespaces-{name}"))) {
            add(if moved.contains(&group) { &group } else { DEFINITIONS }, true, Strength::Required);
        }
        if groups.contains(&"rbac") || groups.contains(&"serviceaccount") {
            add("kapp-controller-app", false, Strength::OptionalDefault(1));
            add("kapp-controller-packageinstall", false, Strength::OptionalDefault(1));
        }
        if groups.contains(&"rbac-role-bindings") {
            add("rbac-roles", true, Strength::OptionalDefault(0));
        }
    }

    fn name(&self) -> String {
        let list = |groups: Vec<&String>| {
            let own: Vec<&str> =
                groups.into_iter().map(String::as_str).filter(|it| !it.starts_with(DEFAULT_GROUPS)).collect();
            (!own.is_empty()).then(|| own.join(", "))
        };
        let followed = self.rules.iter().filter(|rule| rule.is_after).map(|rule| &rule.group);
        match (list(self.groups.iter().collect()), list(followed.collect())) {
            (Some(groups), _) => format!("change group {groups}"),
            (None, Some(followed)) => format!("the changes after {followed}"),
            (None, None) if self.groups.is_empty() => "the unordered changes".to_owned(),
            (None, None) => "the changes that kapp makes first".to_owned(),
        }
    }
}

impl ChangeRule {
    /// Parses an `upsert … upserting` rule. Rules on deletion do not affect apply order, and give `None`.
    fn parse(text: &str, strength: Strength) -> Option<Self> {
        let (order, group) = text.strip_prefix("upsert ")?.split_once(" upserting ")?;
        ["after", "before"].contains(&order).then(|| Self {
            group: group.to_owned(),
            is_after: order == "after",
            strength,
        })
    }
}

fn default_group(name: &str) -> String {
    format!("{DEFAULT_GROUPS}{name}")
}

/// kapp gives each namespaced object a namespace before it orders them.
fn namespace<'r>(release: &Release<'r>, id: Id) -> Option<&'r str> {
    (!release.is_cluster_scoped(id)).then(|| release.namespace(id).unwrap_or("default"))
}

fn is_definition(object: &Object) -> bool {
    object.is("apiextensions.k8s.io", "CustomResourceDefinition") || object.is("", "Namespace")
}

/// kapp's default group for all CRDs or all namespaces, and its group for this object alone.
fn definition_groups(object: &Object) -> [String; 2] {
    let (all, own) = match object.kind() {
        "Namespace" => ("namespaces", "namespaces-{name}"),
        _ => ("crds", "crds-{crd-group}-{crd-kind}"),
    };
    [all.to_owned(), fill(own, object, "")]
}

/// kapp matches these kinds by API version, and lists no served version of StorageClass or PodDisruptionBudget.
fn default_groups(object: &Object) -> &'static [&'static str] {
    match (object.group(), object.kind()) {
        ("", "PersistentVolume" | "PersistentVolumeClaim") => &["storage"],
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => &["rbac", "rbac-roles"],
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => &["rbac", "rbac-role-bindings"],
        ("", "ServiceAccount") => &["pod-related", "serviceaccount"],
        ("", "ConfigMap" | "Secret" | "LimitRange" | "ResourceQuota")
        | ("networking.k8s.io", "NetworkPolicy")
        | ("scheduling.k8s.io", "PriorityClass") => &["pod-related"],
        ("kappctrl.k14s.io", "App") => &["kapp-controller-app"],
        ("packaging.carvel.dev", "PackageInstall") => &["kapp-controller-packageinstall"],
        _ => &[],
    }
}

/// A group's name or a rule, with its placeholders filled in from the object.
fn fill(text: &str, object: &Object, namespace: &str) -> String {
    let values = [
        ("{api-group}", object.group()),
        ("{kind}", object.kind()),
        ("{name}", object.name()),
        ("{namespace}", namespace),
        ("{crd-group}", object["spec"]["group"].text()),
        ("{crd-kind}", object["spec"]["names"]["kind"].text()),
    ];
    values.into_iter().fold(text.to_owned(), |text, (placeholder, value)| text.replace(placeholder, value))
}
