//! The steps from a [`Request`] to its units.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::file::File;
use super::file_cache::Files;
use super::helm::Helm;
use super::inventory::{Entry, Inventory, Role};
use super::progress::Progress;
use super::{Discovery, Provenance, Request, Scope, Tracer, Users, folder, follow, overlay_build, paths, render, walk};
use crate::base::disk::Bounds;
use crate::manifest::{Depth, Object, Problem};
use crate::model::finding::Unchecked;
use crate::model::release::{OtherObjects, Unit, WaitSetup};
use crate::repo::tree::{self, Tree};

struct Search<'a> {
    request: &'a Request,
    inventory: &'a Inventory,
    helm: &'static Helm,
    progress: Progress,
    /// From `--flux-object`.
    setup: Option<WaitSetup>,
    scope: Scope,
    tracer: Tracer,
    tree: Tree<'static>,
    units: Vec<(Unit, Provenance)>,
    /// Objects that other units may count on.
    in_sight: Vec<Object>,
    /// With the chart, overlay or file that each is about, since the tree may yet claim that.
    unchecked: Vec<(PathBuf, Unchecked)>,
    problems: Vec<Problem>,
}

pub fn discover(request: &Request) -> miette::Result<Discovery> {
    let progress = Progress::start();
    let named = Files::within(Bounds::new(request.targets.iter().chain(&request.flux_object)));
    let listing = walk::list(&request.targets, request.project.as_deref(), &request.filter, &named);
    let files = Arc::new(Files::within(readable(request, &listing)).with_drafts(request.drafts.clone()));
    let setup =
        request.flux_object.as_deref().map(|file| follow::flux_object(file, &request.demanded, &files)).transpose()?;
    let mut scope = Scope::new(request.targets.iter().cloned(), request.filter.clone());
    progress.expect(1);
    let inventory = progress.step("reading files", || Inventory::take(&listing.files, &scope, &files));
    let links: Vec<&Entry> =
        inventory.entries.iter().filter(|entry| entry.path != entry.real && scope.names(&entry.path)).collect();
    links.iter().map(|entry| &entry.real).chain(&inventory.charts).for_each(|path| scope.imply(path));

    // The tree borrows the renderer, and both are handed to the caller, which keeps them until the process ends.
    let helm: &'static Helm = Box::leak(Box::new(Helm::new(request.time_limit)));
    let options = tree::Options { root: listing.root.clone(), ..request.gitops.clone() };
    let mut search = Search {
        request,
        inventory: &inventory,
        helm,
        progress,
        setup,
        scope,
        tracer: Tracer::new(files.clone(), helm, request.streams.clone()),
        tree: Tree::new(options, files, helm),
        units: Vec::new(),
        in_sight: Vec::new(),
        unchecked: Vec::new(),
        problems: listing.problems,
    };
    let overlays = inventory.named_overlays(&request.targets, &search.scope);
    search.add_streams();
    search.follow(inventory.objects().cloned().chain(search.objects(0)).collect());
    let first_rendered = search.units.len();
    search.add_charts();
    search.add_overlays(&overlays);
    // A chart or an overlay may itself give Applications or HelmReleases.
    search.follow(search.objects(first_rendered).collect());
    search.add_folders();
    Ok(search.finish(&overlays, listing.root))
}

fn readable(_: &Request, _: &walk::Listing) -> Bounds {
    Bounds::new(["/"])
}

