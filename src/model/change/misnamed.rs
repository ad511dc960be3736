//! Finds a pod's references to objects that the release creates under another name or namespace, or no longer creates.

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion, is_unresolved};
use crate::base::order::Order;
use crate::base::spelling::closest;
use crate::manifest::{Object, field};
use crate::model::finding::Label;
use crate::model::release::pods::Pods;
use crate::model::release::references::{PodReference, has_key};
use crate::model::release::{Id, is_built_in};

const KINDS: [&str; 4] = ["ServiceAccount", "Secret", "ConfigMap", "PersistentVolumeClaim"];

/// The most names to compare. Among more, a similar name is weak evidence.
const MAX_CANDIDATES: usize = 32;

type KindInNamespace<'a> = (&'static str, Option<&'a str>);

#[derive(Default)]
pub(super) struct UnusedNames<'a> {
    /// The names that nothing in the release refers to, by kind and namespace, each with the object that creates it.
    names: HashMap<KindInNamespace<'a>, Vec<(String, &'a Object)>>,
    /// The namespaces in which the release runs pods.
    namespaces_with_pods: HashSet<Option<&'a str>>,
}

impl<'a> ObstacleFinder<'_, 'a> {
    pub(super) fn misnamed(&self, id: Id, pods: Pods<'a>) -> Vec<Obstacle> {
        let (release, namespace) = (self.release, self.release.namespace(id));
        if release.unit.is_partial {
            return Vec::new();
        }
        let mut seen = HashSet::default();
        let is_absent = |reference: &&PodReference<'a>| {
            let PodReference { kind, name, .. } = **reference;
            !is_unresolved(name)
                && !release.unit.is_named_by_tests(name)
                && release.look_up("", kind, name, namespace).is_none()
                && !self.providers.write(kind, name, namespace)
                && seen.insert((kind, name))
        };
        let references = pods.references();
        references
            .iter()
            .filter(is_absent)
            .filter_map(|it| self.dropped(id, it).or_else(|| self.misplaced(it)).or_else(|| self.renamed(id, it)))
            .collect()
    }

    fn dropped(&self, id: Id, reference: &PodReference) -> Option<Obstacle> {
        let old = self.release.previous_named("", reference.kind, reference.name, self.release.namespace(id)).pop()?;
        if self.release.unit.is_compared_in_tree {
            return None;
        }
        let cause = format!("it {} {old}, which the previous revision has and this one drops", reference.verb);
        let obstacle = Obstacle::new(ObstacleKind::Start, reference.field.clone(), "no longer in the release", cause)
            .on(Occasion::Upgrade)
            .only_if("that is pruned and nothing else makes it");
        Some(obstacle.help(format!("Keep {old}, or name what takes its place.")))
    }

    fn misplaced(&self, reference: &PodReference) -> Option<Obstacle> {
        let PodReference { kind, name, verb, .. } = *reference;
        let &stray = self.release.find("", kind, name, None).first()?;
        let (object, elsewhere) = (self.release.object(stray), self.release.namespace(stray)?);
        let is_idle = !self.unused.get_or_init(|| self.find_unused()).namespaces_with_pods.contains(&Some(elsewhere));
        let cause = format!("it {verb} {object}, which the release makes in another namespace, `{elsewhere}`");
        let obstacle = Obstacle::new(ObstacleKind::Start, reference.field.clone(), "not in this namespace", cause)
            .only_if(format!("its own namespace has no {object}"))
            .related(Label::new(object, field!["metadata", "namespace"], "made here"));
        (is_idle && !super::start::is_marked_for_controller(object))
            .then(|| obstacle.help("Put both in one namespace."))
    }

    fn renamed(&self, id: Id, reference: &PodReference<'a>) -> Option<Obstacle> {
        let PodReference { kind, name, verb, .. } = *reference;
        let namespace = self.release.namespace(id);
        if self.release.of_kind("", kind).next().is_none() && self.providers.products.of_kind(kind).next().is_none() {
            return None;
        }
        let unused = self.unused.get_or_init(|| self.find_unused());
        let candidates = [namespace, None].into_iter().find_map(|namespace| unused.names.get(&(kind, namespace)));
        let candidates = candidates.map_or(&[][..], Vec::as_slice);
        // If exactly one ServiceAccount is unused, assume that it is the intended one, whatever its name.
        let only_account = candidates.first().filter(|_| kind == "ServiceAccount" && candidates.len() == 1);
        let spare = candidates.iter().take(MAX_CANDIDATES).find(|(other, _)| is_alike(name, other)).or(only_account);
        let (meant, maker, sign) = match spare {
            Some((meant, maker)) => (meant.as_str(), *maker, "which no pod uses"),
            None => self
                .holder_of_keys(reference, namespace)
                .map(|it| (it.name(), it, "which has the keys that it wants"))?,
        };
        let cause = format!("it {verb} {kind}/{name}, while the release makes {kind}/{meant}, {sign}");
        let obstacle =
            Obstacle::new(ObstacleKind::Start, reference.field.clone(), format!("did you mean `{meant}`?"), cause)
                .only_if(format!("the cluster has no {kind}/{name}"))
                .related(Label::new(maker, field!["metadata", "name"], format!("makes {kind}/{meant}")));
        Some(obstacle.help("Have the pod name what the release makes."))
    }

    /// A similarly named object with the same last word and the wanted keys, such as a subchart's own Secret.
    fn holder_of_keys(&self, reference: &PodReference, namespace: Option<&str>) -> Option<&'a Object> {
        let last_word = |name: &str| name.rsplit('-').next().map(str::to_owned);
        let fits = |other: &&Object| {
            is_alike(reference.name, other.name())
                && last_word(reference.name) == last_word(other.name())
                && reference.keys.iter().all(|key| has_key(other, key))
        };
        reference.keys.first()?;
        let others = self.release.in_namespace("", reference.kind, namespace);
        others.into_iter().take(MAX_CANDIDATES).map(|id| self.release.object(id)).find(fits)
    }

    fn find_unused(&self) -> UnusedNames<'a> {
        let (release, mut unused) = (self.release, UnusedNames::default());
        let (mut accounts, mut mentioned) = (HashSet::from_iter(["default"]), HashSet::default());
        // How many custom resources mention each name. A resource that creates a Secret counts as one mention of it.
        let mut in_specs: HashMap<&str, usize> = HashMap::default();
        for (id, object) in release.each() {
            match Pods::of(object) {
                Some(pods) => {
                    unused.namespaces_with_pods.insert(release.namespace(id));
                    accounts.insert(pods.service_account());
                    ["volumes", "imagePullSecrets"].iter().for_each(|key| words(&pods.spec()[key], &mut mentioned));
                    for (_, _, container) in pods.containers() {
                        ["env", "envFrom", "command", "args"]
                            .iter()
                            .for_each(|key| words(&container[key], &mut mentioned));
                    }
                }
                None if object.is("", "ServiceAccount") => words(&object["imagePullSecrets"], &mut mentioned),
                None if object.kind() == "Ingress" => words(&object["spec"]["tls"], &mut mentioned),
                None if !is_built_in(object.group()) => {
                    if object.kind() == "HelmRelease" {
                        unused.namespaces_with_pods.insert(release.namespace(id));
                    }
                    let mut own = HashSet::default();
                    words(&object["spec"], &mut own);
                    own.into_iter().for_each(|word| *in_specs.entry(word).or_default() += 1);
                }
                None => {}
            }
        }
        for kind in KINDS {
            let users = if kind == "ServiceAccount" { &accounts } else { &mentioned };
            let written = release.of_kind("", kind).map(|(id, object)| (object.name(), id, 0));
            let made = self.providers.products.of_kind(kind).filter(|&(_, id)| release.object(id).kind() != "Ingress");
            for (name, id, own_mentions) in written.chain(made.map(|(name, id)| (name, id, 1))) {
                if !users.contains(name) && in_specs.get(name).is_none_or(|&count| count <= own_mentions) {
                    unused
                        .names
                        .entry((kind, release.namespace(id)))
                        .or_default()
                        .push((name.to_owned(), release.object(id)));
                }
            }
        }
        unused.names.values_mut().for_each(|names| names.order_by(|one, other| one.0.cmp(&other.0)));
        unused
    }
}

/// Collects each string in `value` that could be a name, including the `name` of `--flag=name` and `namespace/name`.
fn words<'v>(value: &'v Value, found: &mut HashSet<&'v str>) {
    match value {
        Value::String(text) => {
            found.insert(&text[memchr::memrchr2(b'=', b'/', text.as_bytes()).map_or(0, |at| at + 1)..]);
        }
        Value::Array(items) => items.iter().for_each(|item| words(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| words(field, found)),
        _ => {}
    }
}

/// Whether one name is a typo of the other, or is the other plus extra words such as a release prefix.
fn is_alike(one: &str, other: &str) -> bool {
    let holds = |long: &str, short: &str| {
        let mut long = long.split(['-', '.']);
        short.split(['-', '.']).all(|word| long.any(|it| it == word))
    };
    holds(one, other) || holds(other, one) || closest(one, [other]).is_some()
}
