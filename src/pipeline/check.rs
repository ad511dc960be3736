//! One look at files and piped text, from reading them to the report.

use std::path::Path;

use foldhash::HashSet;

use super::change::{self, Base};
use super::coverage::Coverage;
use super::suppress::BaselineFile;
use super::{Input, Model, Report, judge};
use crate::base::text::listed;
use crate::lint;
use crate::lint::tree::Scene;
use crate::model::release::Unit;
use crate::repo::Discovery;

pub struct Check<'a> {
    pub model: &'a Model,
    /// From `--baseline`.
    pub baseline: Option<&'a Path>,
    pub writes_baseline: bool,
    /// From `--base`.
    pub base: Option<Base>,
}

pub struct Pass {
    pub found: Discovery,
    pub report: Report,
}

impl Check<'_> {
    pub fn run(&self, input: &Input) -> miette::Result<Pass> {
        let mut found = input.discover()?;
        let change = self.base.as_ref().map(|base| base.change(&found)).transpose()?;
        found.remarks.extend(self.base.iter().flat_map(Base::remarks).cloned());
        let effect = change.map(|change| change.precede(&mut found));
        let mut left_out =
            Report { unchecked: found.unchecked.clone(), problems: found.problems.clone(), ..Report::default() };
        let lint = if change.is_some() { change::lint } else { lint::run };
        let mut report = Report {
            findings: judge::repository(&found, &Scene::new(&found.tree, &self.model.settings), self.model, lint),
            remarks: found.remarks.clone(),
            is_of_change: change.is_some(),
            ..left_out.clone()
        };
        let baseline = BaselineFile::locate(self.baseline, &self.model.config, &found);
        if self.writes_baseline {
            baseline.record(&mut report, &found)?;
        } else {
            baseline.subtract(&mut report, &found)?;
        }
        if let Some((change, effect)) = change.zip(effect.as_ref()) {
            let mut breaks = [change.broken_builds(&report.unchecked), effect.refusals.clone()].concat();
            breaks.dedup();
            report.breaks_a_build = !breaks.is_empty();
            report.remarks.append(&mut breaks);
            change.narrow(&mut report, &found);
            change.narrow_gaps(&mut left_out, &found);
        }

        let faulted: HashSet<_> = report.findings.iter().map(|finding| finding.subject.object.origin_key()).collect();
        let is_reached = |(index, unit): &(usize, &Unit)| {
            effect.as_ref().is_none_or(|effect| effect.altered[*index])
                || unit.objects.iter().any(|object| faulted.contains(&object.origin_key()))
        };
        let units: Vec<_> = found.units.iter().enumerate().filter(is_reached).collect();
        report.objects = units.iter().map(|(_, unit)| unit.objects.len()).sum();
        let refused = units.iter().filter(|(_, unit)| unit.refusal.is_some() && !unit.is_partial);
        report.remarks.extend(on_stand_ins(refused.map(|(_, unit)| unit.name.clone()).collect()));
        // What a baseline accepts is still not checked.
        let units = units.into_iter().map(|(index, unit)| (unit, &found.provenances[index]));
        report.coverage = Some(Coverage::of(units, &left_out));
        Ok(Pass { found, report })
    }
}

fn on_stand_ins(charts: Vec<String>) -> Option<String> {
    (!charts.is_empty())
        .then(|| format!("judged with made-up values, since Helm refuses the defaults: {}", listed(charts.into_iter())))
}
