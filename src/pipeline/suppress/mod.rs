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

use crate::model::finding::Finding;
use crate::pipeline::config::Config;

pub fn is_ignored(finding: &Finding, config: &Config, unit: Option<&Path>) -> bool {
    config.ignores.last_match(finding, unit).is_some()
}

/// The finding at its configured severity, unless the configuration ignores it. `unit` is its chart or overlay.
pub fn configured(mut finding: Finding, config: &Config, unit: Option<&Path>) -> Option<Finding> {
    if is_ignored(&finding, config, unit) {
        return None;
    }
    if let Some(severity) = config.severities.last_match(&finding, unit) {
        finding.severity = *severity;
    }
    Some(finding)
}
