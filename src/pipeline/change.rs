//! What a change brings that its base commit lacks.
//!
//! Both revisions are judged whole. A guess at what a file reaches could miss the deploy that relied on it.

use std::cell::OnceCell;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::previous::{Earlier, inherit_stand_ins};
use super::revision::Revision;
use super::suppress::Baseline;
use super::{Model, Report, judge};
use crate::base::disk::Past;
use crate::base::parallel;
use crate::base::text::count;
use crate::lint;
use crate::lint::tree::Scene;
use crate::manifest::{Object, ObjectRef};
use crate::model::finding::{Finding, Severity};
use crate::model::release::{Release, Unit};
use crate::model::gap::{Cause, Gap};
use crate::repo::{self, Discovery, Provenance, Request};

/// The base commit, and how to check it.
pub struct Base {
    revision: Revision,
    request: Request,
    model: Model,
    change: OnceCell<Change>,
}

pub struct Change {
    past: Past,
    earlier: Earlier,
    findings: Baseline,
    /// What could not be checked or read at the base.
    unseen: HashSet<Gap>,
    /// Those of them that the deploy tool could not have built either.
    unbuilt: HashSet<Gap>,
}

/// A path in the checkout, with the object if there is one.
type Gap = (PathBuf, Option<ObjectRef>);

pub struct Effect {
    /// For each unit.
    pub altered: Vec<bool>,
    /// A sentence for each chart that Helm rendered at the base, and now refuses.
    pub refusals: Vec<String>,
}

impl Base {
    pub fn new(revision: Revision, request: Request, model: Model) -> Self {
        Self { revision, request, model, change: OnceCell::new() }
    }

    pub fn remarks(&self) -> &[String] {
        &self.revision.remarks
    }

    /// The first call checks the commit, and so has to come before any file is fixed.
    pub fn change(&self, today: &Discovery) -> miette::Result<&Change> {
        if let Some(known) = self.change.get() {
            return Ok(known);
        }
        // Freeing each value of a large repository would only delay the report.
        let found = ManuallyDrop::new(repo::discover_past(&self.request, today)?);
        Ok(self.change.get_or_init(|| Change::since(&found, &self.model, self.revision.past.clone())))
    }
}

impl Change {
    fn since(found: &Discovery, model: &Model, past: Past) -> Self {
        let findings = judge::repository(found, &Scene::new(&found.tree, &model.settings), model, lint::run);
        let place = |name: &str| repo::absolute(Path::new(name));
        let gap = |item: &Gap| (place(&item.path), item.object.clone());
        let malformed = found.problems.iter().map(|problem| (place(problem.location.source.name()), None));
        Self {
            earlier: Earlier::new(found, &past.top),
            findings: Baseline::of(&findings, &past.top),
            unseen: found.unchecked.iter().map(gap).chain(malformed).collect(),
            unbuilt: found.unchecked.iter().filter(|item| item.cause == Cause::Malformed).map(gap).collect(),
            past,
        }
    }

    /// Finds which units the change has altered, and gives those what they replace.
    pub fn precede(&self, found: &mut Discovery) -> Effect {
        let predecessors = self.earlier.predecessors(found, &self.past.top);
        let refused = found.units.iter().zip(&predecessors).filter_map(|(unit, old)| {
            let said = unit.refusal.as_ref().filter(|_| old.is_some_and(|old| old.stand_ins.is_empty()))?;
            Some(format!("the change breaks {}, which Helm now refuses: {said}", unit.name))
        });
        let refusals = refused.collect();
        let owners: HashSet<&ObjectRef> = self.unseen.iter().filter_map(|(_, object)| object.as_ref()).collect();
        let kept = parallel::map(&Vec::from_iter(found.units.iter().zip(&predecessors)), |(unit, old)| {
            old.is_some_and(|old| {
                are_alike(old.objects.iter(), unit.objects.iter())
                    && are_alike(owners_of(old), owners_of(unit))
                    && old.refusal.is_some() == unit.refusal.is_some()
            })
        });
        let units = found.units.iter_mut().zip(&found.provenances).zip(predecessors).zip(kept);
        let precede = units.map(|(((unit, provenance), old), is_kept)| {
            let was_unseen = provenance.folder().is_some_and(|folder| self.unseen.contains(&(folder.into(), None)))
                || owners_of(unit).any(|owner| owners.contains(&owner.reference()));
            if !is_kept && !is_left_out(unit, provenance) {
                // A place in the old text would mislead in a report.
                let detached = |object: &Object| Object::from_value(object.full_value().clone());
                let objects = old.map(|old| old.objects.iter().map(detached).collect());
                unit.previous = objects.or_else(|| (!was_unseen).then(|| [].into()));
                old.inspect(|old| inherit_stand_ins(unit, old));
            }
            !is_kept
        });
        Effect { altered: precede.collect(), refusals }
    }

