//! Keeps count of what each ignore hides over the whole run, to report those that hide nothing.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::ignore::Ignore;
use crate::base::parallel;
use crate::deploys::DeployUnit;
use crate::lint;
use crate::lint::registry::{RuleCheck, rules_where};
use crate::locate::{Locator, file_of};
use crate::manifest::Object;
use crate::model::finding::Finding;
use crate::model::release::{Release, Settings, Unit, WaitSetup, Waiter};

/// Where an ignore is written. Every overlay and values file that it reaches gives the same place.
type IgnorePlace = (String, usize);

pub struct IgnoreLedger<'a> {
    /// Absent where there are no files behind the objects.
    locator: Option<&'a Locator<'a>>,
    /// The rules that were reported on an object with that ignore.
    reported: HashMap<IgnorePlace, Vec<&'static str>>,
    /// The object of the last finding, and its ignores. A large object may have thousands of findings.
    last: Option<(Object, Vec<(IgnorePlace, Ignore)>)>,
}

/// One ignore, over all the units that it is in.
struct IgnoreUse {
    ignore: Ignore,
    units: Vec<usize>,
    /// Every form that its object can take was judged.
    is_conclusive: bool,
}

impl<'a> IgnoreLedger<'a> {
    pub fn new(locator: Option<&'a Locator<'a>>) -> Self {
        Self { locator, reported: HashMap::default(), last: None }
    }

    pub fn hides(&mut self, finding: &Finding) -> bool {
        let object = &finding.subject.object;
        let known = self.last.take().filter(|(last, _)| last.address() == object.address());
        let last = known.unwrap_or_else(|| (object.clone(), self.ignores_of(object)));
        let (_, ignores) = &*self.last.insert(last);
        for (place, _) in ignores {
            self.reported.entry(place.clone()).or_default().push(finding.rule.id);
        }
        ignores.iter().any(|(_, ignore)| ignore.covers(finding.rule))
    }

    /// kustomize drops comments, so those of the base and the patches are read from their files.
    fn ignores_of(&self, object: &Object) -> Vec<(IgnorePlace, Ignore)> {
        let written = self.locator.into_iter().flat_map(|locator| locator.patches_of(object));
        let ignores =
            Ignore::all_of(object).into_iter().chain(written.flat_map(|written| Ignore::comments(object, written)));
        let place = |mut ignore: Ignore| {
            match self.locator {
                Some(locator) if ignore.is_comment => locator.trace_comment(&mut ignore.label),
                Some(locator) => locator.trace_label(&mut ignore.label),
                None => {}
            }
            let at = ignore.label.location();
            (at.map(|at| (at.source.name().to_owned(), at.span.start)).unwrap_or_default(), ignore)
        };
        ignores.map(place).collect()
    }

    /// The findings on malformed ignores that may have been meant for one of `findings`.
    pub fn malformed_beside(&self, findings: &[Finding]) -> Vec<Finding> {
        let mut seen = HashSet::default();
        let ignores = findings.iter().flat_map(|finding| self.ignores_of(&finding.subject.object));
        ignores.filter(|(place, _)| seen.insert(place.clone())).flat_map(|(_, ignore)| ignore.malformed()).collect()
    }

    /// The findings on the malformed and the unused ignores in what was named.
    pub fn audit(
        mut self,
        locator: &Locator,
        units: &[DeployUnit],
        unjudged_files: &HashSet<&Path>,
        settings: &Settings,
    ) -> Vec<Finding> {
        let uses = self.uses(locator, units, unjudged_files);
        let is_tree_complete = uses.is_empty() || locator.repository.is_tree_complete(units.iter().map(|it| it.deploy));
        // An ignore may be there for a waiter that this run did not judge by.
        let doubtful = uses.iter().filter(|(place, usage)| !self.unused(place, usage, is_tree_complete).is_empty());
        let doubtful: IndexSet<usize> = doubtful.flat_map(|(_, usage)| usage.units.iter().copied()).collect();
        let judge = |&at: &usize| {
            let unit = Unit { setups: Waiter::ALL.map(WaitSetup::named).into(), ..units[at].unit.clone() };
            lint::run(&Release::new(&unit, settings))
        };
        for finding in parallel::map(&Vec::from_iter(doubtful), judge).into_iter().flatten() {
            self.hides(&finding);
        }
        let findings =
            uses.iter().flat_map(|(place, it)| [it.ignore.malformed(), self.unused(place, it, is_tree_complete)]);
        findings.flatten().collect()
    }

    fn unused(&self, place: &IgnorePlace, usage: &IgnoreUse, is_tree_complete: bool) -> Vec<Finding> {
        let mut reported = self.reported.get(place).cloned().unwrap_or_default();
        if !is_tree_complete {
            reported.extend(rules_where(|check| matches!(check, RuleCheck::Tree(_))).map(|rule| rule.id));
        }
        if usage.is_conclusive { usage.ignore.unused(&reported) } else { Vec::new() }
    }

    fn uses(
        &self,
        locator: &Locator,
        units: &[DeployUnit],
        unjudged_files: &HashSet<&Path>,
    ) -> IndexMap<IgnorePlace, IgnoreUse> {
        let (mut uses, repository) = (IndexMap::new(), locator.repository);
        let of_unit =
            |it: &DeployUnit| Vec::from_iter(it.unit.objects.iter().flat_map(|object| self.ignores_of(object)));
        for (at, ignores) in parallel::map(units, of_unit).into_iter().enumerate() {
            for (place, ignore) in ignores {
                let (file, object) = (file_of(&ignore.label), &ignore.label.object);
                if !file.as_ref().map_or_else(|| repository.is_piped(object), |file| repository.scope.covers(file)) {
                    continue;
                }
                let has_all_overlays = file.is_none_or(|file| !unjudged_files.contains(&*file));
                let has_all_values = units[at].deploy.has_all_variants || !locator.depends_on_values(object);
                let usage = uses.entry(place).or_insert(IgnoreUse { ignore, units: Vec::new(), is_conclusive: true });
                usage.is_conclusive &= has_all_overlays && has_all_values;
                usage.units.push(at);
            }
        }
        uses
    }
}
