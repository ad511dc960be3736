//! Keeps count of what each ignore hides over the whole run, to report those that hide nothing.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::ignore::Ignore;
use crate::base::parallel;
use crate::lint;
use crate::lint::registry::{RuleCheck, rules_where};
use crate::manifest::Object;
use crate::model::finding::Finding;
use crate::model::release::{Release, Settings, Unit, WaitSetup, Waiter};
use crate::repo::{self, Discovery, Provenance, Tracer};

/// Where an ignore is written. Every overlay and values file that it reaches gives the same place.
type Place = (String, usize);

pub struct Ledger<'a> {
    /// Absent where there are no files behind the objects.
    tracer: Option<&'a Tracer>,
    /// The rules that were reported on an object with that ignore.
    reported: HashMap<Place, Vec<&'static str>>,
}

/// One ignore, over all the units that it is in.
struct Account {
    ignore: Ignore,
    units: Vec<usize>,
    /// Every form that its object can take was judged.
    is_conclusive: bool,
}

impl<'a> Ledger<'a> {
    pub fn new(tracer: Option<&'a Tracer>) -> Self {
        Self { tracer, reported: HashMap::default() }
    }

    pub fn hides(&mut self, finding: &Finding) -> bool {
        let ignores = self.ignores_of(&finding.subject.object);
        for (place, _) in &ignores {
            self.reported.entry(place.clone()).or_default().push(finding.rule.id);
        }
        ignores.iter().any(|(_, ignore)| ignore.covers(finding.rule))
    }

    /// kustomize drops comments, so those of the base and the patches are read from their files.
    fn ignores_of(&self, object: &Object) -> Vec<(Place, Ignore)> {
        let written = self.tracer.into_iter().flat_map(|tracer| tracer.commented_inputs(object));
        let ignores =
            Ignore::all_of(object).into_iter().chain(written.flat_map(|written| Ignore::comments(object, &written)));
        let place = |mut ignore: Ignore| {
            match self.tracer {
                Some(tracer) if ignore.is_comment => tracer.trace_comment(&mut ignore.label),
                Some(tracer) => tracer.trace_label(&mut ignore.label),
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
    pub fn audit(mut self, found: &Discovery, settings: &Settings) -> Vec<Finding> {
        let accounts = self.accounts(found);
        // An ignore may be there for a waiter that this run did not judge by.
        let doubtful = accounts.iter().filter(|(place, account)| !self.unused(place, account, found).is_empty());
        let mut units: Vec<usize> = doubtful.flat_map(|(_, account)| account.units.iter().copied()).collect();
        units.sort_unstable();
        units.dedup();
        let judge = |unit: &Unit| {
            let unit = Unit { setups: Waiter::ALL.map(WaitSetup::named).into(), ..unit.clone() };
            lint::run(&Release::new(&unit, settings))
        };
        for finding in parallel::map(&units, |&unit| judge(&found.units[unit])).into_iter().flatten() {
            self.hides(&finding);
        }
        accounts
            .iter()
            .flat_map(|(place, account)| [account.ignore.malformed(), self.unused(place, account, found)])
            .flatten()
            .collect()
    }

    fn unused(&self, place: &Place, account: &Account, found: &Discovery) -> Vec<Finding> {
        let mut reported = self.reported.get(place).cloned().unwrap_or_default();
        if !found.is_tree_complete {
            reported.extend(rules_where(|check| matches!(check, RuleCheck::Tree(_))).map(|rule| rule.id));
        }
        if account.is_conclusive { account.ignore.unused(&reported) } else { Vec::new() }
    }

    fn accounts(&self, found: &Discovery) -> IndexMap<Place, Account> {
        let mut accounts: IndexMap<Place, Account> = IndexMap::new();
        let of_unit = |unit: &Unit| Vec::from_iter(unit.objects.iter().flat_map(|object| self.ignores_of(object)));
        for (index, (ignores, provenance)) in
            parallel::map(&found.units, of_unit).into_iter().zip(&found.provenances).enumerate()
        {
            for (place, ignore) in ignores {
                let file = repo::file_of(&ignore.label);
                let object = &ignore.label.object;
                if !file.as_ref().map_or_else(|| found.tracer.is_piped(object), |file| found.scope.covers(file)) {
                    continue;
                }
                let all_overlays =
                    file.and_then(|file| found.users.get(&file)).is_none_or(|users| users.judged == users.all);
                let all_values = matches!(provenance, Provenance::Chart { exhaustive: true, .. })
                    || !found.tracer.depends_on_values(object);
                let account =
                    accounts.entry(place).or_insert(Account { ignore, units: Vec::new(), is_conclusive: true });
                account.is_conclusive &= all_overlays && all_values;
                account.units.push(index);
            }
        }
        accounts
    }
}
