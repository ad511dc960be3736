//! What the cluster does with a change.

use serde_json::Value;

use crate::manifest::Fields;

/// Whether a MutatingWebhookConfiguration takes pods.
pub fn mutates_pods(configuration: &Value) -> bool {
    let mut rules = configuration["webhooks"].items().iter().flat_map(|webhook| webhook["rules"].items());
    rules.any(|rule| rule["resources"].texts().any(|resource| matches!(resource, "pods" | "*" | "*/*")))
}
