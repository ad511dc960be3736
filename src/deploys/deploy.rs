//! One deploy, and its identity.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::gitops::{NodeId, ObjectName};
use crate::model::gap::Gap;
use crate::model::release::Operation;
use crate::render::Rendered;

/// What makes a deploy the same one in another revision. It does not depend on what else the repository holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DeployId {
    /// What a Flux or Argo CD object applies. `cluster` is the one that the owner lives in.
    Owned {
        cluster: String,
        owner: ObjectName,
    },
    /// A chart that nothing owns. `variant` is its environment or values file.
    Chart {
        path: PathBuf,
        variant: Option<String>,
    },
    /// A helmfile's release in one environment.
    Release {
        helmfile: PathBuf,
        name: String,
    },
    Overlay(PathBuf),
    /// The plain manifests of a folder. Where they make several deploys, `variant` is a file that only this one has.
    Files {
        folder: PathBuf,
        variant: Option<PathBuf>,
    },
    /// Piped text, by its name.
    Stream(String),
}

/// Objects that one tool applies together.
pub struct Deploy {
    pub id: DeployId,
    /// What a report calls it.
    pub name: String,
    pub rendered: Arc<Rendered>,
    /// The folder or archive of its chart, or the folder of its overlay, unless it has an owner.
    pub folder: Option<PathBuf>,
    pub node: Option<NodeId>,
    /// The namespace of the objects that name none, where it is known.
    pub namespace: Option<String>,
    /// The name of its Helm release.
    pub release: Option<String>,
    /// The file that sets it apart from the other deploys of its chart.
    pub values: Option<PathBuf>,
    /// Its chart has values files for testing, and all of them were rendered.
    pub has_all_variants: bool,
    /// Helm's `--wait` and `--wait-for-jobs`, where a helmfile says.
    pub helm_waits: Option<(bool, bool)>,
}

impl DeployId {
    /// The same deploy in a copy of the folder `from` at `to`.
    pub fn moved(&self, from: &Path, to: &Path) -> Self {
        let moved = |path: &PathBuf| path.strip_prefix(from).map_or_else(|_| path.clone(), |inside| to.join(inside));
        match self {
            Self::Chart { path, variant } => Self::Chart { path: moved(path), variant: variant.clone() },
            Self::Release { helmfile, name } => Self::Release { helmfile: moved(helmfile), name: name.clone() },
            Self::Overlay(path) => Self::Overlay(moved(path)),
            Self::Files { folder, variant } => {
                Self::Files { folder: moved(folder), variant: variant.as_ref().map(moved) }
            }
            Self::Owned { .. } | Self::Stream(_) => self.clone(),
        }
    }

    /// Whether Helm itself releases it, as opposed to Flux or Argo CD.
    pub fn is_chart(&self) -> bool {
        matches!(self, Self::Chart { .. } | Self::Release { .. })
    }

    /// Whether its objects are applied as they are written.
    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Files { .. } | Self::Stream(_))
    }
}

impl Deploy {
    pub(super) fn new(id: DeployId, name: String, rendered: Arc<Rendered>) -> Self {
        let (folder, node, namespace, release, values, has_all_variants, helm_waits) = Default::default();
        Self { id, name, rendered, folder, node, namespace, release, values, has_all_variants, helm_waits }
    }

    pub fn rendered_for(&self, operation: Option<Operation>) -> &Rendered {
        self.rendered.on_upgrade.as_deref().filter(|_| operation == Some(Operation::Upgrade)).unwrap_or(&self.rendered)
    }

    /// The gaps that a report lists as unchecked. An absent path is a finding instead, and a plain file's syntax error
    /// is reported as such.
    pub fn unchecked(&self) -> impl Iterator<Item = Gap> {
        let is_listed = |gap: &&Gap| gap.absent.is_none() && !(self.id.is_plain() && gap.problem.is_some());
        let placed = |gap: &Gap| match self.id {
            DeployId::Overlay(_) => gap.clone().at(&self.name),
            _ => gap.clone(),
        };
        self.rendered.gaps.iter().filter(is_listed).map(placed)
    }
}
