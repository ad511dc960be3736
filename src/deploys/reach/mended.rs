//! A deploy that the base could not build had no findings there. A change that only mends it is not to blame for those
//! that then appear.

use std::path::PathBuf;

use foldhash::HashSet;

use super::{Reach, ReachedDeploy};
use crate::render::{Rendered, kustomize};

impl<'a> Reach<'a> {
    /// If the change only mends a deploy, the files whose findings are new all the same: the mended file, and those that
    /// it now takes in. A change to any second file that goes into the deploy may have brought a fault of its own.
    pub fn mending_files(&self, reached: &ReachedDeploy) -> Option<HashSet<&'a PathBuf>> {
        // An owner below a broken one may still have a predecessor, which the base then took for a root.
        let was_broken = reached.was_broken || reached.deploy.node.is_some_and(|node| self.was_hidden(node));
        let (base, tree) = (self.base.filter(|_| was_broken)?, &self.repository.tree);
        let mut builds: Vec<&Rendered> = vec![&reached.deploy.rendered];
        if let Some(node) = reached.deploy.node {
            builds.extend(tree.lineage(node).map(|id| tree[id].rendered()));
            builds.push(&tree.roots[tree[node].root].rendered);
        }
        let [file] = base.files.changed_files(builds.iter().flat_map(|build| &build.reads))[..] else { return None };
        let mut files = HashSet::from_iter([file]);
        let was_readable = kustomize::is_kustomization_name(file) && base.files.values(file).is_ok();
        if let Some(folder) = file.parent().filter(|_| was_readable) {
            let before: HashSet<&PathBuf> = base.inventory.overlays.inputs(folder).into_iter().collect();
            files.extend(
                self.repository.inventory.overlays.inputs(folder).into_iter().filter(|input| !before.contains(input)),
            );
        }
        let mut owners = reached.deploy.node.into_iter().flat_map(|node| tree.lineage(node));
        let has_edited_owner =
            owners.any(|id| tree[id].written.as_ref().is_some_and(|written| files.contains(written)));
        (!has_edited_owner && !builds.iter().any(|build| build.is_broken())).then_some(files)
    }
}
