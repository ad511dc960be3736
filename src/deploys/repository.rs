//! One revision of a repository: all that it can deploy, each rendered when it is first wanted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashSet;

use super::inventory::Inventory;
use super::listing::is_candidate;
use super::progress::RenderProgress;
use super::variants::{LooseChart, idle_deployments};
use super::{Deploy, DeployId, Request, Scope};
use crate::base::disk::Bounds;
use crate::base::parallel;
use crate::gitops::{NodeId, Tree};
use crate::manifest::{Object, Problem, Source};
use crate::model::gap::{Gap, Loss};
use crate::model::release::{Operation, WaitSetup};
use crate::render::chart::ChartContents;
use crate::render::helmfile::HelmfileRelease;
use crate::render::{Recipe, Rendered, Renderer, kustomize};
use crate::source::{ManifestFile, Read, Snapshot, paths};

pub struct Repository {
    pub request: Request,
    pub files: Snapshot,
    pub(super) renderer: Renderer,
    /// The checkout, or else the folder that holds all that was named.
    pub root: PathBuf,
    pub scope: Scope,
    /// What a fix may write without its being named on the command line.
    pub writable: Bounds,
    pub tree: Tree,
    /// Those of the tree's nodes come last, in the order of the nodes.
    pub(super) deployables: Vec<Deployable>,
    /// The overlays, and the plain files, that nothing deploys.
    pub(super) undeployed: Vec<Deployable>,
    /// Of the files in scope that something deploys.
    pub problems: Vec<Problem>,
    /// Some charts that write HelmReleases were not followed, as [`super::Focus`] allows.
    pub has_unfollowed_charts: bool,
    /// From `--flux-object`.
    pub(super) setup: Option<WaitSetup>,
    pub(super) listed: BTreeSet<PathBuf>,
    pub(super) inventory: Inventory,
    /// The written objects that a deploy with no owner may count on.
    pub(super) in_sight: Vec<Object>,
}

/// What gives one deploy or, for a chart, one for each set of values.
pub(super) struct Deployable {
    /// For a chart, without a variant.
    pub id: DeployId,
    pub origin: DeployOrigin,
    deploys: OnceLock<Vec<Deploy>>,
}

pub(super) enum DeployOrigin {
    Stream(Arc<Source>),
    /// An overlay, or plain files.
    Recipe(Recipe),
    Chart(Box<LooseChart>),
    Release(Box<HelmfileRelease>),
    /// A file, or a part of a helmfile, that cannot be read far enough to give a recipe.
    Unread(Gap),
    Owner(NodeId),
}

impl Deployable {
    pub fn new(id: DeployId, origin: DeployOrigin) -> Self {
        Self { id, origin, deploys: OnceLock::new() }
    }

    pub fn node(&self) -> Option<NodeId> {
        match self.origin {
            DeployOrigin::Owner(id) => Some(id),
            _ => None,
        }
    }

    /// Empty until they are rendered.
    pub fn rendered_deploys(&self) -> &[Deploy] {
        self.deploys.get().map_or(&[], Vec::as_slice)
    }

    pub fn name(&self, tree: &Tree) -> String {
        match (&self.origin, &self.id) {
            (DeployOrigin::Owner(id), _) => tree.title(*id),
            (DeployOrigin::Recipe(Recipe::Files(files)), _) if files.len() == 1 => paths::name(&files[0]),
            (DeployOrigin::Release(release), _) => format!("{} ({})", paths::name(&release.helmfile), release.label()),
            (_, DeployId::Stream(name) | DeployId::Release { name, .. } | DeployId::Owned { cluster: name, .. }) => {
                name.clone()
            }
            (_, DeployId::Chart { path, .. } | DeployId::Overlay(path) | DeployId::Files { folder: path, .. }) => {
                paths::name(path)
            }
        }
    }
}

impl Repository {
    pub(super) fn position_of(&self, node: NodeId) -> usize {
        self.deployables.len() - self.tree.nodes.len() + node
    }

    pub fn id_of(&self, node: NodeId) -> &DeployId {
        &self.deployables[self.position_of(node)].id
    }

