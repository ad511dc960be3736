//! The steps from a [`Request`] to its units.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::Value;

use super::file::File;
use super::file_cache::Files;
use super::inventory::{Entry, Inventory, Role};
use super::kustomize::{self, Lack, Swap};
use super::progress::Progress;
use super::render::{Found, Rendered};
use super::tree::owner::target_namespace;
use super::tree::{self, Tree};
use super::{Discovery, Provenance, Request, Scope, Tracer, Users, folder, follow, helmfile, paths, render, walk};
use crate::base::disk::Bounds;
use crate::manifest::{Depth, Object, Problem};
use crate::model::finding::Unchecked;
use crate::model::release::{Operation, OtherObjects, Unit, WaitSetup, Waiter};

struct Search<'a> {
    request: &'a Request,
    inventory: &'a Inventory,
    files: &'a Files,
    progress: Progress,
    /// From `--flux-object`.
    setup: Option<WaitSetup>,
    scope: Scope,
    tracer: Tracer,
    tree: Tree,
    found: Vec<Found>,
    /// Objects that other units may count on.
    in_sight: Vec<Object>,
    /// With the chart, overlay or file that each is about, since the tree may yet claim that.
    unchecked: Vec<(PathBuf, Unchecked)>,
    problems: Vec<Problem>,
}

pub fn discover(request: &Request) -> miette::Result<Discovery> {
    let progress = Progress::start();
    let checkouts = checkouts(request);
    let files = Arc::new(Files::new(request, [&checkouts[..], &request.values].concat()));
    let listing = walk::list(&request.targets, request.project.as_deref(), &request.filter, &files);
    let setup =
        request.flux_object.as_deref().map(|file| follow::flux_object(file, &request.demanded, &files)).transpose()?;
    let mut scope = Scope::new(request.targets.iter().cloned(), request.filter.clone());
    progress.expect(1);
    let mut inventory = progress.step("reading files", || Inventory::take(&listing.files, &scope, &files));
    let has_named_values = |chart: &PathBuf| {
        render::deployments(chart, request, &files).any(|(_, values)| values.iter().any(|file| scope.names(file)))
    };
    inventory.charts.extend(inventory.other_charts.iter().filter(|chart| has_named_values(chart)).cloned());
    files.charts.api_versions.get_or_init(|| inventory.api_versions().chain(request.facts.api_versions()).collect());
    let links: Vec<&Entry> =
        inventory.entries.iter().filter(|entry| entry.path != entry.real && scope.names(&entry.path)).collect();
    links.iter().map(|entry| &entry.real).chain(&inventory.charts).for_each(|path| scope.imply(path));

    let options = tree::Options { root: listing.root.clone(), ..request.gitops.clone() };
    let mut search = Search {
        request,
        inventory: &inventory,
        files: &files,
        progress,
        setup,
        scope,
        tracer: Tracer::new(files.clone(), request.streams.clone()),
        tree: Tree::new(options, files.clone()),
        found: Vec::new(),
        in_sight: Vec::new(),
        unchecked: Vec::new(),
        problems: listing.problems,
    };
    let overlays = inventory.named_overlays(&request.targets, &search.scope);
    search.add_streams();
    search.follow(inventory.objects().cloned().chain(search.objects(0)).collect());
    let first_rendered = search.found.len();
    search.add_charts();
    search.add_overlays(&overlays);
    // A chart or an overlay may itself give Applications or HelmReleases.
    search.follow(search.objects(first_rendered).collect());
    search.add_folders();
    Ok(search.finish(&overlays, listing.root, Bounds::new(checkouts)))
}

/// The folders that the command line opens to the run. A link in a checkout does not open what it leads to, even if it
/// is named, since pre-commit names every file that changed.
fn checkouts(request: &Request) -> Vec<PathBuf> {
    let piped =
        (!request.streams.is_empty() && !paths::is_catch_all(paths::working_folder())).then(paths::working_folder);
    let flux_object = request.flux_object.as_deref().map(paths::absolute);
    let named = request.targets.iter().chain(&flux_object).map(PathBuf::as_path).chain(piped);
    let mut checkouts: Vec<PathBuf> = named.map(|path| paths::reach(path).to_owned()).collect();
    checkouts.sort();
    checkouts.dedup();
    checkouts
}

