//! An owner's spec, with each reference looked up.

use std::path::PathBuf;

use super::PostBuild;
use crate::gitops::owner::ObjectName;
use crate::manifest::Object;
use crate::model::gap::{Gap, Loss};
use crate::render::Recipe;

#[derive(Default)]
pub struct Resolution {
    /// One for each source.
    pub recipes: Vec<Recipe>,
    /// What a set makes from its own template.
    pub generated: Vec<Object>,
    /// Present where Flux substitutes variables.
    pub post_build: Option<PostBuild>,
    /// The namespace of the objects that name none.
    pub namespace: Option<String>,
    pub gaps: Vec<Gap>,
    /// See [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// The files that went into it and are no input of a recipe: a Git generator's, or Argo CD's overrides.
    pub files: Vec<PathBuf>,
    /// The sources, ConfigMaps and Secrets that it read from its cluster.
    pub found: Vec<Object>,
    /// The objects that it would read, and that nothing deploys.
    pub missing: Vec<ObjectName>,
    /// The objects without which its controller applies nothing.
    pub requires: Vec<ObjectName>,
    /// The name of its source, and the folder of the checkout that stands for that.
    pub base: Option<(String, PathBuf)>,
    /// The name of a source and a path on its main branch, where nothing shows that the source is this checkout.
    pub unplaced: Option<(String, String)>,
    /// The tags and commits at which its sources have this checkout.
    pub pinned_revisions: Vec<String>,
    /// Folders in which it deploys something that could not be followed.
    pub unfollowed: Vec<PathBuf>,
    /// The files of its directory that `include` or `exclude` leaves out.
    pub filtered_out: Vec<PathBuf>,
    /// Charts that it deploys with other values than those in sight, and that are therefore judged by themselves too.
    pub loosely_held: Vec<PathBuf>,
    /// It is an ApplicationSet's, for clusters that are made up or may not be its own.
    pub has_stand_in_cluster: bool,
}

impl Resolution {
    pub fn lacks_values(&self) -> bool {
        self.gaps.iter().any(|gap| gap.loss == Loss::Values)
    }

    /// Whether both give the same objects from the same files, for owners that are the same.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.recipes, &self.post_build, &self.namespace) == (&other.recipes, &other.post_build, &other.namespace)
            && self.pinned_revisions == other.pinned_revisions
            && self.generated.iter().map(Object::value).eq(other.generated.iter().map(Object::value))
            && self.gaps.iter().map(|gap| &gap.reason).eq(other.gaps.iter().map(|gap| &gap.reason))
    }
}
