//! The `ignoreDifferences` of an Application and of `argocd-cm`, whose fields `RespectIgnoreDifferences` leaves alone.

use serde_json::Value;

use super::project::matches;
use crate::manifest::{Fields, Object};

const KEY_PREFIX: &str = "resource.customizations.ignoreDifferences.";

/// The kinds, as patterns of a group and a kind, that have a field whose differences are ignored.
pub struct IgnoredKinds(Vec<(String, String)>);

impl IgnoredKinds {
    pub fn new(application_spec: &Value, argocd_cm: Option<&Object>) -> Self {
        let rules = application_spec["ignoreDifferences"].items().iter();
        let mut kinds = Self(rules.map(|rule| ("*".to_owned(), rule["kind"].text().to_owned())).collect());
        let Some(data) = argocd_cm.map(|settings| &settings["data"]) else { return kinds };
        for (key, _) in data.entries() {
            match key.strip_prefix(KEY_PREFIX) {
                Some("all") => kinds.add("*_*", '_'),
                Some(name) => kinds.add(name, '_'),
                None => {}
            }
        }
        let combined: Value = serde_saphyr::from_str(data["resource.customizations"].text()).unwrap_or_default();
        for (name, _) in combined.entries().filter(|(_, settings)| !settings["ignoreDifferences"].is_null()) {
            kinds.add(name, '/');
        }
        kinds
    }

    fn add(&mut self, name: &str, separator: char) {
        let (group, kind) = name.split_once(separator).unwrap_or(("", name));
        self.0.push((group.to_owned(), kind.to_owned()));
    }

    pub fn cover(&self, object: &Object) -> bool {
        self.0.iter().any(|(group, kind)| matches(group, object.group()) && matches(kind, object.kind()))
    }
}
