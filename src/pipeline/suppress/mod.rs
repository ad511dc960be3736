//! Drops and regrades findings as the user asks: ignore annotations and comments, the configuration, the baseline.

mod baseline;
mod baseline_file;
mod comments;
mod ignore;
mod ledger;

use std::path::Path;

pub use baseline::Baseline;
pub use baseline_file::BaselineFile;
pub use ledger::IgnoreLedger;

use crate::locate::file_of;
use crate::model::finding::Finding;
use crate::pipeline::config::{Config, FindingSelector};

pub fn is_ignored(finding: &Finding, config: &Config, unit: Option<&Path>) -> bool {
    config.ignores.iter().any(|selector| selects(selector, finding, unit))
}

/// The finding at its configured severity, unless the configuration ignores it. `unit` is its chart or overlay.
pub fn configured(mut finding: Finding, config: &Config, unit: Option<&Path>) -> Option<Finding> {
    if is_ignored(&finding, config, unit) {
        return None;
    }
    if let Some((_, severity)) = config.severities.iter().rfind(|(selector, _)| selects(selector, &finding, unit)) {
        finding.severity = *severity;
    }
    Some(finding)
}

fn selects(selector: &FindingSelector, finding: &Finding, unit: Option<&Path>) -> bool {
    let object = &finding.subject.object;
    (selector.rules.is_empty() || selector.rules.contains(&finding.rule.id))
        && (selector.objects.is_empty() || selector.objects.iter().any(|pattern| pattern.matches(object)))
        && selector.paths.as_ref().is_none_or(|globs| {
            let file = file_of(&finding.subject).or_else(|| object.template().map(Into::into));
            file.is_some_and(|file| globs.matches(&file, false)) || unit.is_some_and(|unit| globs.matches(unit, true))
        })
}
