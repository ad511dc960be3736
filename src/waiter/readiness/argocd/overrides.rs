//! The health scripts in `argocd-cm`.

use serde_json::Value;

use super::{IGNORE_HEALTH, fits};
use crate::catalog::Entry;
use crate::manifest::{Fields, Object};
use crate::waiter::readiness::{Judgement, Verdict, truth};

/// The script for a kind: from its own key, else from `resource.customizations`, where an exact match beats a wildcard.
pub fn script(settings: &Object, group: &str, kind: &str) -> Option<String> {
    let data = &settings["data"];
    let key = |separator: char| if group.is_empty() { kind.to_owned() } else { format!("{group}{separator}{kind}") };
    let own = data[format!("resource.customizations.health.{}", key('_'))].text();
    if !own.is_empty() {
        return Some(own.to_owned());
    }
    let combined = data["resource.customizations"].as_str().filter(|text| text.contains(kind) || text.contains('*'))?;
    let all: Value = serde_saphyr::from_str(combined).ok()?;
    let key = key('/');
    let scripts = all.entries().filter_map(|(pattern, settings)| Some((pattern, settings["health.lua"].stated()?)));
    let fitting = scripts.filter(|(pattern, _)| **pattern == key || fits(pattern, &key));
    fitting.min_by_key(|(pattern, _)| (**pattern != key, *pattern)).map(|(_, script)| script.to_owned())
}

pub fn judge(script: &str, object: &Value, entry: Option<&Entry>) -> Judgement {
    // Detect a script that always returns Healthy, the usual workaround for a status that never comes.
    let can_hold = ["Progressing", "Degraded", "Suspended", "Missing", "Unknown"].iter().any(|it| script.contains(it));
    let reads_status = script.contains("obj.status");
    if script.contains("Healthy") && !(can_hold && script.contains("obj")) && !reads_status {
        return Verdict::Pass.because("its script in argocd-cm always says Healthy");
    }
    if script.contains(IGNORE_HEALTH) && object["metadata"]["annotations"][IGNORE_HEALTH] == "true" {
        return Verdict::Pass.because("its script in argocd-cm honours its annotation");
    }
    truth::trusted(object, entry, "its script in argocd-cm")
}
