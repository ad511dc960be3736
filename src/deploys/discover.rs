//! From a request and a snapshot to a [`Repository`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::cluster_repository::files_applied_by_hand;
use super::inventory::{FileRole, Inventory, InventoryFile};
use super::progress::RenderProgress;
use super::repository::{DeployOrigin, Deployable};
use super::variants::LooseChart;
use super::{DeployId, Repository, Request, Scope, flux_object, folder, listing};
use crate::base::parallel;
use crate::gitops::{
    OwnerKind, RootCandidate, RootForm, RootSearch, Tree, TreeContext, cluster_folder, may_write_owners,
};
use crate::manifest::{Object, Problem};
use crate::model::gap::Gap;
use crate::render::chart::ChartContents;
use crate::render::helmfile::{self, HelmfileRelease};
use crate::render::{ChartRecipe, Downloads, Recipe, RenderCache, RenderSettings, Renderer, kustomize};
use crate::source::{Read, Snapshot, paths};

/// What a run knows of its change before it looks at the repository.
#[derive(Clone, Default)]
pub struct Focus {
    /// The base commit, under `--base`.
    pub base: Option<Snapshot>,
    /// The names of the folders whose `Chart.yaml` has changed. Such a chart may be gone from this revision.
    pub changed_charts: Vec<String>,
    /// The roots of the base commit. One that a change breaks no longer looks like a root, but is still applied.
    pub former_roots: HashSet<PathBuf>,
    /// Otherwise a chart that writes no owners but HelmReleases is followed only if the run is about it, or about a chart
    /// that it mentions.
    pub follows_all_charts: bool,
}

struct Discovery<'a> {
    request: &'a Request,
    focus: &'a Focus,
    renderer: &'a Renderer,
    files: &'a Snapshot,
    inventory: &'a Inventory,
    scope: &'a Scope,
    /// The named paths, less the top of the repository.
    asked_for: Scope,
    charts: Vec<LooseChart>,
    releases: Vec<HelmfileRelease>,
    deployables: Vec<Deployable>,
    undeployed: Vec<Deployable>,
    in_sight: Vec<Object>,
}

impl Repository {
    pub fn of_work_tree(request: &Request) -> miette::Result<Self> {
        Self::discover(request, request.work_tree(), request.render_cache(), &Focus::default())
    }