    /// Renders the deployables at these positions, side by side.
    pub(super) fn render(&self, positions: impl IntoIterator<Item = usize>) {
        let mut wanted: Vec<&Deployable> = positions.into_iter().map(|at| &self.deployables[at]).collect();
        wanted.retain(|deployable| deployable.deploys.get().is_none());
        let progress = RenderProgress::start(wanted.len());
        parallel::map(&wanted, |deployable| {
            progress.step(&deployable.name(&self.tree), || self.deploys_of(deployable))
        });
    }

    pub(super) fn deploys_of<'a>(&self, deployable: &'a Deployable) -> &'a [Deploy] {
        // Not `get_or_init`, whose lock would be held while rayon may run another task that wants the same.
        deployable.deploys.get().unwrap_or_else(|| {
            let deploys = self.render_anew(deployable);
            deployable.deploys.get_or_init(|| deploys)
        })
    }

    fn render_anew(&self, deployable: &Deployable) -> Vec<Deploy> {
        let deploy = |rendered| Deploy::new(deployable.id.clone(), deployable.name(&self.tree), rendered);
        vec![match &deployable.origin {
            DeployOrigin::Chart(chart) => return chart.deploys(&self.renderer),
            DeployOrigin::Stream(source) => {
                let file = ManifestFile::parse(source.clone());
                deploy(Arc::new(Rendered { gaps: file.all_gaps(), objects: file.objects, ..Rendered::default() }))
            }
            DeployOrigin::Recipe(recipe) => {
                Deploy { folder: recipe.folder().map(Path::to_owned), ..deploy(self.renderer.render(recipe)) }
            }
            DeployOrigin::Release(release) => Deploy {
                folder: Some(release.recipe.chart.clone()),
                namespace: Some(release.recipe.namespace.clone()),
                release: Some(release.recipe.release.clone()),
                values: Some(release.helmfile.clone()),
                helm_waits: Some(release.waits),
                ..deploy(Arc::new(release.render(&self.renderer)))
            },
            DeployOrigin::Unread(gap) => deploy(Arc::new(gap.clone().into())),
            DeployOrigin::Owner(id) => Deploy {
                node: Some(*id),
                namespace: self.tree[*id].resolution.namespace.clone(),
                release: self.tree[*id].charts().find(|chart| chart.has_upgrades).map(|chart| chart.release.clone()),
                ..deploy(self.tree.render(*id).clone())
            },
        }]
    }

    /// Whether its deploys would take a run of Helm that has not been made.
    pub(super) fn is_deferred(&self, deployable: &Deployable) -> bool {
        match deployable.origin {
            DeployOrigin::Chart(_) | DeployOrigin::Release(_) => deployable.deploys.get().is_none(),
            DeployOrigin::Owner(id) => self.tree[id].is_deferred(),
            _ => false,
        }
    }

    /// The text of its charts and their values.
    pub(super) fn contents_of(&self, deployable: &Deployable) -> Vec<ChartContents> {
        let contents = |recipe| ChartContents::of(&self.renderer, recipe, false);
        match &deployable.origin {
            DeployOrigin::Chart(chart) => chart.recipes().map(contents).collect(),
            DeployOrigin::Release(release) => vec![contents(&release.recipe)],
            DeployOrigin::Owner(id) => self.tree.chart_contents(*id),
            _ => Vec::new(),
        }
    }

    /// Whether it reads anything that passes `test`. Helm is not run for the answer.
    pub(super) fn reads_any(&self, deployable: &Deployable, test: impl Fn(&Read) -> bool) -> bool {
        let any_file = |files: &[PathBuf]| files.iter().any(|file| test(&Read::Path(file.clone())));
        let in_charts = || self.contents_of(deployable).iter().flat_map(|chart| &chart.reads).any(&test);
        match &deployable.origin {
            DeployOrigin::Stream(_) => true,
            DeployOrigin::Recipe(Recipe::Files(files)) => any_file(files),
            DeployOrigin::Recipe(recipe) => self.renderer.render(recipe).reads.iter().any(&test),
            DeployOrigin::Chart(_) => in_charts(),
            DeployOrigin::Release(release) => any_file(&release.inputs) || in_charts(),
            DeployOrigin::Unread(gap) => any_file(&[paths::absolute(Path::new(&gap.path))]),
            DeployOrigin::Owner(id) => {
                let node = &self.tree[*id];
                any_file(&node.resolution.files)
                    || node.rendered().reads.iter().any(&test)
                    || node.is_deferred() && in_charts()
            }
        }
    }

    /// The objects of a deploy's install or upgrade that the rules judge.
    pub fn judged_objects<'a>(
        &'a self,
        deploy: &'a Deploy,
        operation: Option<Operation>,
    ) -> impl Iterator<Item = &'a Object> {
        let rendered = deploy.rendered_for(operation);
        let flux_object = self.setup.as_ref().and_then(|setup| setup.owner.as_ref());
        rendered.objects.iter().filter(move |object| match deploy.node {
            Some(id) => self.tree[id].is_judged(object),
            None => !rendered.has_lost(Loss::Everything) && flux_object.is_none_or(|owner| !owner.same_origin(object)),
        })
    }

    /// Every overlay and owner that has been built, with its name and its objects.
    pub fn builds(&self) -> impl Iterator<Item = (&DeployId, String, &[Object])> {
        self.deployables.iter().filter_map(|deployable| {
            let rendered = match (deployable.node(), &deployable.id) {
                (Some(id), _) => self.tree[id].rendered(),
                (None, DeployId::Overlay(_)) => &self.deploys_of(deployable).first()?.rendered,
                _ => return None,
            };
            Some((&deployable.id, deployable.name(&self.tree), rendered.objects.as_slice()))
        })
    }

    /// The files of the overlays that are deployed, but that the named paths leave out.
    pub fn inputs_of_unnamed_overlays(&self) -> HashSet<&PathBuf> {
        let known: HashSet<&DeployId> = self.deployables.iter().chain(&self.undeployed).map(|it| &it.id).collect();
        let mut tops = self.inventory.outermost_overlays(&self.scope);
        tops.retain(|top| !known.contains(&DeployId::Overlay(top.to_path_buf())) && !self.tree.claims(top));
        tops.into_iter().flat_map(|top| self.inventory.overlays.inputs(top)).collect()
    }

    /// Whether there is a file or an overlay at `path` that does not build.
    pub(super) fn has_broken_root(&self, path: &Path) -> bool {
        let recipe =
            if self.files.is_file(path) { Recipe::Files(vec![path.to_owned()]) } else { Recipe::overlay(path) };
        let is_written = self.files.is_file(path) || kustomize::kustomization_in(&self.files, path).is_some();
        is_written && self.renderer.render(&recipe).is_broken()
    }

    pub fn is_piped(&self, object: &Object) -> bool {
        object.source().is_some_and(|source| self.request.streams.iter().any(|stream| Arc::ptr_eq(stream, source)))
    }

    /// Whether every Flux and Argo CD object among `deploys` was followed to its end, so that the tree's rules have said
    /// all that they could.
    pub fn is_tree_complete<'a>(&self, deploys: impl Iterator<Item = &'a Deploy>) -> bool {
        let mut owners =
            deploys.flat_map(|deploy| &deploy.rendered.objects).filter(|it| WaitSetup::owned_by(it).is_some());
        let is_whole = |id: NodeId| {
            !self.tree[id].is_deferred() && self.tree[id].rendered().gaps.iter().all(|it| it.absent.is_some())
        };
        self.tree.ids().all(is_whole) && owners.all(|owner| self.tree.nodes_of(owner).next().is_some())
    }

    /// Lines about the run that hold whatever it reaches.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::from_iter(self.renderer.cache.tools.remark_on_cache());
        if self.inventory.named_charts.is_empty() && !(self.request.values.is_empty() && self.request.set.is_empty()) {
            remarks.push("--values and --set had no chart to apply to".to_owned());
        }
        if !self.request.targets.is_empty() {
            remarks.extend(idle_deployments(&self.inventory.charts, &self.request, &self.files));
        }
        remarks
    }

    /// See [`crate::render::Tools::failures`].
    pub fn tool_failures(&self) -> Vec<String> {
        self.renderer.cache.tools.failures()
    }

    /// Whether a file that may hold manifests lies in what was named, and yet was left out of the listing.
    pub fn is_passed_over(&self, file: &Path) -> bool {
        is_candidate(file)
            && !self.listed.contains(file)
            && self.scope.names(file)
            && self.files.is_file(file)
            && !file.iter().any(|name| name == "node_modules")
    }
}
