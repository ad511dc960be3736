//! Argo CD's health, as in v3.5: a script in `argocd-cm`, else a bundled script, else a rule written in Go.
//!
//! No Lua is run. Scripts for built-in kinds are reimplemented, and the others are predicted from catalogue samples.

mod bundled;
mod native;
mod overrides;

pub use bundled::has_bundled_script;
pub use overrides::script as health_script;
use serde_json::Value;

use super::live::{DELETING, StatusView};
use super::{Judgement, Verdict};
use crate::catalog::{ArgoHealth, Entry};
use crate::manifest::Object;

/// Argo CD reads this annotation only for the application's health. Waves and hooks ignore it.
pub const IGNORE_HEALTH: &str = "argocd.argoproj.io/ignore-healthcheck";

/// Argo CD's health, or `None` if it has no check for the kind. A script in `argocd_cm` is assumed to be correct.
pub fn argocd(object: &Value, entry: Option<&Entry>, argocd_cm: Option<&Object>) -> Option<Judgement> {
    let live = StatusView::new(object);
    if live.is_deleting() {
        return Some(Verdict::Wait.because(DELETING));
    }
    if let Some(script) = argocd_cm.and_then(|settings| health_script(settings, live.group, live.kind)) {
        return Some(overrides::judge(&script, object, entry));
    }
    native::judge(live).or_else(|| bundled::judge(object, entry))
}

impl From<ArgoHealth> for Verdict {
    fn from(health: ArgoHealth) -> Self {
        match health {
            ArgoHealth::Healthy => Self::Pass,
            ArgoHealth::Progressing | ArgoHealth::Suspended => Self::Wait,
            ArgoHealth::Degraded => Self::Fail,
            ArgoHealth::Unknown => Self::Unknown,
        }
    }
}

/// Whether `text` fits a pattern in which `*` stands for any run of characters.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1))).is_some()
}
