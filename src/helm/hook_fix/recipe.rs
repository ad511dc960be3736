//! The annotations that make an object a hook, and the objects that they do not suit.

use serde_json::Value;

use crate::cluster::CONVERTED_ANNOTATION;
use crate::manifest::{Edit, FieldChange, Fields, Object, field};

pub const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
pub const RELEASE_NAME: &str = "meta.helm.sh/release-name";
pub const RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";

/// Fields by which a custom resource asks for storage.
const STORAGE_FIELDS: [&str; 7] = [
    "persistence",
    "persistentVolumeClaim",
    "storage",
    "storageClass",
    "storageClassName",
    "volumeClaimTemplate",
    "volumeClaimTemplates",
];

/// There is no rollback event, whose failure jams the release, and no twin to delete the object on uninstall.
pub fn edits(object: &Object, release: &[Object], name: &str, namespace: &str) -> Vec<Edit> {
    let is_mounted = object.is("", "PersistentVolumeClaim")
        && release
            .iter()
            .any(|other| has_field(&other["spec"], &|key, value| key == "claimName" && value == object.name()));
    let weights =
        release.iter().filter_map(|other| other.annotation("helm.sh/hook-weight")?.trim().parse::<i64>().ok());
    let annotations = [
        ("helm.sh/hook", if is_mounted { "pre-install,pre-upgrade" } else { "post-install,post-upgrade" }),
        // Any value replaces the default, which deletes and recreates the object on each upgrade.
        ("helm.sh/hook-delete-policy", "never"),
        // Before the chart's own hooks, which may need it.
        ("helm.sh/hook-weight", &weights.fold(0, i64::min).saturating_sub(1).to_string()),
        (RESOURCE_POLICY, "keep"),
        // With these two and the label, Helm takes it back as an ordinary object when the post-renderer is left off.
        (RELEASE_NAME, name),
        (RELEASE_NAMESPACE, namespace),
        (CONVERTED_ANNOTATION, "hook"),
    ];
    let label = Edit {
        object: object.clone(),
        field: field!["metadata", "labels", "app.kubernetes.io/managed-by"],
        change: FieldChange::Set("Helm".into()),
    };
    annotations.into_iter().map(|(key, value)| Edit::annotate(object, key, value)).chain([label]).collect()
}

pub fn unsuitable(object: &Object) -> Option<&'static str> {
    if object.annotation("helm.sh/hook").is_some() {
        Some("it is one already.")
    } else if matches!(object.kind(), "Job" | "Pod") {
        Some("Helm waits for a Job or a Pod to finish, even as a hook.")
    } else if object.name().is_empty() {
        Some("it has no name.")
    } else {
        None
    }
}

pub fn is_kept(object: &Object) -> bool {
    object.annotation(RESOURCE_POLICY) == Some("keep")
}

/// Whether deleting it would lose more than its manifest says.
pub fn holds_data(object: &Object) -> bool {
    const KINDS: [&str; 6] = [
        "CustomResourceDefinition",
        "Namespace",
        "PersistentVolume",
        "PersistentVolumeClaim",
        "Secret",
        "VolumeSnapshot",
    ];
    KINDS.contains(&object.kind())
        || (!object.is("apps", "Deployment") && has_field(&object["spec"], &|key, _| STORAGE_FIELDS.contains(&key)))
}

fn has_field(value: &Value, matches: &dyn Fn(&str, &Value) -> bool) -> bool {
    value.entries().any(|(key, inner)| matches(key, inner) || has_field(inner, matches))
        || value.items().iter().any(|item| has_field(item, matches))
}
