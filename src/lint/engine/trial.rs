//! Tries each fix on the model, and withholds one that cures nothing or brings a new error or warning.
//!
//! Fixes are tried together, since most are harmless, and a batch that does harm is split until the culprit is alone.
//! The safe ones go first and must stand without the unsafe ones. One fix can open the way for another, so rounds go
//! on until nothing is left to do: a second run on the result then changes nothing.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::Draft;
use crate::manifest::{Change, Edit, FieldPath, Object, ObjectRef, Source};
use crate::model::finding::{Fix, Safety, Severity};
use crate::model::needs::Needs;
use crate::model::release::{Id, Release, Settings, Unit, WaitSetup};

const MOST_ROUNDS: usize = 4;

/// The model may be run on this many objects in all, so that a release full of harmful fixes stays quick.
const BUDGET: usize = 20_000;
const FEWEST_TRIALS: usize = 6;

type Key = (&'static str, Id);
type Proposal = (Key, Fix);

pub fn vet(release: &Release, setup: &WaitSetup, drafts: &mut [Draft]) {
    if setup.guessed {
        for draft in drafts.iter_mut().filter(|draft| !draft.finding.fixes.is_empty()) {
            draft.finding.fixes.clear();
            draft.finding.details.push("No fix is made on a guess: name the deploy tool with `--waiter`.".to_owned());
        }
        return;
    }
    if !drafts.iter().any(|draft| cure_of(draft).is_some()) {
        return;
    }
    let mut trial = Trial {
        settings: release.settings,
        state: State { unit: release.unit.clone(), setup: setup.clone(), standing: Standing::of(drafts) },
        outcomes: HashMap::new(),
        trials_left: FEWEST_TRIALS.max(BUDGET / release.objects().len().max(1)).min(200),
    };
    let mut refused: Vec<Key> = Vec::new();
    for level in [Safety::Safe, Safety::Unsafe] {
        for _ in 0..MOST_ROUNDS {
            let is_due =
                |(key, fix): &Proposal| fix.safety <= level && trial.outcomes.get(key).is_none_or(Result::is_err);
            let due = trial.state.standing.proposals.iter().filter(|proposal| is_due(proposal));
            let batch: Vec<Proposal> = due.map(|(key, fix)| (*key, Fix { safety: level, ..fix.clone() })).collect();
            let keys: Vec<Key> = batch.iter().map(|(key, _)| *key).collect();
            if keys == refused || !trial.attempt(batch) {
                refused = keys;
                break;
            }
            refused.clear();
        }
    }
    for draft in drafts {
        let proposed = cure_of(draft).map(|fix| fix.title.clone());
        draft.finding.fixes.retain(|fix| !fix.cures);
        match (trial.outcomes.remove(&draft.key()), proposed) {
            (Some(Ok(fix)), _) => draft.finding.fixes.push(fix),
            (Some(Err(why)), Some(title)) => {
                draft.finding.details.push(format!("A fix ({title}) is withheld, because {why}."))
            }
            _ => {}
        }
    }
}

fn cure_of(draft: &Draft) -> Option<&Fix> {
    draft.finding.fixes.iter().find(|fix| fix.cures && !fix.edits.is_empty())
}

/// What the rules find in one state of the release.
struct Standing {
    severities: HashMap<Key, Severity>,
    /// The errors and warnings, in the order found.
    faults: Vec<(Key, Severity)>,
    proposals: Vec<Proposal>,
}

impl Standing {
    fn of(drafts: &[Draft]) -> Self {
        let graded = drafts.iter().map(|draft| (draft.key(), draft.finding.severity));
        Self {
            severities: graded.clone().collect(),
            faults: graded.filter(|(_, severity)| *severity > Severity::Note).collect(),
            proposals: drafts.iter().filter_map(|draft| Some((draft.key(), cure_of(draft)?.clone()))).collect(),
        }
    }
}

struct State {
    unit: Unit,
    setup: WaitSetup,
    standing: Standing,
}

struct Trial<'s> {
    settings: &'s Settings,
    /// With the fixes accepted so far.
    state: State,
    outcomes: HashMap<Key, Result<Fix, String>>,
    trials_left: usize,
}

