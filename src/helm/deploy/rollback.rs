//! Tries the writes of a rollback, which has no chart to render: its manifests are those of a stored revision.

use serde_json::json;

use super::{ReleaseAccess, Wrapper, arguments};
use crate::cluster::{StoredRelease, WriteFlags};
use crate::helm::{HOOK_ANNOTATION, PostRendered};
use crate::manifest::{self, Object};

impl Wrapper<'_> {
    /// Nothing where the revisions cannot be read. Helm will then say what is wrong.
    pub(super) fn review_rollback(&self) -> Option<PostRendered> {
        let ReleaseAccess { cluster, driver, before } = self.access.as_ref().ok()?;
        let (name, latest) = (self.asked.line.release()?, before.last()?.number);
        let read = |number| cluster.revision(name, number, *driver).ok().flatten();
        let target = read(arguments::rollback_target(&self.asked.line, latest)?)?;
        let stored = StoredRelease { is_server_side: target.is_server_side(), replaced: Some(read(latest)?) };
        let documents: Vec<String> = target.readable_objects().iter().filter_map(as_upgrade).collect();
        // A rollback does not ask who owns an object.
        let flags = WriteFlags { takes_ownership: true, ..self.asked.write_flags() };
        let renderer = self.post_renderer(&self.asked);
        let mut rendered = renderer.run_over(documents.join("---\n").into_bytes(), Some(stored), flags).ok()?;
        // Nothing can be fixed in a stored revision, and its warnings were shown when it was deployed.
        rendered.report = rendered.errors();
        rendered.report.findings.retain(|finding| !finding.is_fixed());
        Some(rendered)
    }
}

/// The model plays installs and upgrades. A rollback is an upgrade that runs the rollback's hooks and no others.
fn as_upgrade(object: &Object) -> Option<String> {
    let mut value = object.full_value().clone();
    if let Some(events) = object.annotation(HOOK_ANNOTATION) {
        let moments = events.split(',').filter_map(|event| event.trim().strip_suffix("-rollback"));
        let events: Vec<String> = moments.map(|moment| format!("{moment}-upgrade")).collect();
        if events.is_empty() {
            return None;
        }
        json_patch::merge(&mut value, &json!({"metadata": {"annotations": {HOOK_ANNOTATION: events.join(",")}}}));
    }
    Some(manifest::to_yaml(&value))
}
