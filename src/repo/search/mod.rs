//! The steps from a [`Request`] to its units.

mod finish;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use super::file::File;
use super::file_cache::Files;
use super::helmfile::Helmfile;
use super::inventory::{Entry, Inventory, Role};
use super::kustomize::{self, Lack, Swap};
use super::progress::Progress;
use super::render::{Found, Rendered};
use super::tool::Tool;
use super::tree::{self, Tree};
use super::{Discovery, Provenance, Request, Scope, Tracer, chart, folder, follow, helmfile, paths, render, walk};
use crate::base::disk::Bounds;
use crate::base::parallel;
use crate::manifest::{Object, Problem};
use crate::model::finding::Unchecked;
use crate::model::release::{Unit, WaitSetup};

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
    search(request, None)
}

/// For a request with a past. What has not changed since is taken from `today`, and not read or rendered again.
pub fn discover_past(request: &Request, today: &Discovery) -> miette::Result<Discovery> {
    search(request, Some(today.tracer.files.clone()))
}

fn search(request: &Request, today: Option<Arc<Files>>) -> miette::Result<Discovery> {
    let progress = Progress::start();
    let (readable, writable) = bounds(request);
    let files = Arc::new(Files::new(request, readable, today));
    let mut listing = walk::list(&request.targets, request.project.as_deref(), &request.filter, &files);
    let setup =
        request.flux_object.as_deref().map(|file| follow::flux_object(file, &request.demanded, &files)).transpose()?;
    let aliases = listing.add_aliases(&request.targets, &files);
    let mut scope = Scope::new(request.targets.iter().cloned().chain(aliases), request.filter.clone());
    progress.expect(1);
    let mut inventory = progress.step("reading files", || Inventory::take(&listing.files, &scope, &files));
    let has_named_values = |chart: &PathBuf| {
        render::deployments(chart, request, &files).any(|(_, values)| values.iter().any(|file| scope.names(file)))
    };
    inventory.charts.extend(inventory.other_charts.iter().filter(|chart| has_named_values(chart)).cloned());
    if !inventory.charts.is_empty() || inventory.overlays.all().any(|inputs| !inputs.charts.is_empty()) {
        files.tools.expect(Tool::Helm);
    }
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
    let overlays = inventory.named_overlays(&files.disk, &request.targets, &search.scope);
    search.add_streams();
    search.follow(inventory.objects().cloned().chain(search.objects(0)).collect());
    // A chart or an overlay may itself give Applications or HelmReleases. Such charts go first, since what they deploy
    // need not be rendered by itself. One that Helm refuses is likely to be among those, and waits.
    let releases = search.helmfile_releases();
    let [tops, others] = search.loose_charts(&releases);
    let first_top = search.found.len();
    let refused = search.add_charts(&tops, true);
    search.follow(search.objects(first_top).chain(search.unnamed_tops()).collect());
    let first_other = search.found.len();
    search.add_charts(&[refused, others].concat(), false);
    let after_charts = search.found.len();
    search.add_releases(&releases);
    search.add_overlays(&overlays);
    search.follow(search.objects(first_other).collect());
    search.found[first_top..after_charts].sort_by(|one, other| one.provenance.folder().cmp(&other.provenance.folder()));
    search.add_folders();
    Ok(search.finish(&overlays, listing.root, Bounds::new(writable)))
}

/// What the command line opens to the run: for reading, and for writing. A link in a checkout does not open what it
/// leads to, even if it is named, since pre-commit names every file that changed.
fn bounds(request: &Request) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>) {
    let working = Some(paths::working_folder()).filter(|folder| !paths::is_catch_all(folder));
    let project = request.project.as_deref().filter(|folder| !paths::is_catch_all(folder));
    let flux_object = request.flux_object.as_deref().map(paths::absolute);
    let named = request.targets.iter().chain(&flux_object).map(PathBuf::as_path);
    let (mut readable, mut writable) = (BTreeSet::from_iter(request.values.clone()), BTreeSet::new());
    for path in named.chain(working.filter(|_| !request.streams.is_empty())) {
        // With no Git to say where the checkout ends, a base may be anywhere in the outermost folder around the path.
        let outermost = || path.ancestors().take_while(|it| *it == path || !paths::is_catch_all(it)).last();
        let vouched_for = || project.into_iter().chain(working).filter(|folder| path.starts_with(folder)).min();
        let checkout = paths::checkout(path);
        readable.insert(checkout.or_else(outermost).unwrap_or(path).to_owned());
        writable.insert(checkout.or_else(vouched_for).unwrap_or(path).to_owned());
    }
    (readable, writable)
}