impl Trial<'_> {
    /// Accepts what it can of `batch`, and says whether that was anything. Parts wait their turn, so that the search
    /// for one culprit does not use up the trials that the harmless ones need.
    fn attempt(&mut self, batch: Vec<Proposal>) -> bool {
        let (mut parts, mut has_accepted) = (VecDeque::from([batch]), false);
        while let Some(part) = parts.pop_front() {
            has_accepted |= !part.is_empty() && self.try_part(&part, &mut parts);
        }
        has_accepted
    }

    /// Whether all of `batch` was accepted. If not, what is worth another trial joins `parts`.
    fn try_part(&mut self, batch: &[Proposal], parts: &mut VecDeque<Vec<Proposal>>) -> bool {
        let Some(left) = self.trials_left.checked_sub(1) else {
            for (key, _) in batch {
                self.outcomes
                    .entry(*key)
                    .or_insert_with(|| Err("too many other fixes had to be tried first".to_owned()));
            }
            return false;
        };
        self.trials_left = left;
        let (made, next) = self.edited(batch);
        let before = &self.state.standing.severities;
        let is_harm = |(key, severity): &&(Key, Severity)| before.get(key).is_none_or(|was| was < severity);
        let harms: Vec<Key> = next.standing.faults.iter().filter(is_harm).map(|(key, _)| *key).collect();
        if let Some((rule, id)) = harms.first() {
            if batch.len() == 1 {
                self.withhold(batch, &format!("{} would then be reported for `{rule}`", next.unit.objects[*id]));
                return false;
            }
            parts.extend(self.split(batch, &harms));
            return false;
        }

        let is_cured = |(key, _): &Proposal| !next.standing.severities.contains_key(key);
        let (cures, failures): (Vec<Proposal>, Vec<Proposal>) = made.into_iter().partition(is_cured);
        self.withhold(&failures, "the wait would stick all the same");
        if !failures.is_empty() {
            parts.push_back(cures);
            return false;
        }
        self.state = next;
        self.outcomes.extend(cures.into_iter().map(|(key, fix)| (key, Ok(fix))));
        true
    }

    /// By rule, since the fixes of one are alike. Within a rule, those that touch a harmed object are the likely
    /// culprits, and go last. With none or all, it is halved.
    fn split(&self, batch: &[Proposal], harms: &[Key]) -> Vec<Vec<Proposal>> {
        let by_rule: Vec<_> = batch.chunk_by(|one, other| one.0.0 == other.0.0).map(<[_]>::to_vec).collect();
        if by_rule.len() > 1 {
            return by_rule;
        }
        let objects = &self.state.unit.objects;
        let harmed: HashSet<Origin> = harms.iter().map(|(_, id)| origin(&objects[*id])).collect();
        let spares_them = |((_, id), fix): &Proposal| {
            let mut touched = fix.edits.iter().map(|edit| &edit.object).chain([&objects[*id]]);
            touched.all(|object| !harmed.contains(&origin(object)))
        };
        let (others, suspects): (Vec<Proposal>, Vec<Proposal>) = batch.iter().cloned().partition(spares_them);
        if others.is_empty() || suspects.is_empty() {
            let (first, second) = batch.split_at(batch.len() / 2);
            return vec![first.to_vec(), second.to_vec()];
        }
        vec![others, suspects]
    }

    fn withhold(&mut self, batch: &[Proposal], why: &str) {
        self.outcomes.extend(batch.iter().map(|(key, _)| (*key, Err(why.to_owned()))));
    }

    /// The state after `batch`, and the batch as it was made. Where two fixes would set one field differently, the
    /// first stands in for the second, which it often cures too.
    fn edited(&self, batch: &[Proposal]) -> (Vec<Proposal>, State) {
        let mut objects = self.state.unit.objects.clone();
        let owner = objects.len();
        objects.extend(self.state.setup.owner.clone());
        let positions: HashMap<Origin, usize> =
            objects.iter().enumerate().map(|(position, object)| (origin(object), position)).collect();
        let target = |object: &Object| positions.get(&origin(object)).copied();

        let mut values: HashMap<usize, Value> = HashMap::new();
        let mut written: HashMap<(usize, &FieldPath), Vec<(&Change, &Fix)>> = HashMap::new();
        let mut made = Vec::new();
        for (key, fix) in batch {
            let edits: Vec<(usize, &Edit)> =
                fix.edits.iter().filter_map(|edit| Some((target(&edit.object)?, edit))).collect();
            let rival = edits.iter().find_map(|&(position, edit)| {
                let earlier = written.get(&(position, &edit.field))?;
                earlier.iter().find(|(change, _)| clashes(change, &edit.change)).map(|(_, rival)| *rival)
            });
            made.push((*key, rival.unwrap_or(fix).clone()));
            for (position, edit) in edits.into_iter().filter(|_| rival.is_none()) {
                let earlier = written.entry((position, &edit.field)).or_default();
                let value = values.entry(position).or_insert_with(|| objects[position].full_value().clone());
                let is_there = matches!(&edit.change, Change::Append(item) if edit.field.find(value).and_then(Value::as_array).is_some_and(|items| items.contains(item)));
                if earlier.iter().all(|(change, _)| **change != edit.change) && !is_there {
                    earlier.push((&edit.change, fix));
                    edit.apply_to(value);
                }
            }
        }
        for (position, value) in values {
            objects[position] = objects[position].with_value(value);
        }

        let setup = WaitSetup { owner: objects.split_off(owner).pop(), ..self.state.setup.clone() };
        let unit = Unit { objects, setups: Vec::new(), ..self.state.unit.clone() };
        let release = Release::new(&unit, self.settings);
        let standing = Standing::of(&super::drafts(&release, &Needs::of(&release), &setup));
        drop(release);
        (made, State { unit, setup, standing })
    }
}

/// Two values for one field, or two health expressions for one kind.
fn clashes(one: &Change, other: &Change) -> bool {
    match (one, other) {
        (Change::Append(one), Change::Append(other)) => {
            one != other && one["kind"] == other["kind"] && one["apiVersion"] == other["apiVersion"]
        }
        _ => one != other,
    }
}

/// What an object keeps through its edits.
type Origin = (ObjectRef, Option<usize>, Option<*const Source>);

fn origin(object: &Object) -> Origin {
    (object.reference(), object.extent().map(|extent| extent.start), object.source().map(Arc::as_ptr))
}
