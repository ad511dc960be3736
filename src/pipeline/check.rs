//! One look at files and piped text, from reading them to the report.

use std::path::Path;

use super::suppress::BaselineFile;
use super::{Input, Model, Report, judge};
use crate::lint::tree::Scene;
use crate::repo::Discovery;

pub struct Check<'a> {
    pub model: &'a Model,
    /// From `--baseline`.
    pub baseline: Option<&'a Path>,
    pub writes_baseline: bool,
}

pub struct Pass {
    pub found: Discovery,
    pub report: Report,
}

impl Check<'_> {
    pub fn run(&self, input: &Input) -> miette::Result<Pass> {
        let found = input.discover()?;
        let mut report = Report {
            findings: judge::repository(&found, &Scene::new(&found.tree, &self.model.settings), self.model),
            unchecked: found.unchecked.clone(),
            problems: found.problems.clone(),
            remarks: found.remarks.clone(),
            units: found.units.len(),
            objects: found.units.iter().map(|unit| unit.objects.len()).sum(),
            ..Report::default()
        };
        let baseline = BaselineFile::locate(self.baseline, &self.model.config, &found);
        if self.writes_baseline {
            baseline.record(&mut report, &found)?;
        } else {
            baseline.subtract(&mut report, &found)?;
        }
        Ok(Pass { found, report })
    }
}