    pub fn discover(
        request: &Request,
        files: Snapshot,
        cache: Arc<RenderCache>,
        focus: &Focus,
    ) -> miette::Result<Self> {
        let progress = RenderProgress::start(2);
        let mut listing = listing::list(&request.targets, request.project.as_deref(), &request.filter, &files);
        let setup = request.flux_object.as_deref().map(|file| flux_object::read(file, &request.demanded, &files));
        let setup = setup.transpose()?;
        let named = [request.targets.clone(), listing.add_aliases(&request.targets, &files)].concat();
        let mut scope = Scope::new(named.iter().cloned(), request.filter.clone());
        let inventory = progress.step("reading files", || Inventory::take(&listing.files, &scope, &files));
        if !inventory.charts.is_empty() || inventory.overlays.all().any(|inputs| !inputs.charts.is_empty()) {
            cache.tools.prepare_helm();
        }
        let mut overlays = inventory.named_overlays(&files, &request.targets, &scope);
        let is_stated_overlay = |root: &&PathBuf| kustomize::kustomization_in(&files, root).is_some();
        overlays.extend(
            request.gitops.roots.iter().filter(is_stated_overlay).filter(|it| scope.names(it)).map(PathBuf::as_path),
        );
        overlays.sort();
        overlays.dedup();
        let links = inventory.entries.iter().filter(|entry| entry.path != entry.real && scope.names(&entry.path));
        let links: Vec<&PathBuf> = links.map(|entry| &entry.real).collect();
        let inputs = overlays.iter().flat_map(|overlay| inventory.overlays.inputs(overlay));
        for path in links.into_iter().chain(&inventory.named_charts).chain(inputs) {
            scope.imply(path);
        }

        let settings = RenderSettings {
            mapped_charts: request.gitops.charts.clone(),
            kube_version: request.kube_version.clone(),
            stated_api_versions: request.api_versions.clone(),
            served_api_versions: inventory.api_versions().chain(request.facts.api_versions()).collect(),
            downloads: Downloads { session: cache.downloads.clone(), ..request.downloads() },
        };
        let renderer = Renderer::new(files.clone(), settings, cache);
        let is_top = |path: &PathBuf| listing.root.starts_with(path) || request.project.as_ref() == Some(path);
        let below_top = named.iter().filter(|path| !is_top(path)).cloned();
        let mut discovery = Discovery {
            request,
            focus,
            renderer: &renderer,
            files: &files,
            inventory: &inventory,
            scope: &scope,
            asked_for: Scope::new(below_top, request.filter.clone()),
            charts: Vec::new(),
            releases: Vec::new(),
            deployables: Vec::new(),
            undeployed: Vec::new(),
            in_sight: Vec::new(),
        };
        for source in &request.streams {
            discovery.add(DeployId::Stream(source.name().to_owned()), DeployOrigin::Stream(source.clone()));
        }
        discovery.read_helmfiles();
        discovery.read_charts(setup.as_ref().and_then(|setup| setup.owner.as_ref()));
        let is_lazy = focus.base.is_some() || !named.iter().any(is_top);
        let (tree, has_unfollowed_charts) =
            progress.step("following Flux and Argo CD objects", || discovery.tree(&listing.root, is_lazy));
        discovery.add_charts(&tree);
        listing.problems.extend(discovery.add_manifests(&tree, &overlays));
        for id in tree.ids() {
            let (cluster, owner) = (tree.clusters[tree[id].home].name.clone(), tree[id].owner.key.clone());
            discovery.add(DeployId::Owned { cluster, owner }, DeployOrigin::Owner(id));
        }
        let Discovery { deployables, undeployed, in_sight, .. } = discovery;
        let mut problems = listing.problems;
        problems.retain(|problem| scope.covers(&paths::absolute(Path::new(problem.location.source.name()))));
        let (request, root, writable) = (request.clone(), listing.root, request.writable());
        Ok(Self {
            request,
            files,
            renderer,
            root,
            scope,
            writable,
            tree,
            deployables,
            undeployed,
            problems,
            has_unfollowed_charts,
            setup,
            listed: listing.files,
            inventory,
            in_sight,
        })
    }
}

