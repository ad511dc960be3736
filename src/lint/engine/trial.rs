//! Tries each fix on the model, and withholds one that cures nothing or brings a new error or warning.
//!
//! Fixes are tried in batches, since most are harmless, and a harmful batch is bisected. Safe fixes go first and must
//! work without the unsafe ones. One fix can enable another, so rounds repeat until none is left: a second run on the
//! result then changes nothing.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::field_changes::FieldChanges;
use super::{Draft, Verdicts};
use crate::manifest::{Edit, FieldPath, Object, ObjectRef, OriginKey, field};
use crate::model::finding::{Fix, Safety, Severity};
use crate::model::needs::Needs;
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Release, Unit, WaitSetup};

const MAX_ROUNDS: usize = 4;

/// Limits trials × objects, so that a release with many harmful fixes stays quick.
const BUDGET: usize = 8_000;
const MIN_TRIALS: usize = 5;
/// The trials that unsafe fixes get even if the safe ones have used up the budget.
const RESERVED_TRIALS: usize = 2;

type DraftKey = (&'static str, Id);
type Proposal = (DraftKey, Fix);

/// The release before any fix, with its computed needs and cached verdicts.
#[derive(Clone, Copy)]
pub struct OriginalRelease<'a> {
    pub release: &'a Release<'a>,
    pub needs: &'a Needs,
    pub setup: &'a WaitSetup,
    pub verdicts: &'a Verdicts,
}

