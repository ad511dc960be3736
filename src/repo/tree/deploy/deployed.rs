//! What an owner applies, and what of that could not be followed.

use std::path::PathBuf;

use serde_json::Value;

use crate::manifest::Object;
use crate::model::unchecked::{Cause, Unchecked};
use crate::repo::kustomize::{self, Build, Lack};
use crate::repo::tree::owner::Key;

#[derive(Default)]
pub struct Deployed {
    pub objects: Vec<Object>,
    /// What an upgrade applies, where that differs from an install.
    pub on_upgrade: Option<Vec<Object>>,
    /// Of the objects that name none.
    pub namespace: Option<String>,
    /// `objects` is all that it applies.
    pub complete: bool,
    /// It does not build, so even those may not be what it applies.
    pub is_unsound: bool,
    /// The files, overlays and charts that it is made from.
    pub inputs: Vec<PathBuf>,
    /// What else bears on it, and is not judged as part of it: a Git generator's files, or Argo CD's overrides.
    pub settings_files: Vec<PathBuf>,
    /// The merge patches that are files.
    pub patches: Vec<Object>,
    /// It has a patch of any form.
    pub is_patched: bool,
    /// A [`kustomize::Swap`] has no effect on it.
    pub opaque: bool,
    pub gaps: Vec<Gap>,
    /// See [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// See [`crate::model::release::Unit::refusal`].
    pub refusal: Option<String>,
    /// The sources, values and variables that it reads from its cluster.
    pub reads: Vec<Object>,
    /// Those that it would read, and that nothing deploys.
    pub missing: Vec<Key>,
    /// The objects without which its controller applies nothing.
    pub requires: Vec<Key>,
    /// It was rendered without some of its values.
    pub lacks_values: bool,
    /// It holds variables whose values are not known.
    pub lacks_variables: bool,
    /// It is an ApplicationSet's, for clusters that are made up or may not be its own.
    pub has_stand_in_cluster: bool,
    /// The source that it comes from, and the folder that stands for that.
    pub base: Option<(String, PathBuf)>,
    pub chart: Option<PathBuf>,
    /// The name of its Helm release.
    pub release: Option<String>,
    /// The name and the values of each chart that could not be had.
    pub unseen_charts: Vec<(String, Value)>,
}

/// Something that could not be followed.
#[derive(Clone, Debug)]
pub struct Gap {
    pub cause: Cause,
    pub reason: String,
    pub cure: Option<String>,
    /// Set where the deploy tool will not find it either. That is a finding, and nothing unchecked.
    pub absent: Option<AbsentPath>,
}

/// A path that a source lacks, although the source is this checkout.
#[derive(Clone, Debug)]
pub struct AbsentPath {
    /// As the owner has it.
    pub written: String,
    pub place: PathBuf,
    /// More than the source's other paths shows that it is this checkout.
    pub is_certain: bool,
}

impl Gap {
    pub fn remote(reason: impl Into<String>) -> Self {
        Self { cause: Cause::Remote, reason: reason.into(), cure: None, absent: None }
    }

    pub fn values(reason: impl Into<String>) -> Self {
        Self { cause: Cause::Values, ..Self::remote(reason) }
    }

    pub fn unsupported(reason: impl Into<String>) -> Self {
        Self { cause: Cause::Unsupported, ..Self::remote(reason) }
    }

    pub fn malformed(reason: impl Into<String>) -> Self {
        Self { cause: Cause::Malformed, ..Self::remote(reason) }
    }

    pub fn cure(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }
}

impl From<Unchecked> for Gap {
    fn from(Unchecked { cause, reason, cure, .. }: Unchecked) -> Self {
        Self { cause, reason, cure, absent: None }
    }
}

impl Deployed {
    pub fn absorb(&mut self, build: &Build) {
        self.objects.extend(build.objects.iter().cloned());
        self.inputs.extend(build.inputs.iter().cloned());
        self.patches.extend(build.patches.iter().cloned());
        self.stand_ins.extend(build.stand_ins.iter().cloned());
        self.unseen_charts.extend(build.unrendered_charts.iter().map(|name| (name.clone(), Value::Null)));
        self.is_patched |= build.is_patched;
        self.opaque |= build.external;
        if let Some(failure) = &build.failure {
            self.complete &= failure.lack == Lack::Data;
            self.is_unsound |= failure.lack == Lack::Unknown;
            self.gaps.push(Gap { cause: failure.cause, cure: failure.cure.clone(), ..Gap::remote(&failure.reason) });
        }
    }

    pub(super) fn fall_short(&mut self, gap: Gap) {
        self.complete = false;
        self.gaps.push(gap);
    }

    /// Flux's `commonMetadata`, which reaches each object's own metadata and no pod template.
    pub(super) fn add_common_metadata(&mut self, common: &Value) {
        for object in self.objects.iter_mut().filter(|_| common.is_object()) {
            let mut value = object.value().clone();
            for part in ["labels", "annotations"] {
                kustomize::add_pairs(&mut value, &format!("metadata/{part}"), true, &common[part]);
            }
            *object = object.with_value(value);
        }
    }
}
