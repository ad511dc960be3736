//! Drops and regrades findings as the user asks: ignore annotations and comments, the configuration, the baseline.

mod baseline;
mod comments;
mod ignore;

use std::path::Path;

pub use baseline::Baseline;
pub use ignore::Ignore;

use crate::manifest::Object;
use crate::model::finding::Finding;
use crate::pipeline::config::{Config, Selector};
use crate::repo;

/// `findings` without those that their objects or the configuration ignore, at their configured severities.
///
/// A malformed ignore is reported only beside a finding that remains, which it may have been meant for. One deploy
/// cannot show that an ignore is unused, so that is left to `check`.
pub fn filter(findings: Vec<Finding>, _objects: &[Object], config: &Config) -> Vec<Finding> {
    let mut kept: Vec<Finding> = Vec::new();
    let mut malformed: Vec<Finding> = Vec::new();
    for finding in findings {
        let object = &finding.subject.object;
        let ignores = Ignore::all_of(object);
        if ignores.iter().any(|ignore| ignore.covers(finding.rule)) {
            continue;
        }
        if !ignores.is_empty() && !malformed.iter().any(|told| told.subject.object.same_origin(object)) {
            malformed.extend(ignores.iter().flat_map(Ignore::malformed));
        }
        kept.push(finding);
    }
    kept.into_iter().chain(malformed).filter_map(|finding| configured(finding, config, None)).collect()
}

/// The finding at its configured severity, unless the configuration ignores it. `unit` is its chart or overlay.
pub fn configured(mut finding: Finding, config: &Config, unit: Option<&Path>) -> Option<Finding> {
    if config.ignores.iter().any(|selector| selects(selector, &finding, unit)) {
        return None;
    }
    if let Some((_, severity)) = config.severities.iter().rfind(|(selector, _)| selects(selector, &finding, unit)) {
        finding.severity = *severity;
    }
    Some(finding)
}

fn selects(selector: &Selector, finding: &Finding, unit: Option<&Path>) -> bool {
    let object = &finding.subject.object;
    (selector.rules.is_empty() || selector.rules.contains(&finding.rule.id))
        && (selector.objects.is_empty() || selector.objects.iter().any(|pattern| pattern.matches(object)))
        && selector.paths.as_ref().is_none_or(|globs| {
            let file = repo::file_of(&finding.subject).or_else(|| object.template().map(Into::into));
            file.is_some_and(|file| globs.matches(&file, false)) || unit.is_some_and(|unit| globs.matches(unit, true))
        })
}
