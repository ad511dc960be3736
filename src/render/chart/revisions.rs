//! Where an upgrade differs from what `helm template` prints: it counts revisions, and its `lookup` finds objects.

use std::sync::LazyLock;

use regex::Regex;

use super::bundle::Bundle;
use super::contents::LoadedChart;
use super::helpers::calls;
use crate::manifest::{Object, ObjectRef};

static REVISION: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[\w$.]*\.Release\.Revision\b").ok());

/// The objects of a release that two offline renders cannot be compared on.
#[derive(Clone, Debug, Default)]
pub struct UpgradeQuirks {
    /// Their names hold the number of the revision.
    pub renamed: Vec<ObjectRef>,
    /// The Secrets and ConfigMaps whose templates may keep the data that the cluster has.
    pub looked_up: Vec<ObjectRef>,
}

impl UpgradeQuirks {
    /// Makes `previous` what an upgrade to `objects` would really replace.
    pub fn adjust(&self, previous: &mut [Object], objects: &[Object]) {
        if self.renamed.is_empty() && self.looked_up.is_empty() {
            return;
        }
        for old in previous {
            let is_same = |new: &ObjectRef| new.kind == old.kind() && new.name.as_deref() == Some(old.name());
            if self.renamed.iter().any(is_same) {
                let mut value = old.value().clone();
                value["metadata"]["name"] = format!("{}-previous", old.name()).into();
                *old = old.with_value(value);
            } else if self.looked_up.iter().any(is_same)
                && let Some(new) = objects.iter().find(|new| (new.kind(), new.name()) == (old.kind(), old.name()))
            {
                let mut value = old.value().clone();
                for part in ["data", "stringData", "binaryData"] {
                    let fields = value.get_mut(part).and_then(|data| data.as_object_mut()).into_iter().flatten();
                    for (key, kept) in fields.filter(|(key, _)| new[part].get(key).is_some()) {
                        *kept = new[part][key].clone();
                    }
                }
                *old = old.with_value(value);
            }
        }
    }
}

/// The chart as it renders in its second revision. Helm has no flag for that.
pub fn in_second_revision(bundle: &Bundle) -> Bundle {
    let mut bundle = bundle.clone();
    if let Some(revision) = &*REVISION {
        bundle.rewrite(&|text| revision.replace_all(text, "2").into_owned());
    }
    bundle
}

pub fn looked_up(chart: &LoadedChart, objects: &[Object]) -> Vec<ObjectRef> {
    let may_keep_data = |object: &&Object| {
        let template = object.template().and_then(|template| chart.template(template));
        template.is_some_and(|text| chart.reached_from(text).iter().any(|text| calls(text, &["lookup"])))
    };
    let immutable = objects.iter().filter(|object| object["immutable"] == true);
    immutable.filter(may_keep_data).map(Object::reference).collect()
}