pub fn try_fixes(original: OriginalRelease, drafts: &mut [Draft]) {
    let OriginalRelease { release, setup, .. } = original;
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
    let (unit, results) = (release.unit.clone(), RuleResults::of(drafts));
    let mut trial = Trial {
        original,
        positions: release.objects().iter().chain(&setup.owner).map(origin).zip(0..).collect(),
        state: TrialState { unit, setup: setup.clone(), results, changes: Changes::default() },
        outcomes: HashMap::default(),
        given_up: HashSet::default(),
        trials_left: MIN_TRIALS.max(BUDGET / release.objects().len().max(1)).min(200),
    };
    let mut refused: Vec<DraftKey> = Vec::new();
    for level in [Safety::Safe, Safety::Unsafe] {
        trial.trials_left = trial.trials_left.max(RESERVED_TRIALS);
        for _ in 0..MAX_ROUNDS {
            let is_due = |(key, fix): &Proposal| {
                fix.safety <= level
                    && trial.outcomes.get(key).is_none_or(Result::is_err)
                    && !trial.given_up.contains(key)
            };
            let due = trial.state.results.proposals.iter().filter(|proposal| is_due(proposal));
            let batch: Vec<Proposal> = due.map(|(key, fix)| (*key, Fix { safety: level, ..fix.clone() })).collect();
            let keys: Vec<DraftKey> = batch.iter().map(|(key, _)| *key).collect();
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

/// What the rules report for one state of the release.
struct RuleResults {
    severities: HashMap<DraftKey, Severity>,
    /// The errors and warnings, in the order found.
    faults: Vec<(DraftKey, Severity)>,
    proposals: Vec<Proposal>,
}

impl RuleResults {
    fn of(drafts: &[Draft]) -> Self {
        let graded = drafts.iter().map(|draft| (draft.key(), draft.finding.severity));
        Self {
            severities: graded.clone().collect(),
            faults: graded.filter(|(_, severity)| *severity > Severity::Note).collect(),
            proposals: drafts.iter().filter_map(|draft| Some((draft.key(), cure_of(draft)?.clone()))).collect(),
        }
    }
}

struct TrialState {
    unit: Unit,
    setup: WaitSetup,
    results: RuleResults,
    changes: Changes,
}

/// What the fixes have touched, which decides what can be reused from [`OriginalRelease`].
#[derive(Clone, Copy, Default)]
struct Changes {
    /// A field outside an object's annotations. Annotations only configure the waiter, and never change needs.
    to_content: bool,
    /// Something that may hold the waiter's settings: the owner, or the content of any object but a workload.
    to_settings: bool,
    /// The content of a CRD, by which other objects are validated.
    to_schemas: bool,
}

impl Changes {
    fn note(&mut self, edit: &Edit, is_of_owner: bool) {
        let is_of_content = !is_of_owner && !edit.field.0.starts_with(&field!["metadata", "annotations"].0);
        self.to_content |= is_of_content;
        self.to_schemas |= is_of_content && edit.object.kind() == "CustomResourceDefinition";
        self.to_settings |= is_of_owner || is_of_content && Pods::of(&edit.object).is_none();
    }
}

struct Trial<'a> {
    original: OriginalRelease<'a>,
    /// Each object's index. The owner's index follows the last object's.
    positions: HashMap<StableKey<'a>, usize>,
    /// The release with the fixes accepted so far.
    state: TrialState,
    outcomes: HashMap<DraftKey, Result<Fix, String>>,
    /// The fixes abandoned because too few trials were left to test them singly.
    given_up: HashSet<DraftKey>,
    trials_left: usize,
}

enum TrialOutcome {
    Accepted,
    /// The errors and warnings that are new or worse. Never empty.
    Harms(Vec<DraftKey>),
    /// The fixes that are worth another trial.
    Again(Vec<Proposal>),
}

impl Trial<'_> {
    /// Accepts the harmless fixes of `batch`, and returns whether there were any. The bisection is breadth-first, so
    /// that isolating one harmful fix does not use up the trials that the harmless ones need.
    fn attempt(&mut self, batch: Vec<Proposal>) -> bool {
        let (mut splits, mut has_accepted) = (VecDeque::from([vec![batch]]), false);
        while let Some(parts) = splits.pop_front() {
            let mut harmful: Vec<(Vec<Proposal>, Vec<DraftKey>)> = Vec::new();
            for part in parts.into_iter().filter(|part| !part.is_empty()) {
                match self.try_part(&part) {
                    TrialOutcome::Accepted => has_accepted = true,
                    TrialOutcome::Harms(harms) => harmful.push((part, harms)),
                    TrialOutcome::Again(cures) => splits.push_back(vec![cures]),
                }
            }
            // If both halves cause the same finding, no single fix is to blame and bisecting will not help.
            let shared = match &harmful[..] {
                [(_, one), (_, other)] => {
                    let other: HashSet<&DraftKey> = other.iter().collect();
                    one.iter().find(|harm| other.contains(harm)).copied()
                }
                _ => None,
            };
            for (part, harms) in harmful {
                let is_alone = part.len() == 1;
                if let Some((rule, id)) =
                    if is_alone { Some(harms[0]) } else { shared.filter(|_| part.len() > self.trials_left) }
                {
                    let with = if is_alone { "" } else { "with others like it, " };
                    self.withhold(
                        &part,
                        &format!("{with}{} would then be reported for `{rule}`", self.state.unit.objects[id]),
                    );
                    self.given_up.extend(part.iter().map(|(key, _)| *key).filter(|_| !is_alone));
                } else {
                    splits.push_back(self.split(&part, &harms));
                }
            }
        }
        has_accepted
    }

    fn try_part(&mut self, batch: &[Proposal]) -> TrialOutcome {
        let Some(left) = self.trials_left.checked_sub(1) else {
            for (key, _) in batch {
                self.given_up.insert(*key);
                self.outcomes
                    .entry(*key)
                    .or_insert_with(|| Err("too many other fixes had to be tried first".to_owned()));
            }
            return TrialOutcome::Again(Vec::new());
        };
        self.trials_left = left;
        let (made, next) = self.edited(batch);
        let before = &self.state.results.severities;
        let is_harm = |(key, severity): &&(DraftKey, Severity)| before.get(key).is_none_or(|was| was < severity);
        let harms: Vec<DraftKey> = next.results.faults.iter().filter(is_harm).map(|(key, _)| *key).collect();
        if !harms.is_empty() {
            return TrialOutcome::Harms(harms);
        }

        let is_cured = |(key, _): &Proposal| !next.results.severities.contains_key(key);
        let (cures, failures): (Vec<Proposal>, Vec<Proposal>) = made.into_iter().partition(is_cured);
        self.withhold(&failures, "the wait would stick all the same");
        if !failures.is_empty() {
            return TrialOutcome::Again(cures);
        }
        self.state = next;
        self.outcomes.extend(cures.into_iter().map(|(key, fix)| (key, Ok(fix))));
        TrialOutcome::Accepted
    }

    /// Splits a harmful batch by rule, since one rule's fixes are alike. Within a rule, fixes that touch an object with
    /// a new finding are the suspects, and go last. If that separates nothing, the batch is halved.
    fn split(&self, batch: &[Proposal], harms: &[DraftKey]) -> Vec<Vec<Proposal>> {
        let by_rule: Vec<_> = batch.chunk_by(|one, other| one.0.0 == other.0.0).map(<[_]>::to_vec).collect();
        if by_rule.len() > 1 {
            return by_rule;
        }
        let objects = &self.state.unit.objects;
        let harmed: HashSet<StableKey> = harms.iter().map(|(_, id)| origin(&objects[*id])).collect();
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

    /// Applies `batch`, and returns the fixes as applied and the new state. If two fixes conflict on a field, the first
    /// replaces the second, whose finding it often cures too.
    fn edited(&self, batch: &[Proposal]) -> (Vec<Proposal>, TrialState) {
        let mut objects = self.state.unit.objects.clone();
        let owner = objects.len();
        objects.extend(self.state.setup.owner.clone());
        let target = |object: &Object| self.positions.get(&origin(object)).copied();

        let mut changes = self.state.changes;
        let mut values: HashMap<usize, Value> = HashMap::default();
        let mut written: HashMap<(usize, &FieldPath), FieldChanges> = HashMap::default();
        let mut made = Vec::new();
        for (key, fix) in batch {
            let edits: Vec<(usize, &Edit)> =
                fix.edits.iter().filter_map(|edit| Some((target(&edit.object)?, edit))).collect();
            let rival = edits
                .iter()
                .find_map(|&(position, edit)| written.get(&(position, &edit.field))?.rival_of(&edit.change));
            made.push((*key, rival.unwrap_or(fix).clone()));
            for (position, edit) in edits.into_iter().filter(|_| rival.is_none()) {
                let value = values.entry(position).or_insert_with(|| objects[position].value().clone());
                let earlier =
                    written.entry((position, &edit.field)).or_insert_with(|| FieldChanges::new(edit.field.find(value)));
                if earlier.add(&edit.change, fix) {
                    edit.apply_to(value);
                    changes.note(edit, position == owner);
                }
            }
        }
        for (position, value) in values {
            objects[position] = objects[position].with_value(value);
        }

        let setup = WaitSetup { owner: objects.split_off(owner).pop(), ..self.state.setup.clone() };
        let unit = Unit { objects, ..self.state.unit.clone() };
        let results = RuleResults::of(&self.drafts(&unit, &setup, changes));
        (made, TrialState { unit, setup, results, changes })
    }

    fn drafts(&self, unit: &Unit, setup: &WaitSetup, changes: Changes) -> Vec<Draft> {
        let (OriginalRelease { release, needs, verdicts, .. }, anew) = (self.original, Verdicts::default());
        let verdicts = if changes.to_settings { &anew } else { verdicts };
        if changes.to_content {
            let is_known_valid = |id: Id| {
                !changes.to_schemas
                    && unit.objects[id].address() == release.object(id).address()
                    && needs.obstacles(id).is_empty()
            };
            let edited = Release::new(unit, release.settings);
            return super::drafts(&edited, &Needs::sparing_valid(&edited, &is_known_valid), setup, verdicts);
        }
        super::drafts(&release.annotated(unit), needs, setup, verdicts)
    }
}

/// Identifies an object across edits: its place in the source, and its API version, kind, namespace and name.
type StableKey<'a> = (Option<OriginKey<'a>>, ObjectRef);

fn origin(object: &Object) -> StableKey<'_> {
    (object.source().map(|_| object.origin_key()), object.reference())
}