impl Search<'_> {
    fn owner(&self) -> Option<&Object> {
        self.setup.as_ref()?.owner.as_ref()
    }

    fn objects(&self, first_unit: usize) -> impl Iterator<Item = Object> {
        self.units.iter().skip(first_unit).flat_map(|(unit, _)| unit.objects.iter().cloned())
    }

    fn follow(&mut self, mut objects: Vec<Object>) {
        objects.retain(|object| follow::is_followed(object, &self.request.demanded));
        if self.setup.is_none() && !objects.is_empty() {
            self.progress.expect(1);
            self.progress.step("following Flux and Argo CD objects", || self.tree.follow(&objects));
        }
    }

    /// Whether the tree judges it. Values on the command line ask for a chart as they give it, whoever owns it.
    fn is_claimed(&self, path: &Path) -> bool {
        let has_own_values = !(self.request.values.is_empty() && self.request.set.is_empty());
        self.tree.claims(path) && !(has_own_values && self.inventory.charts.contains(path))
    }

    fn add_streams(&mut self) {
        for source in &self.request.streams {
            let file = File::parse(source.clone(), Depth::Checked);
            self.problems.extend(file.problems);
            self.unchecked.extend(file.unchecked.into_iter().map(|unchecked| (PathBuf::new(), unchecked)));
            let unit = Unit { name: source.name().to_owned(), objects: file.objects, ..Unit::default() };
            self.units.push((unit, Provenance::Stream));
        }
    }

    fn add_charts(&mut self) {
        let charts: Vec<&PathBuf> = self.inventory.charts.iter().filter(|chart| !self.is_claimed(chart)).collect();
        let (request, owner, helm, progress) = (self.request, self.owner(), self.helm, &self.progress);
        let rendered: Vec<_> =
            charts.par_iter().map(|chart| render::chart(chart, request, owner, helm, progress)).collect();
        for (chart, rendered) in charts.into_iter().zip(rendered) {
            self.units.extend(rendered.units);
            self.unchecked.extend(rendered.unchecked.into_iter().map(|unchecked| (chart.clone(), unchecked)));
        }
    }

    fn add_overlays(&mut self, folders: &[&Path]) {
        let overlays = &self.inventory.overlays;
        let folders: Vec<&Path> = folders.iter().copied().filter(|folder| !self.is_claimed(folder)).collect();
        let (progress, limit) = (&self.progress, self.request.time_limit);
        progress.expect(folders.len());
        let build = |folder: &&Path| {
            progress.step(&paths::name(folder), || overlay_build::build(folder, &overlays.family(folder), limit))
        };
        let builds: Vec<_> = folders.par_iter().map(build).collect();
        for (folder, build) in folders.into_iter().zip(builds) {
            match build {
                Ok(build) => {
                    self.tracer.add_overlay(&build, &overlays.family(folder));
                    let unit = Unit { name: paths::name(folder), objects: build.objects, ..Unit::default() };
                    self.units.push((unit, Provenance::Overlay { folder: folder.to_owned() }));
                }
                Err(unchecked) => self.unchecked.push((folder.to_owned(), unchecked)),
            }
        }
    }

    fn add_folders(&mut self) {
        let mut by_folder: BTreeMap<&Path, Vec<&Entry>> = BTreeMap::new();
        for entry in &self.inventory.entries {
            let is_loose = entry.role == Role::Plain && !self.is_claimed(&entry.real);
            if is_loose && self.scope.names(&entry.path) {
                self.unchecked
                    .extend(entry.file.unchecked.iter().map(|unchecked| (entry.real.clone(), unchecked.clone())));
            }
            match entry.path.parent() {
                Some(folder) if is_loose && !entry.file.objects.is_empty() => {
                    by_folder.entry(folder).or_default().push(entry)
                }
                _ if entry.role == Role::Settings => {}
                _ => self.in_sight.extend(entry.file.objects.iter().cloned()),
            }
        }
        for (folder, entries) in by_folder {
            self.add_folder(folder, &entries);
        }
    }

    fn add_folder(&mut self, folder: &Path, entries: &[&Entry]) {
        let files: Vec<Arc<File>> = entries.iter().map(|entry| entry.file.clone()).collect();
        let grouping = folder::group(&files);
        for (index, file) in files.iter().enumerate() {
            let is_dependable = |object: &&Object| !grouping.optional.contains(&index) || folder::is_supply(object);
            self.in_sight.extend(file.objects.iter().filter(is_dependable).cloned());
        }
        for deploy in
            grouping.deploys.iter().filter(|deploy| deploy.iter().any(|file| self.scope.names(&entries[*file].path)))
        {
            let mut namespaces = HashSet::new();
            let is_owner =
                |object: &Object| self.setup.iter().flat_map(|own| &own.owner).any(|owner| owner.same_origin(object));
            let objects = deploy.iter().flat_map(|file| &files[*file].objects).filter(|object| {
                !is_owner(object) && (!object.is("", "Namespace") || namespaces.insert(object.name()))
            });
            let name = match deploy.as_slice() {
                [only] => paths::name(&entries[*only].path),
                _ => paths::name(folder),
            };
            self.units
                .push((Unit { name, objects: objects.cloned().collect(), ..Unit::default() }, Provenance::Folder));
        }
    }

    fn setups(&self, objects: &[Object]) -> Vec<WaitSetup> {
        let Some(owned) = &self.setup else { return WaitSetup::choose(&self.request.waiters, objects) };
        let others = self.request.demanded.iter().filter(|waiter| **waiter != owned.waiter);
        [owned.clone()].into_iter().chain(others.copied().map(WaitSetup::named)).collect()
    }

    fn users(&self) -> HashMap<PathBuf, Users> {
        let built: HashSet<&Path> = self.units.iter().filter_map(|(_, provenance)| provenance.folder()).collect();
        let mut users: HashMap<PathBuf, Users> = HashMap::new();
        for top in self.inventory.outermost_overlays(&self.scope) {
            let is_judged = built.contains(top) || self.is_claimed(top);
            for input in self.inventory.overlays.inputs(top) {
                let users = users.entry(input.clone()).or_default();
                users.all += 1;
                users.judged += usize::from(is_judged);
            }
        }
        users
    }

    /// Gives the units that have no owner their waiters, and the rest of the repository as their surroundings.
    fn equip(&mut self) {
        let mut seen = HashSet::new();
        let rendered = self.units.iter().filter(|(_, provenance)| provenance.folder().is_some());
        let objects = self.in_sight.iter().chain(rendered.flat_map(|(unit, _)| &unit.objects));
        let distinct = objects.filter(|object| object.name().is_empty() || seen.insert(folder::identity(object)));
        let other_objects = Arc::new(OtherObjects::new(distinct.cloned()));
        let namespace = self.owner().and_then(render::target_namespace).map(str::to_owned);
        let mut units = std::mem::take(&mut self.units);
        for (unit, _) in &mut units {
            unit.setups = self.setups(&unit.objects);
            unit.other_objects = other_objects.clone();
            unit.namespace = unit.namespace.take().or_else(|| namespace.clone());
        }
        self.units = units;
    }

    fn finish(mut self, overlays: &[&Path], root: PathBuf) -> Discovery {
        for input in overlays.iter().flat_map(|folder| self.inventory.overlays.inputs(folder)) {
            self.scope.imply(input);
        }
        let mut units = std::mem::take(&mut self.units);
        units.retain(|(unit, origin)| {
            !unit.objects.is_empty() && origin.folder().is_none_or(|folder| !self.is_claimed(folder))
        });
        self.units = units;
        self.equip();
        let users = self.users();
        self.units.extend(follow::select(self.tree.units(), &self.scope, &self.tracer));

        let own =
            self.unchecked.iter().filter(|(path, _)| !self.is_claimed(path)).map(|(_, unchecked)| unchecked.clone());
        let missed = self
            .tree
            .unchecked()
            .into_iter()
            .filter(|unchecked| follow::is_missed(unchecked, &self.scope, &self.units));
        let mut unchecked: Vec<Unchecked> = own.chain(missed).collect();
        for unchecked in &mut unchecked {
            unchecked.path = paths::name(Path::new(&unchecked.path));
        }

        let mut remarks = Vec::new();
        if self.inventory.charts.is_empty() && !(self.request.values.is_empty() && self.request.set.is_empty()) {
            remarks.push("--values and --set had no chart to apply to".to_owned());
        }
        let problems = self.problems();
        let is_tree_complete = self.is_tree_complete();
        // Files go unmentioned, since pre-commit names every YAML file that changed.
        let expects_some =
            !self.request.streams.is_empty() || self.request.targets.iter().any(|target| target.is_dir());
        if expects_some && self.units.is_empty() && unchecked.is_empty() && problems.is_empty() {
            remarks.push("found no Kubernetes objects to check".to_owned());
        }
        let (units, provenances) = self.units.into_iter().unzip();
        let Self { tree, scope, tracer, .. } = self;
        Discovery {
            units,
            provenances,
            tree,
            is_tree_complete,
            unchecked,
            problems,
            remarks,
            scope,
            tracer,
            users,
            root,
        }
    }

    fn is_tree_complete(&self) -> bool {
        let was_followed = |owner: &Object| {
            self.setup.is_none() && !self.tracer.is_piped(owner) && follow::is_followed(owner, &self.request.demanded)
        };
        let objects = self.units.iter().flat_map(|(unit, _)| &unit.objects);
        objects.filter(|object| WaitSetup::owned_by(object).is_some()).all(was_followed)
            && self.tree.unchecked().is_empty()
    }

    /// Those of piped text and of the files that the run is about, each once.
    fn problems(&self) -> Vec<Problem> {
        let read = self.inventory.entries.iter().flat_map(|entry| entry.file.problems.iter().cloned());
        let mut seen = HashSet::new();
        let all = self.problems.iter().cloned().chain(read).chain(self.tree.problems());
        all.filter(|Problem { location, .. }| {
            let file = paths::absolute(Path::new(location.source.name()));
            let is_piped = self.request.streams.iter().any(|stream| Arc::ptr_eq(stream, &location.source));
            (is_piped || self.scope.covers(&file)) && seen.insert((file, location.span.start))
        })
        .collect()
    }
}
