//! Gives the units that were found their waiters and surroundings, and gathers what could not be checked.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::Search;
use crate::base::disk::Bounds;
use crate::manifest::{Object, Problem};
use crate::model::release::{Operation, OtherObjects, Unit, WaitSetup, Waiter};
use crate::model::unchecked::Unchecked;
use crate::repo::render::Found;
use crate::repo::tree::owner::target_namespace;
use crate::repo::{Discovery, Provenance, Users, folder, follow, paths, tree};

impl Search<'_> {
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
        let mut users: HashMap<PathBuf, Users> = HashMap::default();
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
        let mut seen = HashSet::default();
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

    pub(super) fn finish(mut self, overlays: &[&Path], root: PathBuf, writable: Bounds) -> Discovery {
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

        let mut remarks = Vec::from_iter(self.files.tools.remark_on_cache());
        if self.inventory.charts.is_empty() && !(self.request.values.is_empty() && self.request.set.is_empty()) {
            remarks.push("--values and --set had no chart to apply to".to_owned());
        }
        let problems = self.problems();
        let is_tree_complete = self.is_tree_complete(&units);
        // Files go unmentioned, since pre-commit names every YAML file that changed.
        let expects_some = !self.request.streams.is_empty()
            || self.request.targets.iter().any(|target| self.files.disk.is_dir(target));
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
        let mut seen = HashSet::default();
        let all = self.problems.iter().cloned().chain(read).chain(self.tree.problems());
        all.filter(|Problem { location, .. }| {
            let file = paths::absolute(Path::new(location.source.name()));
            let is_piped = self.request.streams.iter().any(|stream| Arc::ptr_eq(stream, &location.source));
            (is_piped || self.scope.covers(&file)) && seen.insert((file, location.span.start))
        })
        .collect()
    }
}