impl Search<'_> {
    fn owner(&self) -> Option<&Object> {
        self.setup.as_ref()?.owner.as_ref()
    }

    fn objects(&self, first_unit: usize) -> impl Iterator<Item = Object> {
        let found = self.found.iter().skip(first_unit).filter(|found| !found.has_made_up_values);
        found.flat_map(|found| found.unit.objects.iter().cloned())
    }

    fn follow(&mut self, mut objects: Vec<Object>) {
        objects.retain(|object| follow::is_followed(object, &self.request.demanded));
        if self.setup.is_none() && !objects.is_empty() {
            self.progress.expect(1);
            self.progress.step("following Flux and Argo CD objects", || self.tree.follow(&objects));
        }
    }

    /// Whether the tree judges it. A chart is also judged as the user says that it is deployed, whoever owns it.
    fn is_claimed(&self, path: &Path) -> bool {
        let is_stated =
            || self.request.says_how() || render::deployments(path, self.request, self.files).next().is_some();
        self.tree.claims(path) && !(self.inventory.charts.contains(path) && is_stated())
    }

    fn add_streams(&mut self) {
        for source in &self.request.streams {
            let file = File::parse(source.clone(), Depth::Checked);
            self.problems.extend(file.problems);
            self.unchecked.extend(file.unchecked.into_iter().map(|unchecked| (PathBuf::new(), unchecked)));
            let unit = Unit { name: source.name().to_owned(), objects: file.objects, ..Unit::default() };
            self.found.push(Found::new(unit, Provenance::Stream));
        }
    }

    fn add_charts(&mut self) {
        let releases = self.helmfile_releases();
        let inflated: HashSet<&PathBuf> = self.inventory.overlays.all().flat_map(|inputs| &inputs.charts).collect();
        let is_released = |chart: &PathBuf| {
            !self.request.says_how() && (inflated.contains(chart) || releases.iter().any(|it| it.call.chart == *chart))
        };
        let charts: Vec<&PathBuf> =
            self.inventory.charts.iter().filter(|chart| !self.is_claimed(chart) && !is_released(chart)).collect();
        let (request, owner, files, progress) = (self.request, self.owner(), self.files, &self.progress);
        progress.expect(charts.len() + releases.len());
        let render =
            |chart: &PathBuf| progress.step(&paths::name(chart), || render::chart(chart, request, owner, files));
        let released =
            releases.par_iter().map(|it| (&it.helmfile, progress.step(&it.call.release, || it.render(files))));
        let rendered: Vec<(&PathBuf, Rendered)> =
            charts.par_iter().map(|it| (*it, render(it))).chain(released).collect();
        for (path, rendered) in rendered {
            self.found.extend(rendered.found);
            self.unchecked.extend(rendered.unchecked.into_iter().map(|unchecked| (path.clone(), unchecked)));
        }
    }

    /// Those whose helmfile, chart or values were named.
    fn helmfile_releases(&mut self) -> Vec<helmfile::Release> {
        let mut pending: Vec<PathBuf> = self.inventory.helmfiles.iter().rev().cloned().collect();
        let (mut seen, mut releases) = (HashSet::new(), Vec::new());
        while let Some(path) = pending.pop() {
            if !seen.insert(paths::real(&path)) {
                continue;
            }
            pending.extend(helmfile::nested(self.files, &path));
            let (own, unchecked) = helmfile::read(self.files, &path);
            let is_named = self.scope.names(&path);
            self.unchecked.extend(unchecked.into_iter().filter(|_| is_named).map(|it| (path.clone(), it)));
            releases.extend(own.into_iter().filter(|release| {
                let has_named_values = release.call.value_files.iter().any(|file| self.scope.names(file));
                is_named || has_named_values || self.inventory.charts.contains(&release.call.chart)
            }));
        }
        releases
    }

    fn add_overlays(&mut self, folders: &[&Path]) {
        let folders: Vec<&Path> = folders.iter().copied().filter(|folder| !self.is_claimed(folder)).collect();
        let (progress, files) = (&self.progress, self.files);
        progress.expect(folders.len());
        let build = |folder: &&Path| {
            progress.step(&paths::name(folder), || kustomize::build(files, folder, None, &Value::Null, Swap::default()))
        };
        let builds: Vec<_> = folders.par_iter().map(build).collect();
        for (folder, build) in folders.into_iter().zip(builds) {
            let (name, lack) = (paths::name(folder), build.failure.as_ref().map(|failure| failure.lack));
            self.unchecked.extend(build.failure.map(|failure| {
                (
                    folder.to_owned(),
                    Unchecked { cure: failure.cure, ..Unchecked::new(failure.cause, &name, failure.reason) },
                )
            }));
            if lack != Some(Lack::Unknown) {
                self.tracer.add_build(&build.objects, &build.patches);
                let (objects, stand_ins, is_partial) = (build.objects, build.stand_ins, lack == Some(Lack::Objects));
                let unit = Unit { name, objects, stand_ins, is_partial, ..Unit::default() };
                self.found.push(Found::new(unit, Provenance::Overlay { folder: folder.to_owned() }));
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
            let unit = Unit { name, objects: objects.cloned().collect(), ..Unit::default() };
            self.found.push(Found::new(unit, Provenance::Folder));
        }
    }

    fn setups(&self, found: &Found, other_objects: &OtherObjects) -> Vec<WaitSetup> {
        let (named, objects) = (&self.request.waiters, &found.unit.objects);
        let mut setups = match &self.setup {
            Some(owned) => {
                let others = self.request.demanded.iter().filter(|waiter| **waiter != owned.waiter);
                [owned.clone()].into_iter().chain(others.copied().map(WaitSetup::named)).collect()
            }
            // Which Helm runs a helmfile is not written in it.
            None if named.is_empty() && found.helm_waits.is_some() => {
                [Waiter::Helm3, Waiter::Helm4].map(|it| WaitSetup { guessed: true, ..WaitSetup::named(it) }).into()
            }
            None => {
                let mut setups = WaitSetup::choose(named, objects);
                WaitSetup::mark_unlikely(&mut setups, objects, other_objects);
                setups
            }
        };
        // Argo CD and kapp apply what `helm template` prints, which is always an install.
        let has_releases = |setup: &WaitSetup| setup.waiter.is_plain_helm() || setup.waiter == Waiter::FluxHelm;
        setups.retain(|setup| has_releases(setup) || found.operation != Some(Operation::Upgrade));
        for setup in setups.iter_mut().filter(|setup| has_releases(setup)) {
            setup.operation = found.operation.or(setup.operation);
            (setup.waits, setup.waits_for_jobs) = found.helm_waits.unwrap_or((setup.waits, setup.waits_for_jobs));
        }
        setups
    }

    fn users(&self) -> HashMap<PathBuf, Users> {
        let built: HashSet<&Path> = self.found.iter().filter_map(|found| found.provenance.folder()).collect();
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
    fn equip(&mut self) -> Vec<(Unit, Provenance)> {
        let mut seen = HashSet::new();
        let rendered = self.found.iter().filter(|found| found.provenance.folder().is_some());
        let objects = self.in_sight.iter().chain(rendered.flat_map(|found| &found.unit.objects));
        let distinct = objects.filter(|object| object.name().is_empty() || seen.insert(folder::identity(object)));
        let other_objects = Arc::new(OtherObjects::new(distinct.cloned().chain(self.tree.argocd_settings(None))));
        let namespace = self.owner().and_then(target_namespace).map(str::to_owned);
        let found = std::mem::take(&mut self.found);
        let equip = |found: Found| {
            let (setups, other_objects) = (self.setups(&found, &other_objects), other_objects.clone());
            let namespace = found.unit.namespace.clone().or_else(|| namespace.clone());
            (Unit { setups, other_objects, namespace, ..found.unit }, found.provenance)
        };
        found.into_iter().map(equip).filter(|(unit, _)| !unit.setups.is_empty()).collect()
    }

    fn finish(mut self, overlays: &[&Path], root: PathBuf, writable: Bounds) -> Discovery {
        for input in overlays.iter().flat_map(|folder| self.inventory.overlays.inputs(folder)) {
            self.scope.imply(input);
        }
        let mut found = std::mem::take(&mut self.found);
        found.retain(|found| {
            let is_owned =
                found.helm_waits.is_none() && found.provenance.folder().is_some_and(|it| self.is_claimed(it));
            !found.unit.objects.is_empty() && !is_owned
        });
        self.found = found;
        let users = self.users();
        let mut units = self.equip();
        let reach = tree::Reach::new(&self.tree, &self.scope);
        units.extend(reach.units(&self.tree));
        for (unit, provenance) in &units {
            if let Provenance::Tree { index, .. } = provenance {
                self.tracer.add_build(&unit.objects, self.tree.patches(*index));
            }
        }

        let own =
            self.unchecked.iter().filter(|(path, _)| !self.is_claimed(path)).map(|(_, unchecked)| unchecked.clone());
        let missed = reach.unchecked(&self.tree, &self.scope);
        let mut unchecked: Vec<Unchecked> = own.chain(missed).collect();
        for unchecked in &mut unchecked {
            unchecked.path = paths::name(Path::new(&unchecked.path));
        }

        let mut remarks = Vec::new();
        if self.inventory.charts.is_empty() && !(self.request.values.is_empty() && self.request.set.is_empty()) {
            remarks.push("--values and --set had no chart to apply to".to_owned());
        }
        let problems = self.problems();
        let is_tree_complete = self.is_tree_complete(&units);
        // Files go unmentioned, since pre-commit names every YAML file that changed.
        let expects_some =
            !self.request.streams.is_empty() || self.request.targets.iter().any(|target| target.is_dir());
        if expects_some && units.is_empty() && unchecked.is_empty() && problems.is_empty() {
            remarks.push("found no Kubernetes objects to check".to_owned());
        }
        let (units, provenances) = units.into_iter().unzip();
        let Self { tree, scope, tracer, .. } = self;
        Discovery {
            units,
            provenances,
            tree,
            reach,
            is_tree_complete,
            unchecked,
            problems,
            remarks,
            scope,
            tracer,
            users,
            root,
            writable,
            wishes: Default::default(),
            deployers: Default::default(),
        }
    }

    fn is_tree_complete(&self, units: &[(Unit, Provenance)]) -> bool {
        let was_followed = |owner: &Object| {
            self.setup.is_none() && !self.tracer.is_piped(owner) && follow::is_followed(owner, &self.request.demanded)
        };
        let objects = units.iter().flat_map(|(unit, _)| &unit.objects);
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
