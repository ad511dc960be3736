//! What to render, and what came of it.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::Value;

use super::RemoteChart;
use super::chart::UpgradeQuirks;
use crate::manifest::{FieldPath, Object};
use crate::model::gap::{Cause, Gap, Loss};
use crate::model::release::UpgradeFailure;
use crate::source::{Read, WrittenAt, written_at};

/// All that decides a deploy's objects, besides the files that it names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Recipe {
    Helm(Box<ChartRecipe>),
    Kustomize {
        folder: PathBuf,
        /// Built in place of the folder's own kustomization.
        resources: Option<Vec<PathBuf>>,
        /// The fields that Flux or Argo CD adds to the kustomization.
        extra: Value,
        /// Flux writes the folder's kustomization anew before it builds it.
        is_rewritten: bool,
    },
    /// Plain manifests, as `kubectl apply -f` takes them.
    Files(Vec<PathBuf>),
}

impl Recipe {
    pub fn overlay(folder: &Path) -> Self {
        Self::Kustomize { folder: folder.to_owned(), resources: None, extra: Value::Null, is_rewritten: false }
    }

    /// The folder that kustomize builds.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Kustomize { folder, .. } => Some(folder),
            _ => None,
        }
    }

    pub fn chart(&self) -> Option<&ChartRecipe> {
        match self {
            Self::Helm(chart) => Some(chart),
            _ => None,
        }
    }
}

impl From<ChartRecipe> for Recipe {
    fn from(chart: ChartRecipe) -> Self {
        Self::Helm(Box::new(chart))
    }
}

/// The arguments of one `helm template`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ChartRecipe {
    /// A folder or an archive. It is empty for a `remote` chart.
    pub chart: PathBuf,
    pub remote: Option<RemoteChart>,
    pub release: String,
    pub namespace: String,
    pub value_files: Vec<ValuesFile>,
    /// Outranks `value_files`.
    pub values: Value,
    pub set: Vec<String>,
    pub set_string: Vec<String>,
    /// The chart's own `values.yaml` counts only if it is among `value_files`, as under Flux's `valuesFiles`.
    pub drops_defaults: bool,
    pub include_crds: bool,
    /// In place of the one that holds for the whole run.
    pub kube_version: Option<String>,
    /// Besides those that hold for the whole run.
    pub api_versions: Vec<String>,
    /// Its tool keeps a Helm release, so an upgrade may render differently. Argo CD and kustomize always install.
    pub has_upgrades: bool,
    /// The deploy has more values than these, so a refusal by its templates is to be expected.
    pub lacks_values: bool,
    /// Its release name and `set` come from waitlint's own flags or configuration.
    pub is_from_options: bool,
    pub skips_schema: bool,
}

impl ChartRecipe {
    pub fn of(chart: PathBuf) -> Self {
        Self { chart, ..Self::default() }
    }

    pub fn values_in_checkout(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.value_files.iter().filter_map(|file| match file {
            ValuesFile::InCheckout(file) => Some(file.as_path()),
            ValuesFile::InChart { .. } => None,
        })
    }

    /// The chart and the values files, where they are in the checkout.
    pub fn local_inputs(&self) -> impl Iterator<Item = &Path> {
        self.remote.is_none().then_some(self.chart.as_path()).into_iter().chain(self.values_in_checkout())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ValuesFile {
    InCheckout(PathBuf),
    /// A path from the top of the packaged chart.
    InChart {
        name: PathBuf,
        is_optional: bool,
    },
}

/// What a recipe gave.
#[derive(Clone, Debug, Default)]
pub struct Rendered {
    pub objects: Vec<Object>,
    /// What an upgrade renders, where that differs from an install.
    pub on_upgrade: Option<Box<Rendered>>,
    pub gaps: Vec<Gap>,
    /// The same recipe gives the same result for as long as these are unchanged.
    pub reads: Vec<Read>,
    /// The real paths of the files, overlays and charts that are judged as a part of it.
    pub inputs: Vec<PathBuf>,
    /// For each written object, the patch files that were applied to it, in order.
    pub patches: HashMap<WrittenAt, Vec<Object>>,
    /// It has a patch of any form.
    pub is_patched: bool,
    pub is_kustomized: bool,
    /// Its chart calls `lookup`.
    pub looks_up: bool,
    pub upgrade_failure: Option<UpgradeFailure>,
    /// The user's kustomize built it, so trying an edit on it is costly.
    pub is_external: bool,
    /// See [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// Some of the stand-ins are for values, and not only for dependencies.
    pub has_made_up_values: bool,
    /// The templates whose output the stand-ins for values cannot have changed.
    pub unaffected_templates: Vec<String>,
    /// Why Helm refused the chart, where values that nobody has stated may well be the cure.
    pub refusal: Option<Gap>,
    pub upgrade_quirks: UpgradeQuirks,
    /// The name and the values of each chart that could not be had.
    pub unseen_charts: Vec<(String, Value)>,
    pub unset_variables: Vec<UnsetVariable>,
}

/// A `${NAME}` with no default, which the Flux Kustomization that substitutes it does not set.
#[derive(Clone, Debug)]
pub struct UnsetVariable {
    pub object: Object,
    /// Its first use in the object.
    pub field: FieldPath,
    pub name: String,
}

impl From<Gap> for Rendered {
    fn from(gap: Gap) -> Self {
        Self { gaps: vec![gap], ..Self::default() }
    }
}

impl Rendered {
    pub fn has_lost(&self, loss: Loss) -> bool {
        self.gaps.iter().any(|gap| gap.loss == loss)
    }

    /// Whether `objects` is all that the deploy applies.
    pub fn is_complete(&self) -> bool {
        self.gaps.iter().all(|gap| gap.loss < Loss::Objects)
    }

    /// Whether the deploy tool would refuse to build it too.
    pub fn is_broken(&self) -> bool {
        self.gaps.iter().any(|gap| gap.cause == Cause::Malformed && gap.loss > Loss::Data)
    }

    /// Whether nothing could be rendered, even with stand-ins.
    pub fn has_failed(&self) -> bool {
        self.objects.is_empty() && self.stand_ins.is_empty() && !self.gaps.is_empty()
    }

    pub fn lacks_values(&self) -> bool {
        self.has_made_up_values || self.has_lost(Loss::Values)
    }

    /// The patch files that were applied to an object, the last one first.
    pub fn patches_of(&self, object: &Object) -> impl Iterator<Item = &Object> + use<'_> {
        written_at(object).and_then(|place| self.patches.get(&place)).into_iter().flatten().rev()
    }

    /// Adds a further part of the same deploy.
    pub fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.on_upgrade = self.on_upgrade.take().or(other.on_upgrade);
        self.gaps.extend(other.gaps);
        self.reads.extend(other.reads);
        self.inputs.extend(other.inputs);
        self.patches.extend(other.patches);
        self.is_patched |= other.is_patched;
        self.is_kustomized |= other.is_kustomized;
        self.looks_up |= other.looks_up;
        self.upgrade_failure = self.upgrade_failure.take().or(other.upgrade_failure);
        self.is_external |= other.is_external;
        self.stand_ins.extend(other.stand_ins);
        self.has_made_up_values |= other.has_made_up_values;
        self.unaffected_templates.extend(other.unaffected_templates);
        self.upgrade_quirks.renamed.extend(other.upgrade_quirks.renamed);
        self.upgrade_quirks.looked_up.extend(other.upgrade_quirks.looked_up);
        self.refusal = self.refusal.take().or(other.refusal);
        self.unseen_charts.extend(other.unseen_charts);
        self.unset_variables.extend(other.unset_variables);
    }
}