impl Discovery<'_> {
    fn add(&mut self, id: DeployId, origin: DeployOrigin) {
        self.deployables.push(Deployable::new(id, origin));
    }

    /// Whether the user wants this path judged even if nothing deploys it.
    fn is_asked_for(&self, path: &Path) -> bool {
        !self.request.waiters.is_empty() || self.asked_for.names(path) || self.focus.former_roots.contains(path)
    }

    fn read_helmfiles(&mut self) {
        for (path, read) in helmfile::read_all(self.renderer, &self.inventory.helmfiles) {
            self.releases.extend(read.releases);
            for gap in read.gaps {
                self.add(
                    DeployId::Release { helmfile: path.clone(), name: gap.reason.clone() },
                    DeployOrigin::Unread(gap),
                );
            }
        }
    }

    /// The charts that no overlay inflates and no helmfile releases. `owner` is the object of `--flux-object`.
    fn read_charts(&mut self, owner: Option<&Object>) {
        let inflated = self.inventory.overlays.all().flat_map(|inputs| &inputs.charts);
        let taken: HashSet<&PathBuf> = inflated.chain(self.releases.iter().map(|it| &it.recipe.chart)).collect();
        let charts = match self.request.states_values() || owner.is_some() {
            // Values on the command line are meant for the charts that are named there.
            true => Vec::from_iter(&self.inventory.named_charts),
            false => self.inventory.charts.iter().filter(|chart| !taken.contains(chart)).collect(),
        };
        let (request, files) = (self.request, self.files);
        self.charts = parallel::map(&charts, |chart| LooseChart::new(chart, request, owner, files))
            .into_iter()
            .flatten()
            .collect();
    }

    /// The tree, and whether it leaves out some charts that write HelmReleases.
    fn tree(&self, root: &Path, is_lazy: bool) -> (Tree, bool) {
        let request = self.request;
        let follows = request.flux_object.is_none();
        let objects: Vec<Object> = self.inventory.objects().filter(|_| follows).cloned().collect();
        let (options, facts, demanded) = (request.gitops.clone(), request.facts.clone(), request.demanded.clone());
        let context = Arc::new(TreeContext::new(options, facts, demanded, self.renderer.clone(), root, &objects));
        let (mut candidates, has_unfollowed_charts) =
            if follows { self.chart_candidates(is_lazy) } else { (Vec::new(), false) };
        if follows {
            candidates.extend(self.written_candidates());
        }
        let outputs = |path: &Path| {
            let of_chart =
                self.charts.iter().filter(|chart| chart.path == path).flat_map(|it| it.deploys(self.renderer));
            let of_chart = of_chart.map(|deploy| match deploy.id {
                DeployId::Chart { variant, .. } => (variant, deploy.rendered),
                _ => (None, deploy.rendered),
            });
            let releases =
                self.releases.iter().filter(|it| it.helmfile == path && self.writes_owners(&it.recipe, is_lazy));
            let of_helmfile = releases.map(|it| (Some(it.label()), self.renderer.render(&it.recipe.clone().into())));
            // With made-up values, an Application may name a path or a file that does not exist.
            of_chart.chain(of_helmfile).filter(|(_, rendered)| !rendered.has_made_up_values).collect()
        };
        let search = RootSearch { context, outputs: &outputs, is_asked_for: &|path| self.is_asked_for(path), is_lazy };
        (search.tree(&candidates), has_unfollowed_charts)
    }

    fn writes_owners(&self, recipe: &ChartRecipe, is_lazy: bool) -> bool {
        !may_write_owners(&ChartContents::of(self.renderer, recipe, !is_lazy)).is_empty()
    }

    /// The charts and helmfiles that may write owners, and whether some were left out as [`Focus`] allows.
    fn chart_candidates(&self, is_lazy: bool) -> (Vec<RootCandidate>, bool) {
        let contents = parallel::map(&self.charts, |chart| {
            chart.recipes().map(|recipe| ChartContents::of(self.renderer, recipe, false)).collect::<Vec<_>>()
        });
        let is_touched = |read: &Read| {
            self.scope.covers(read.path()) && self.focus.base.as_ref().is_none_or(|base| base.differs(read))
        };
        let touched: Vec<bool> =
            contents.iter().map(|own| own.iter().flat_map(|it| &it.reads).any(is_touched)).collect();
        let touched_charts = self.charts.iter().zip(&touched).filter(|(_, is_touched)| **is_touched);
        let mut names: Vec<&str> = touched_charts.map(|(chart, _)| paths::file_name(&chart.path)).collect();
        names.extend(self.focus.changed_charts.iter().map(String::as_str));
        let kinds = parallel::map(&contents, |own| own.iter().flat_map(may_write_owners).collect::<Vec<_>>());
        let (mut paths, mut has_unfollowed) = (Vec::new(), false);
        for (at, chart) in self.charts.iter().enumerate().filter(|(at, _)| !kinds[*at].is_empty()) {
            let is_wanted = touched[at]
                || self.focus.follows_all_charts
                || kinds[at].iter().any(|kind| *kind != OwnerKind::HelmRelease)
                || names.iter().any(|name| contents[at].iter().any(|own| own.mentions(name)));
            has_unfollowed |= !is_wanted;
            if is_wanted {
                paths.push(chart.path.clone());
            }
        }
        let releases = self.releases.iter().filter(|release| self.writes_owners(&release.recipe, is_lazy));
        paths.extend(releases.map(|release| release.helmfile.clone()));
        paths.dedup();
        let candidate = |path| RootCandidate { path, form: RootForm::Chart, manifests: Vec::new() };
        (paths.into_iter().map(candidate).collect(), has_unfollowed)
    }

    /// The outermost overlays and the plain files that hold owners, and the plain files beside the latter.
    fn written_candidates(&self) -> Vec<RootCandidate> {
        let Self { inventory, request, .. } = self;
        let is_followed = |kind: OwnerKind| kind.is_followed(&request.demanded);
        let has_owners = |entry: &&InventoryFile| entry.file.objects.iter().filter_map(OwnerKind::of).any(is_followed);
        let whole = || inventory.entries.iter().filter(|entry| entry.role != FileRole::Settings);
        let with_owners: HashSet<&PathBuf> = whole().filter(has_owners).map(|entry| &entry.real).collect();
        let plain = || whole().filter(|entry| entry.role == FileRole::Plain && !entry.file.objects.is_empty());
        let folders: HashSet<_> = plain().filter(has_owners).map(|entry| entry.real.parent()).collect();
        let mut seen = HashSet::default();
        let files = plain().filter(|entry| folders.contains(&entry.real.parent()) && seen.insert(&entry.real));
        let mut candidates = Vec::from_iter(files.map(|InventoryFile { real, .. }| {
            let manifests = with_owners.get(real).map(|_| real.clone()).into_iter().collect();
            RootCandidate { path: real.clone(), form: RootForm::File, manifests }
        }));

        let mut overlays = inventory.outermost_overlays(self.scope);
        overlays.extend(request.gitops.roots.iter().map(PathBuf::as_path));
        overlays.sort();
        overlays.dedup();
        let inflates_owners = |chart: &PathBuf| {
            inventory.charts.contains(chart)
                && self.writes_owners(&ChartRecipe { chart: chart.clone(), ..ChartRecipe::default() }, true)
        };
        let candidate = |overlay: &&Path| {
            let inputs = inventory.overlays.inputs(overlay);
            let manifests: Vec<PathBuf> =
                inputs.iter().filter(|it| with_owners.contains(*it)).map(|&it| it.clone()).collect();
            let has_owners = !manifests.is_empty() || inputs.into_iter().any(inflates_owners);
            has_owners.then(|| RootCandidate { path: self.files.real(overlay), form: RootForm::Overlay, manifests })
        };
        candidates.extend(parallel::map(&overlays, candidate).into_iter().flatten());
        candidates
    }

    /// A chart that an owner deploys is judged only as that, unless the user says how it is deployed too.
    fn add_charts(&mut self, tree: &Tree) {
        for chart in std::mem::take(&mut self.charts) {
            if !tree.claims(&chart.path) || chart.is_configured() || self.request.states_values() {
                self.add(
                    DeployId::Chart { path: chart.path.clone(), variant: None },
                    DeployOrigin::Chart(Box::new(chart)),
                );
            }
        }
        for release in std::mem::take(&mut self.releases) {
            let id = DeployId::Release { helmfile: release.helmfile.clone(), name: release.label() };
            self.add(id, DeployOrigin::Release(Box::new(release)));
        }
    }

    /// Adds the overlays and plain files that no owner deploys. Gives the syntax errors of the files that are deployed.
    fn add_manifests(&mut self, tree: &Tree, overlays: &[&Path]) -> Vec<Problem> {
        let (inventory, judges_all) = (self.inventory, !tree.names_its_manifests());
        let root_folders: HashSet<&Path> = tree.roots.iter().map(|root| root.folder.as_path()).collect();
        let roots: HashSet<&Path> = tree.roots.iter().map(|root| root.path.as_path()).collect();
        let is_deployed = |this: &Self, path: &Path| {
            judges_all
                || this.is_asked_for(path)
                || roots.contains(&*this.files.real(path))
                || tree.may_deploy(path)
                || this.request.gitops.roots.iter().any(|root| path.starts_with(root))
        };
        let by_hand = if judges_all { HashSet::default() } else { files_applied_by_hand(tree, inventory) };
        let mut built: HashSet<&PathBuf> = HashSet::default();
        for &overlay in overlays.iter().filter(|overlay| !tree.claims(overlay)) {
            let deployable =
                Deployable::new(DeployId::Overlay(overlay.to_owned()), DeployOrigin::Recipe(Recipe::overlay(overlay)));
            let inputs = inventory.overlays.inputs(overlay);
            // An overlay around a root may be a broken one, which fails to take in that root.
            if is_deployed(self, overlay)
                || root_folders.contains(overlay)
                || inputs.iter().any(|input| self.is_asked_for(input) || by_hand.contains(input.as_path()))
            {
                built.extend(inputs);
                self.deployables.push(deployable);
            } else {
                self.undeployed.push(deployable);
            }
        }

        let mut problems = Vec::new();
        let mut by_folder: BTreeMap<(&Path, bool), Vec<&InventoryFile>> = BTreeMap::new();
        for entry @ InventoryFile { path, real, role, file, .. } in &inventory.entries {
            let (folder, is_claimed) = (path.parent().unwrap_or(path), tree.claims(real));
            // A root with a syntax error no longer looks like one.
            let may_be_root = || {
                let text = file.source.text();
                cluster_folder(folder, &tree.context.checkout.root).is_some()
                    || root_folders.contains(folder)
                    || text.contains(".fluxcd.io/v")
                    || text.contains("argoproj.io/v")
            };
            let is_used = is_claimed
                || built.contains(real)
                || is_deployed(self, path)
                || entry.is_in_chart && *role != FileRole::Plain
                || !file.problems.is_empty() && may_be_root();
            let alone = DeployId::Files { folder: folder.to_owned(), variant: Some(path.clone()) };
            match file.all_gaps().into_iter().find(|gap| gap.problem.is_some()) {
                Some(gap) if !is_used => {
                    let reason = format!("nothing deploys it, and it is malformed at {}", gap.reason);
                    self.add(alone, DeployOrigin::Unread(Gap { reason, problem: None, ..gap }));
                    continue;
                }
                _ => problems.extend(file.problems.iter().cloned()),
            }
            match role {
                FileRole::Settings => {}
                FileRole::Plain if !is_claimed && !file.objects.is_empty() => {
                    by_folder.entry((folder, is_used)).or_default().push(entry)
                }
                FileRole::Plain if !is_claimed && is_used && !(file.gaps.is_empty() && file.problems.is_empty()) => {
                    self.add(alone, DeployOrigin::Recipe(Recipe::Files(vec![path.clone()])));
                }
                _ => self.in_sight.extend(file.objects.iter().cloned()),
            }
        }
        for ((folder, is_used), entries) in by_folder {
            let deployables = self.folder(folder, &entries);
            if is_used { &mut self.deployables } else { &mut self.undeployed }.extend(deployables);
        }
        problems
    }

    fn folder(&mut self, folder: &Path, entries: &[&InventoryFile]) -> Vec<Deployable> {
        let files: Vec<_> = entries.iter().map(|entry| entry.file.clone()).collect();
        let grouping = folder::group(&files);
        for (index, file) in files.iter().enumerate() {
            let is_dependable = |object: &&Object| !grouping.optional.contains(&index) || folder::is_supply(object);
            self.in_sight.extend(file.objects.iter().filter(is_dependable).cloned());
        }
        let mut seen = HashSet::default();
        let deployable = |members: &Vec<usize>| {
            let path = |member: &usize| entries[*member].path.clone();
            let own: Vec<&usize> = members.iter().filter(|member| seen.insert(**member)).collect();
            let distinct = own.iter().find(|member| grouping.optional.contains(member)).or(own.first());
            let variant = distinct.filter(|_| grouping.deploys.len() > 1).map(|member| path(member));
            let recipe = Recipe::Files(members.iter().map(path).collect());
            Deployable::new(DeployId::Files { folder: folder.to_owned(), variant }, DeployOrigin::Recipe(recipe))
        };
        grouping.deploys.iter().map(deployable).collect()
    }
}