    /// Leaves, of what is unchecked or malformed, only what is new or has been touched.
    pub fn narrow_gaps(&self, report: &mut Report, found: &Discovery) {
        // A patch can change an owner whose own file is as it was.
        let altered: HashSet<ObjectRef> = found.units.iter().flat_map(altered_objects).collect();
        let is_altered = |object: &Option<ObjectRef>| object.as_ref().is_some_and(|object| altered.contains(object));
        report.unchecked.retain(|item| is_altered(&item.object) || self.is_news(&item.path, item.object.clone()));
        report.problems.retain(|problem| self.is_news(problem.location.source.name(), None));
    }

    /// A sentence for each of these that its tool could build at the base, and no longer can.
    pub fn broken_builds(&self, unchecked: &[Gap]) -> Vec<String> {
        let is_new = |item: &&Gap| {
            item.cause == Cause::Malformed
                && !self.unbuilt.contains(&(repo::absolute(Path::new(&item.path)), item.object.clone()))
        };
        let sentence = |item: &Gap| {
            let owner =
                item.object.as_ref().map(|it| format!("{}/{} in ", it.kind, it.name.as_deref().unwrap_or_default()));
            format!("the change breaks the build of {}{}", owner.unwrap_or_default(), item.path)
        };
        unchecked.iter().filter(is_new).map(sentence).collect()
    }

    fn is_news(&self, path: &str, object: Option<ObjectRef>) -> bool {
        let path = repo::absolute(Path::new(path));
        self.past.touches(&path) || !self.unseen.contains(&(path, object))
    }

    /// Leaves in the report only what is new.
    pub fn narrow(&self, report: &mut Report, found: &Discovery) {
        let before = report.findings.len();
        self.findings.clone().subtract(&mut report.findings, &self.past.top, Some(&found.tracer));
        let old = before - report.findings.len();
        report.remarks.extend((old > 0).then(|| format!("not shown: {} that the base has too", count(old, "finding"))));
        self.narrow_gaps(report, found);
    }
}

/// The findings of a unit over its predecessor, and the errors that it has by itself: one that spares this very
/// upgrade would stop the next, or a first install.
pub fn lint(release: &Release) -> Vec<Finding> {
    let mut findings = lint::run(release);
    if release.unit.previous.is_some() {
        let alone = Unit { previous: None, ..release.unit.clone() };
        let mut errors = lint::run(&Release::new(&alone, release.settings));
        errors.retain(|finding| finding.severity == Severity::Error);
        keep_unlike(&mut errors, findings.iter().filter(|finding| finding.severity == Severity::Error));
        keep_unlike(&mut findings, errors.iter());
        findings.append(&mut errors);
    }
    findings
}

fn keep_unlike<'a>(findings: &mut Vec<Finding>, others: impl Iterator<Item = &'a Finding>) {
    let key = |finding: &Finding| (finding.rule.id, finding.subject.object.reference(), finding.waiters.clone());
    let others: HashSet<_> = others.map(key).collect();
    findings.retain(|finding| !others.contains(&key(finding)));
}

/// Whether its files lie beside a kustomization that does not list them. Nothing shows that they were ever applied.
fn is_left_out(unit: &Unit, provenance: &Provenance) -> bool {
    let folder = || unit.objects.first()?.source()?.path()?.parent();
    let has_kustomization =
        |folder: &Path| ["kustomization.yaml", "kustomization.yml"].iter().any(|name| folder.join(name).exists());
    matches!(provenance, Provenance::Folder) && folder().is_some_and(has_kustomization)
}

fn altered_objects(unit: &Unit) -> Vec<ObjectRef> {
    let Some(previous) = &unit.previous else { return Vec::new() };
    let old: HashMap<_, _> = previous.iter().map(|object| (object.reference(), object.value())).collect();
    let altered = unit.objects.iter().filter(|object| old.get(&object.reference()) != Some(&object.value()));
    altered.map(Object::reference).collect()
}

fn owners_of(unit: &Unit) -> impl Iterator<Item = &Object> + Clone {
    unit.setups.iter().filter_map(|setup| setup.owner.as_ref())
}

fn are_alike<'a>(old: impl Iterator<Item = &'a Object> + Clone, new: impl Iterator<Item = &'a Object> + Clone) -> bool {
    // Reading all of a CRD is slow, and the same text spares it.
    let is_alike = |(old, new): (&'a Object, &'a Object)| {
        old.address() == new.address()
            || old.value() == new.value()
                && (old.text().is_some() && old.text() == new.text() || old.full_value() == new.full_value())
    };
    old.clone().count() == new.clone().count() && old.zip(new).all(is_alike)
}