impl<'a> Search<'a> {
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
            let file = File::parse(source.clone());
            self.problems.extend(file.problems);
            self.unchecked.extend(file.unchecked.into_iter().map(|unchecked| (PathBuf::new(), unchecked)));
            let unit = Unit { name: source.name().to_owned(), objects: file.objects, ..Unit::default() };
            self.found.push(Found::new(unit, Provenance::Stream));
        }
    }

    /// The charts that nothing is known to release: those whose templates write out an owner, and the others.
    fn loose_charts(&self, releases: &[helmfile::Release]) -> [Vec<&'a PathBuf>; 2] {
        let inflated: HashSet<&PathBuf> = self.inventory.overlays.all().flat_map(|inputs| &inputs.charts).collect();
        let is_released = |chart: &PathBuf| {
            !self.request.says_how() && (inflated.contains(chart) || releases.iter().any(|it| it.call.chart == *chart))
        };
        let charts = self.inventory.charts.iter().filter(|chart| !self.is_claimed(chart) && !is_released(chart));
        self.by_owners(charts.collect())
    }

    fn by_owners(&self, charts: Vec<&'a PathBuf>) -> [Vec<&'a PathBuf>; 2] {
        let files = self.files;
        let mut has_owners = parallel::map(&charts, |chart| chart::has_owners(files, chart)).into_iter();
        charts.into_iter().partition(|_| has_owners.next() == Some(true)).into()
    }

    /// Gives back those that Helm refuses, if each is to be rendered `as_it_is`.
    fn add_charts(&mut self, charts: &[&'a PathBuf], as_it_is: bool) -> Vec<&'a PathBuf> {
        let charts: Vec<&PathBuf> = charts.iter().copied().filter(|chart| !self.is_claimed(chart)).collect();
        let (request, owner, files, progress) = (self.request, self.owner(), self.files, &self.progress);
        progress.expect(charts.len());
        let render = |chart: &&PathBuf| {
            progress.step(&paths::name(chart), || render::chart(chart, request, owner, files, as_it_is))
        };
        let mut refused = Vec::new();
        for (&chart, rendered) in charts.iter().zip(parallel::map(&charts, render)) {
            match rendered {
                Some(rendered) => self.add_rendered(chart, rendered),
                None => refused.push(chart),
            }
        }
        refused
    }

    fn add_releases(&mut self, releases: &[helmfile::Release]) {
        let (files, progress) = (self.files, &self.progress);
        progress.expect(releases.len());
        let render = |release: &helmfile::Release| progress.step(&release.call.release, || release.render(files));
        for (release, rendered) in releases.iter().zip(parallel::map(releases, render)) {
            self.add_rendered(&release.helmfile, rendered);
        }
    }

    fn add_rendered(&mut self, path: &Path, rendered: Rendered) {
        self.found.extend(rendered.found);
        self.unchecked.extend(rendered.unchecked.into_iter().map(|unchecked| (path.to_owned(), unchecked)));
    }

    /// The output of the charts that were not named and may be the top of a tree, which may deploy what was.
    fn unnamed_tops(&self) -> Vec<Object> {
        let (request, files) = (self.request, self.files);
        if request.says_how() || self.setup.is_some() {
            return Vec::new();
        }
        let [tops, _] = self.by_owners(self.inventory.other_charts.iter().filter(|it| !self.is_claimed(it)).collect());
        let rendered = parallel::map(&tops, |chart| render::chart(chart, request, None, files, false));
        let found = rendered.into_iter().flatten().flat_map(|rendered| rendered.found);
        found.filter(|found| !found.has_made_up_values).flat_map(|found| found.unit.objects).collect()
    }

    /// Those whose helmfile, chart or values were named.
    fn helmfile_releases(&mut self) -> Vec<helmfile::Release> {
        let mut pending: Vec<PathBuf> = self.inventory.helmfiles.iter().rev().cloned().collect();
        let (mut seen, mut releases) = (HashSet::default(), Vec::new());
        while let Some(path) = pending.pop() {
            if !seen.insert(self.files.real(&path)) {
                continue;
            }
            let Helmfile { releases: own, nested, unchecked } = helmfile::read(self.files, &path);
            pending.extend(nested);
            let is_named = self.scope.names(&path);
            self.unchecked.extend(unchecked.into_iter().filter(|_| is_named).map(|it| (path.clone(), it)));
            releases.extend(own.into_iter().filter(|release| {
                let has_named_values = release.inputs.iter().any(|file| self.scope.names(file));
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
        let builds = parallel::map(&folders, build);
        for (folder, build) in folders.into_iter().zip(builds) {
            let (name, lack) = (paths::name(folder), build.failure.as_ref().map(|failure| failure.lack));
            self.unchecked.extend(build.failure.clone().map(|failure| {
                (
                    folder.to_owned(),
                    Unchecked { cure: failure.cure, ..Unchecked::new(failure.cause, &name, failure.reason) },
                )
            }));
            if lack != Some(Lack::Unknown) {
                self.tracer.add_build(&build.objects, &build.patches);
                let (objects, stand_ins, is_partial) =
                    (build.objects.clone(), build.stand_ins.clone(), lack == Some(Lack::Objects));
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
            let mut namespaces = HashSet::default();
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
}
