//! The variables of a Flux Kustomization.

use foldhash::{HashMap, HashSet};

use super::{PostBuild, Resolver, data_of, keys_of};
use crate::gitops::owner::ObjectName;
use crate::manifest::{Fields, Object};
use crate::render::Recipe;

impl Resolver<'_> {
    /// `None` where Flux substitutes nothing. `recipe` is the Kustomization's own, which may hold its variables.
    pub(super) fn post_build(&mut self, recipe: &Recipe) -> Option<PostBuild> {
        let settings = &self.owner.spec()["postBuild"];
        let (mut variables, mut hidden) = (HashMap::default(), Vec::new());
        let mut names: HashSet<String> = settings["substitute"].entries().map(|(name, _)| name.clone()).collect();
        let mut invalid = settings["substitute"].entries().map(|(name, _)| name.clone()).find(|name| !is_valid(name));
        let (mut has_all_names, mut is_certain) = (true, settings["substituteStrategy"] == "Always");
        for reference in settings["substituteFrom"].items() {
            let (key, is_required) = (self.owner.key.refer(reference), !reference["optional"].is_true());
            let built = self.context.renderer.render(recipe);
            let own = built.objects.iter().find(|own| own.name() == key.name && ObjectName::of(own, None).may_be(&key));
            if own.is_none() && is_required {
                self.resolution.requires.push(key.clone());
            }
            let Some(holder) = own.cloned().or_else(|| self.look_up(&key)).inspect(Object::note_as_render_input) else {
                (has_all_names, is_certain) = (false, is_certain || is_required);
                hidden.push(key.to_string());
                continue;
            };
            // What Flux reads is the cluster's copy of an object that the Kustomization itself applies.
            let has_all_keys = own.is_none() && self.has_all_keys(&key, &holder);
            let bad_key = keys_of(&holder).find(|name| !is_valid(name));
            has_all_names &= has_all_keys && bad_key.is_none();
            names.extend(keys_of(&holder).cloned());
            if let Some(data) = data_of(&holder) {
                invalid = invalid.or(bad_key.filter(|_| has_all_keys).cloned());
                variables.extend(data);
            } else {
                keys_of(&holder).for_each(|name| _ = variables.remove(name));
                hidden.push(key.to_string());
            }
        }
        if !hidden.is_empty() {
            variables.extend(self.context.options.variables.clone());
        }
        variables.extend(settings["substitute"].entries().map(|(name, value)| (name.clone(), value.printed())));
        let is_certain = is_certain || !names.is_empty();
        let refusal =
            invalid.map(|name| format!("the name `{name}` is not a letter or `_` followed by letters, digits and `_`"));
        let names = (has_all_names && !self.may_lack_values).then_some(names);
        (is_certain || !hidden.is_empty()).then_some(PostBuild { variables, hidden, names, is_certain, refusal })
    }
}

/// A name that still holds a variable of the Kustomization above may turn out valid.
fn is_valid(name: &str) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_word && name.starts_with(|first: char| !first.is_ascii_digit()) || name.contains("${")
}
