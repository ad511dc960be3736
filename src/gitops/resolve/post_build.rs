//! The variables of a Flux Kustomization.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::{Resolver, data_of, keys_of};
use crate::base::spelling::{SpellingIndex, closest};
use crate::gitops::owner::ObjectName;
use crate::manifest::{Fields, Object};
use crate::render::Recipe;

#[derive(PartialEq)]
pub struct PostBuild {
    /// The variables of `substitute`, which outrank all others.
    inline: VariableSet,
    /// The values of `gitops.variables`, where something is hidden.
    stand_ins: HashMap<String, String>,
    sourced: Arc<SourcedVariables>,
    /// The ConfigMaps and Secrets whose values cannot be read.
    pub hidden: Vec<String>,
    /// The name of every variable is known. SOPS hides only their values.
    pub has_all_names: bool,
    /// False if only optional objects, which may not exist, give Flux any variable and so a reason to substitute.
    pub is_certain: bool,
    /// Why Flux refuses the variables themselves.
    pub refusal: Option<String>,
}

impl PostBuild {
    pub fn value(&self, name: &str) -> Option<&String> {
        self.inline.value(name).or_else(|| self.stand_ins.get(name)).or_else(|| self.sourced.variables.value(name))
    }

    /// Whether the cluster may hold a value for a variable that has none here.
    pub fn may_hide(&self, name: &str) -> bool {
        let is_named = || self.sets().iter().any(|set| set.values.contains_key(name));
        !self.hidden.is_empty() && (!self.has_all_names || is_named())
    }

    /// The variable whose name `name` is a typo of.
    pub fn closest_name(&self, name: &str) -> Option<&str> {
        closest(name, self.sets().into_iter().filter_map(|set| set.spelling().closest(name)))
    }

    fn sets(&self) -> [&VariableSet; 2] {
        [&self.inline, &self.sourced.variables]
    }
}

#[derive(Default)]
struct VariableSet {
    /// `None` for an encrypted value.
    values: HashMap<String, Option<String>>,
    spelling: OnceLock<SpellingIndex>,
}

impl VariableSet {
    fn value(&self, name: &str) -> Option<&String> {
        self.values.get(name)?.as_ref()
    }

    fn spelling(&self) -> &SpellingIndex {
        self.spelling.get_or_init(|| SpellingIndex::new(self.values.keys().map(String::as_str)))
    }
}

impl PartialEq for VariableSet {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

/// What the objects of a `substituteFrom` hold. All Kustomizations that list the same objects share it.
#[derive(Default)]
pub struct SourcedVariables {
    variables: VariableSet,
    holders: Vec<VariableHolder>,
}

struct VariableHolder {
    /// Keeps the object's address from being reused while that is a key of the cache.
    object: Object,
    is_encrypted: bool,
    invalid_key: Option<String>,
}

impl SourcedVariables {
    fn of<'a>(holders: impl Iterator<Item = &'a Object>) -> Self {
        let mut sourced = Self::default();
        for holder in holders {
            holder.note_as_render_input();
            let (data, invalid_key) = (data_of(holder), keys_of(holder).find(|name| !is_valid(name)).cloned());
            sourced.holders.push(VariableHolder { object: holder.clone(), is_encrypted: data.is_none(), invalid_key });
            let values = &mut sourced.variables.values;
            match data {
                Some(data) => values.extend(data.into_iter().map(|(name, value)| (name, Some(value)))),
                None => values.extend(keys_of(holder).map(|name| (name.clone(), None))),
            }
        }
        sourced
    }
}

impl PartialEq for SourcedVariables {
    fn eq(&self, other: &Self) -> bool {
        self.variables == other.variables
    }
}

/// One entry of `substituteFrom`.
struct VariableReference {
    key: ObjectName,
    is_required: bool,
    /// The Kustomization itself applies the holder.
    is_own: bool,
    holder: Option<Object>,
}

impl Resolver<'_> {
    /// `None` where Flux substitutes nothing. `recipe` is the Kustomization's own, which may hold its variables.
    pub(super) fn post_build(&mut self, recipe: &Recipe) -> Option<PostBuild> {
        let settings = &self.owner.spec()["postBuild"];
        let references = self.variable_references(recipe);
        let found = || references.iter().filter_map(|reference| reference.holder.as_ref());
        let addresses: Vec<usize> = found().map(Object::address).collect();
        let sourced = self.context.variables.get(&addresses, || Arc::new(SourcedVariables::of(found())));

        let (mut holders, mut hidden) = (sourced.holders.iter(), Vec::new());
        let mut invalid = settings["substitute"].entries().map(|(name, _)| name).find(|name| !is_valid(name));
        let (mut has_all_names, mut is_certain) = (!self.may_lack_values, settings["substituteStrategy"] == "Always");
        for VariableReference { key, is_required, is_own, holder } in &references {
            let Some(holder) = holder.as_ref().and_then(|_| holders.next()) else {
                (has_all_names, is_certain) = (false, is_certain || *is_required);
                hidden.push(key.to_string());
                continue;
            };
            // What Flux reads is the cluster's copy of an object that the Kustomization itself applies.
            let has_all_keys = !is_own && self.has_all_keys(key, &holder.object);
            has_all_names &= has_all_keys && holder.invalid_key.is_none();
            if holder.is_encrypted {
                hidden.push(key.to_string());
            } else {
                invalid = invalid.or(holder.invalid_key.as_ref().filter(|_| has_all_keys));
            }
        }
        let stand_ins = self.context.options.variables.iter().filter(|_| !hidden.is_empty());
        let stand_ins = stand_ins.map(|(name, value)| (name.clone(), value.clone())).collect();
        let values = settings["substitute"].entries().map(|(name, value)| (name.clone(), Some(value.printed())));
        let inline = VariableSet { values: values.collect(), ..VariableSet::default() };
        let is_certain = is_certain || !inline.values.is_empty() || !sourced.variables.values.is_empty();
        let refusal =
            invalid.map(|name| format!("the name `{name}` is not a letter or `_` followed by letters, digits and `_`"));
        let substitutes = is_certain || !hidden.is_empty();
        substitutes.then_some(PostBuild { inline, stand_ins, sourced, hidden, has_all_names, is_certain, refusal })
    }

    fn variable_references(&mut self, recipe: &Recipe) -> Vec<VariableReference> {
        let mut references = Vec::new();
        for reference in self.owner.spec()["postBuild"]["substituteFrom"].items() {
            let (key, is_required) = (self.owner.key.refer(reference), !reference["optional"].is_true());
            let built = self.context.renderer.render(recipe);
            let own = built.objects.iter().find(|own| own.name() == key.name && ObjectName::of(own, None).may_be(&key));
            if own.is_none() && is_required {
                self.resolution.requires.push(key.clone());
            }
            let holder = own.cloned().or_else(|| self.look_up(&key));
            references.push(VariableReference { key, is_required, is_own: own.is_some(), holder });
        }
        references
    }
}

/// A name that still holds a variable of the Kustomization above may turn out valid.
fn is_valid(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word && name.starts_with(|first: char| !first.is_ascii_digit()) || name.contains("${")
}
