//! Works out which nodes of a document must change for it to have a new value.
//!
//! The walk follows the text, so an anchor is met before its aliases. Once an anchored node has changed, each alias
//! of it that should not change is written out with the old value: an edit never leaks through an anchor.

use foldhash::HashMap;
use serde_json::{Map, Value};

use super::Replacement;
use super::emit::Emitter;
use super::patch::{Addition, Patcher, Slot};
use crate::manifest::document::Document;
use crate::manifest::tree::{ROOT, YamlId, YamlKind, YamlTree};

/// The replacements that change the value of `document`, parsed as `tree`, from `old` to `new`.
pub fn rewrite(document: &Document, tree: &YamlTree, old: &Value, new: &Value) -> Vec<Replacement> {
    let mut walk = Reconciler { tree, patcher: Patcher::new(document, tree), changed: HashMap::default() };
    walk.reconcile(Slot::ROOT, old, new, Emitter::imitating(document.text(), tree, document.syntax));
    walk.patcher.finish()
}

struct Reconciler<'a> {
    tree: &'a YamlTree,
    patcher: Patcher<'a>,
    /// The new value of each changed anchored node, or `None` if the anchor itself was removed.
    changed: HashMap<YamlId, Option<&'a Value>>,
}

impl<'a> Reconciler<'a> {
    fn reconcile(&mut self, slot: Slot, old: &'a Value, new: &'a Value, emitter: Emitter) {
        if old == new {
            return self.preserve(slot, emitter);
        }
        let can_grow = self.patcher.can_grow(slot);
        match (self.tree[slot.node].kind, old, new) {
            (YamlKind::Alias(target), ..) => return self.redirect(slot, target, old, new, emitter),
            (YamlKind::Mapping, Value::Object(old), Value::Object(new)) if can_grow && keeps_keys(old, new) => {
                self.reconcile_mapping(slot.node, old, new, emitter);
            }
            (YamlKind::Sequence, Value::Array(old), Value::Array(new)) if can_grow && old.len() <= new.len() => {
                for (item, (old, new)) in Slot::children(self.tree, slot.node).zip(old.iter().zip(new)) {
                    self.reconcile(item, old, new, emitter);
                }
                let additions: Vec<_> = new[old.len()..].iter().map(Addition::Item).collect();
                self.patcher.append(slot.node, &additions, emitter);
            }
            _ => return self.replace(slot, new, emitter),
        }
        if self.tree[slot.node].anchored && slot.node != ROOT {
            self.changed.insert(slot.node, Some(new));
        }
    }

    fn reconcile_mapping(
        &mut self,
        mapping: YamlId,
        old: &'a Map<String, Value>,
        new: &'a Map<String, Value>,
        emitter: Emitter,
    ) {
        let tree = self.tree;
        let mut winners = HashMap::default();
        tree.each_field(mapping, &mut |key, value| {
            winners.insert(tree.key(key), value);
        });
        // Keys left in `winners` after the loop come from a `<<` merge, and can only be overridden by appending a key.
        let mut children = Slot::children(tree, mapping);
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let name = tree.key(key.node);
            self.preserve(key, emitter);
            match (old.get(&*name), new.get(&*name)) {
                (Some(old), Some(new)) if winners.get(&name) == Some(&value.node) => {
                    winners.remove(&name);
                    self.reconcile(value, old, new, emitter.under(&name));
                }
                _ => self.preserve(value, emitter.under(&name)),
            }
        }
        let is_missing = |key: &str, value| old.get(key).is_none_or(|old| winners.contains_key(key) && old != value);
        let additions = new.iter().filter(|(key, value)| is_missing(key, *value));
        let additions: Vec<_> = additions.map(|(key, value)| Addition::Entry(key, value)).collect();
        self.patcher.append(mapping, &additions, emitter);
    }

    /// Changes an alias's value. It keeps referring to its anchor if possible, directly or through `<<`.
    fn redirect(&mut self, slot: Slot, target: YamlId, old: &'a Value, new: &'a Value, emitter: Emitter) {
        match (self.changed.get(&target), old, new) {
            (Some(Some(now)), ..) if *now == new => {}
            (None, Value::Object(old), Value::Object(fields)) if keeps_keys(old, fields) => {
                let differing = fields.iter().filter(|(key, value)| old.get(*key) != Some(value));
                let additions: Vec<_> = differing.map(|(key, value)| Addition::Entry(key, value)).collect();
                if additions.len() < fields.len() {
                    self.patcher.extend_alias(slot, &additions, emitter);
                } else {
                    self.replace(slot, new, emitter);
                }
            }
            _ => self.replace(slot, new, emitter),
        }
    }

    fn replace(&mut self, slot: Slot, new: &Value, emitter: Emitter) {
        let inside = slot.node..self.tree[slot.node].after as usize;
        self.changed.extend(inside.filter(|&id| self.tree[id].anchored).map(|id| (id, None)));
        self.patcher.replace(slot, new, emitter);
    }

    /// Keeps a node's value unchanged, by expanding any aliases in it whose anchors have changed.
    fn preserve(&mut self, slot: Slot, emitter: Emitter) {
        match self.tree[slot.node].kind {
            _ if self.changed.is_empty() => {}
            YamlKind::Alias(target) if self.changed.contains_key(&target) => {
                self.patcher.replace(slot, &self.tree.value(target), emitter);
            }
            _ => Slot::children(self.tree, slot.node).for_each(|child| self.preserve(child, emitter)),
        }
    }
}

fn keeps_keys(old: &Map<String, Value>, new: &Map<String, Value>) -> bool {
    old.keys().all(|key| new.contains_key(key))
}
