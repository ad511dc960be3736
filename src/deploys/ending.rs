//! Tells a deploy that its tool refuses from one that is only unchecked.
//!
//! A gap with the cause `Malformed` says that the tool rejects what waitlint would give it. That is a refusal of the
//! real deploy only where the real inputs are all known.

use super::{Deploy, DeployId, Repository};
use crate::gitops::{NodeId, OwnerKind, STAND_IN};
use crate::manifest::Object;
use crate::model::gap::{Cause, Gap, Loss};
use crate::render::Recipe;
use crate::render::chart::ChartMetadata;
use crate::source::paths;

impl Repository {
    /// Why the deploy's tool refuses it. `predecessor` is the same deploy at the base: if that was built from inputs as
    /// incomplete as these, then the change is to blame, and not what is out of sight.
    pub fn refusals(&self, deploy: &Deploy, predecessor: Option<&Deploy>) -> Vec<Gap> {
        let rendered = &deploy.rendered;
        let malformed = |gap: &&Gap| gap.cause == Cause::Malformed;
        if deploy.id.is_plain() || rendered.refusal.is_none() && !rendered.gaps.iter().any(|gap| malformed(&gap)) {
            return Vec::new();
        }
        let was_built = predecessor.is_some_and(|old| !old.rendered.gaps.iter().any(|gap| malformed(&gap)));
        let has_known_inputs = self.has_known_inputs(deploy);
        // Flux and Argo CD take files from Git, where nothing can generate them first. An export may have left some out.
        let reads_git = deploy.node.is_some() && paths::is_checkout(&self.root);
        let is_certain = |gap: &&Gap| was_built || has_known_inputs && (reads_git || !gap.may_be_generated);
        let mut refusals: Vec<Gap> = deploy.unchecked().filter(|gap| malformed(&gap) && is_certain(&gap)).collect();
        // Argo CD reads a plain directory without kustomize, and takes an object that stands in it twice.
        if deploy.node.map(|id| &self.tree[id]).is_some_and(|node| {
            node.owner.kind == OwnerKind::Application && node.resolution.recipes.iter().any(is_scan)
        }) {
            refusals.retain(|gap| gap.problem.is_some());
        }
        let was_sound =
            predecessor.is_some_and(|old| old.rendered.gaps.is_empty() && old.rendered.stand_ins.is_empty());
        if refusals.is_empty() && was_sound {
            refusals.extend(rendered.refusal.clone());
        }
        refusals
    }

    /// [`Deploy::unchecked`]. Where the tool rejects inputs that may not be the real ones, the cause is those inputs.
    pub fn gaps_of(&self, deploy: &Deploy, predecessor: Option<&Deploy>) -> Vec<Gap> {
        let mut gaps: Vec<Gap> = deploy.unchecked().collect();
        if self.refusals(deploy, predecessor).is_empty() {
            for gap in gaps.iter_mut().filter(|gap| gap.cause == Cause::Malformed && gap.problem.is_none()) {
                if deploy.node.is_some() || gap.loss == Loss::Data {
                    gap.cause = Cause::Values;
                }
            }
        }
        gaps
    }

    fn has_known_inputs(&self, deploy: &Deploy) -> bool {
        match (deploy.node, &deploy.folder) {
            (Some(id), _) => self.is_fully_resolved(id),
            (None, Some(_)) if matches!(deploy.id, DeployId::Release { .. }) => true,
            // Beside what a repository says it deploys lie scaffolds and test data, which are not meant to build.
            (None, Some(folder)) => {
                let is_named = self.request.targets.iter().any(|target| target.starts_with(folder));
                let is_starter = ChartMetadata::of(&self.files, folder).name() == "<CHARTNAME>";
                !is_starter && (is_named || !self.tree.names_its_manifests())
            }
            (None, None) => false,
        }
    }

    /// Whether an owner is as its cluster has it, and its source holds just what the checkout does.
    fn is_fully_resolved(&self, id: NodeId) -> bool {
        let (tree, node) = (&self.tree, &self.tree[id]);
        let is_made_up = |above: NodeId| {
            let (rendered, written_by_chart) = (tree[above].rendered(), tree[above].owner.object.template().is_some());
            // Nothing says with which values a chart at the top is installed.
            written_by_chart && tree[above].parent.is_none() && tree.roots[tree[above].root].variant.is_none()
                || above != id && (rendered.lacks_values() || !rendered.stand_ins.is_empty())
        };
        let scans = node.resolution.recipes.iter().any(is_scan);
        let has_other_files = |source: &Object| {
            source["spec"].get("include").is_some() || scans && source["spec"].get("ignore").is_some()
        };
        let has_variable = |recipe: &Recipe| match recipe {
            Recipe::Kustomize { extra, .. } => extra["components"].to_string().contains("${"),
            _ => false,
        };
        let root = &tree.roots[node.root];
        let is_in_doubt = root.is_left_out
            || !root.rendered.stand_ins.is_empty()
            || !node.resolution.stand_ins.is_empty()
            || node.owner.object.name().contains(STAND_IN)
            || tree.lineage(id).any(is_made_up)
            || node.resolution.found.iter().any(has_other_files)
            || node.resolution.recipes.iter().any(has_variable);
        !is_in_doubt
    }
}

/// Whether the recipe builds the files of a folder that has no kustomization.
fn is_scan(recipe: &Recipe) -> bool {
    matches!(recipe, Recipe::Kustomize { resources: Some(_), .. })
}
