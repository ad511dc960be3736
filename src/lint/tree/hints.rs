//! A cluster's objects and unchecked deploys by the names that they mention, so that a missing object is not compared
//! with all of them. Each look-up gives candidates, which [`super::unseen_providers`] then tests.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde_json::Value;

use super::TreeView;
use super::references::SOURCE_KINDS;
use super::unseen_providers::{deploys_chart, is_marked_for_copying, may_create_any, words};
use crate::base::namesakes::Namesakes;
use crate::gitops::{NodeId, ObjectName};
use crate::manifest::{Fields, Object};
use crate::model::release::is_built_in;
use crate::model::release::pods::Pods;

/// An object, and the node that applies it.
type AppliedBy<'a> = (Option<NodeId>, &'a Object);

#[derive(Default)]
pub struct ProviderHints<'a> {
    objects_by_mention: HashMap<&'a str, Vec<AppliedBy<'a>>>,
    /// The objects after which a controller may name what it creates.
    objects_by_name: HashMap<&'a str, Namesakes<AppliedBy<'a>>>,
    name_lengths: BTreeSet<usize>,
    /// The unchecked deploys, by the names in their values.
    deploys_by_mention: HashMap<&'a str, Vec<Option<NodeId>>>,
    /// The unchecked deploys, by whether they are charts and by their namespace.
    deploys_by_place: HashMap<(bool, Option<&'a str>), Vec<Option<NodeId>>>,
}

impl<'a> ProviderHints<'a> {
    pub fn of(view: &TreeView<'a>, cluster: usize) -> Self {
        let (tree, mut hints) = (view.tree, Self::default());
        for (by, object) in tree.objects_in(cluster).filter(|(_, object)| may_create_any(object)) {
            for name in mentioned_by(object) {
                hints.objects_by_mention.entry(name).or_default().push((by, object));
            }
            let is_custom = !is_built_in(object.group());
            if is_custom || object["spec"]["volumeClaimTemplates"].is_array() {
                let namespace = object.namespace().or(tree.namespace_of(by)).filter(|_| is_custom);
                hints
                    .objects_by_name
                    .entry(object.name())
                    .or_default()
                    .push(namespace.unwrap_or_default(), (by, object));
                hints.name_lengths.insert(object.name().len());
            }
        }
        for by in view.unseen(cluster) {
            let place = (by.is_some_and(|id| deploys_chart(&tree[id])), tree.namespace_of(by));
            hints.deploys_by_place.entry(place).or_default().push(by);
            let mut names = BTreeSet::new();
            by.into_iter().flat_map(|id| tree[id].charts()).for_each(|chart| add_mentions(&chart.values, &mut names));
            names.into_iter().for_each(|name| hints.deploys_by_mention.entry(name).or_default().push(by));
        }
        hints
    }

    /// The objects that mention the target's name, or whose own name is a part of it.
    pub fn objects<'s>(&'s self, target: &'s ObjectName) -> impl Iterator<Item = (Option<NodeId>, &'s Object)> {
        let name = target.name.as_str();
        let parts_of_length =
            move |&length: &usize| (0..=name.len() - length).filter_map(move |start| name.get(start..start + length));
        let parts = self.name_lengths.range(..=name.len()).flat_map(parts_of_length);
        let namesakes = parts.filter_map(|part| self.objects_by_name.get(part));
        let mentioning = self.objects_by_mention.get(name).into_iter().flatten();
        mentioning.chain(namesakes.flat_map(|namesakes| namesakes.candidates(&target.namespace))).copied()
    }

    /// The unchecked deploys that may hold a target which has a namespace.
    pub fn deploys<'s>(&'s self, target: &'s ObjectName) -> impl Iterator<Item = Option<NodeId>> {
        let namespace = Some(target.namespace.as_str());
        let of_charts = (!SOURCE_KINDS.contains(&target.kind.as_str())).then_some((true, namespace));
        let places =
            [(false, namespace), (false, Some(target.name.as_str())), (false, None)].into_iter().chain(of_charts);
        let placed = places.filter_map(|place| self.deploys_by_place.get(&place));
        self.deploys_by_mention.get(target.name.as_str()).into_iter().chain(placed).flatten().copied()
    }
}

/// The names by which the object may point to something that it has created.
fn mentioned_by(object: &Object) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    let is_copied = is_marked_for_copying(object.value());
    if is_copied {
        names.insert(object.name());
    }
    if is_copied || !is_built_in(object.group()) {
        add_mentions(&object["spec"], &mut names);
    }
    for (_, _, container) in Pods::of(object).into_iter().flat_map(Pods::containers) {
        names.extend(container["command"].texts().chain(container["args"].texts()).flat_map(words));
        names.extend(container["env"].items().iter().filter_map(|variable| variable["value"].as_str()));
    }
    let files = object["data"].entries().map(|(_, text)| text.text());
    names.extend(files.filter(|text| text.contains("kubectl")).flat_map(words));
    names.extend(object["metadata"]["annotations"].entries().filter_map(|(_, value)| value.as_str()));
    names
}

/// Adds each name that [`super::unseen_providers::mentions`] finds in `value`.
fn add_mentions<'a>(value: &'a Value, names: &mut BTreeSet<&'a str>) {
    names.extend(words(value.text()));
    value.items().iter().for_each(|item| add_mentions(item, names));
    for (key, inner) in value.entries() {
        names.insert(key);
        add_mentions(inner, names);
    }
}
