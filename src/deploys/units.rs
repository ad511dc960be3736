//! From deploys to the units that the model judges: each with its waiters, and with the objects in sight of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashSet;

use super::cluster_repository::Ownership;
use super::{Deploy, DeployId, Repository, folder};
use crate::base::parallel;
use crate::gitops::{OwnerKind, target_namespace};
use crate::manifest::Object;
use crate::model::gap::Loss;
use crate::model::release::{BuildTraits, Operation, OtherObjects, SoughtObjects, Unit, WaitSetup, Waiter};

/// A deploy as the model takes it. A chart that renders differently on an upgrade gives one for each operation.
pub struct DeployUnit<'a> {
    /// The position of `deploy` among those that were given.
    pub position: usize,
    pub deploy: &'a Deploy,
    pub operation: Option<Operation>,
    pub unit: Unit,
}

/// Whether it counts for every deploy of a cluster, whoever applies it.
pub(super) fn bears_on_all(object: &Object) -> bool {
    object.kind() == "CustomResourceDefinition" || object.name() == "argocd-cm"
}

impl Repository {
    /// What the rules look for outside each unit is noted in `sought`.
    pub fn units<'a>(&self, deploys: &[&'a Deploy], sought: Option<&SoughtObjects>) -> Vec<DeployUnit<'a>> {
        let cluster_of = |deploy: &Deploy| deploy.node.map(|id| self.tree[id].target);
        let clusters = Vec::from_iter(deploys.iter().map(|deploy| cluster_of(deploy)).collect::<BTreeSet<_>>());
        let shared = if self.tree.nodes.is_empty() { Vec::new() } else { self.in_sight_of_all_clusters() };
        let shared = Arc::new(OtherObjects::new(shared));
        // Found first, and not under rayon, since the first look searches the checkout under a lock.
        self.tree.argocd_settings(None);
        let unowned = Arc::new(OtherObjects::new(self.rendered_without_owner().cloned()));
        let surroundings = |&cluster: &Option<usize>| {
            let objects = match cluster {
                Some(cluster) => OtherObjects::new(self.in_sight_of(cluster)).followed_by(shared.clone()),
                None => OtherObjects::new(self.in_sight_without_owner()),
            };
            let objects = Arc::new(objects.noting(sought.cloned()));
            (cluster, (objects.clone(), Arc::new(self.around(cluster, vec![objects, unowned.clone()]))))
        };
        let surroundings = BTreeMap::from_iter(parallel::map(&clusters, surroundings));
        let (mut units, ownership) = (Vec::new(), Ownership::of(self, &unowned));
        for (position, &deploy) in deploys.iter().enumerate() {
            let differs = deploy.rendered.on_upgrade.is_some();
            let operations: &[_] =
                if differs { &[Some(Operation::Install), Some(Operation::Upgrade)] } else { &[None] };
            for &operation in operations {
                let (other_objects, cluster) = surroundings[&cluster_of(deploy)].clone();
                let cluster = ownership.is_for_a_cluster(deploy).then_some(cluster);
                let unit = Unit { cluster, ..self.unit(deploy, operation, other_objects) };
                if !unit.objects.is_empty() && !unit.setups.is_empty() {
                    units.push(DeployUnit { position, deploy, operation, unit });
                }
            }
        }
        units
    }

    fn unit(&self, deploy: &Deploy, operation: Option<Operation>, other_objects: Arc<OtherObjects>) -> Unit {
        let objects: Vec<Object> = self.judged_objects(deploy, operation).cloned().collect();
        let mut setups = self.setups(deploy, &objects, &other_objects);
        // Argo CD and kapp apply what `helm template` prints, which is always an install.
        let has_releases = |setup: &WaitSetup| setup.waiter.is_plain_helm() || setup.waiter == Waiter::FluxHelm;
        setups.retain(|setup| has_releases(setup) || operation != Some(Operation::Upgrade));
        for setup in setups.iter_mut().filter(|setup| has_releases(setup)) {
            setup.operation = operation.or(setup.operation);
            (setup.waits, setup.waits_for_jobs) = deploy.helm_waits.unwrap_or((setup.waits, setup.waits_for_jobs));
        }
        let flux_namespace = self.setup.as_ref().and_then(|setup| target_namespace(setup.owner.as_ref()?));
        let test_values = deploy.values.as_ref().filter(|file| file.parent().is_some_and(|it| it.ends_with("ci")));
        let mut unit = Unit {
            name: if operation == Some(Operation::Upgrade) {
                format!("{} (upgrade)", deploy.name)
            } else {
                deploy.name.clone()
            },
            objects,
            namespace: deploy.namespace.clone().or(flux_namespace.map(str::to_owned)),
            release: deploy.release.clone(),
            setups,
            other_objects,
            stand_ins: deploy.rendered.stand_ins.clone(),
            is_partial: !deploy.id.is_plain() && deploy.rendered.gaps.iter().any(|gap| gap.loss >= Loss::Objects),
            is_for_one_operation: operation.is_some(),
            build: BuildTraits {
                is_kustomized: deploy.rendered.is_kustomized,
                is_patched: deploy.rendered.is_patched || deploy.rendered.is_external,
                has_failed: deploy.rendered.has_lost(Loss::Everything),
                lacks_values: deploy.rendered.lacks_values(),
                looks_up: deploy.rendered.looks_up,
            },
            test_values: test_values.and_then(|file| self.files.source(file).ok()),
            kube_version: self.request.kube_version.clone(),
            upgrade_failure: deploy.rendered.upgrade_failure.clone(),
            ..Unit::default()
        };
        unit.add_stand_ins(&deploy.rendered_for(operation).stand_ins);
        unit
    }

    fn setups(&self, deploy: &Deploy, objects: &[Object], other_objects: &OtherObjects) -> Vec<WaitSetup> {
        let named = &self.request.waiters;
        match (deploy.node, &self.setup) {
            // A ResourceSet applies as a Kustomization does. Its wait has no lever that waitlint knows, and is not played.
            (Some(id), _) if self.tree[id].owner.kind == OwnerKind::ResourceSet => {
                vec![WaitSetup { waits: false, ..WaitSetup::named(Waiter::FluxKustomize) }]
            }
            (Some(id), _) => {
                let (owned, controller) =
                    (WaitSetup::owned_by(&self.tree[id].owner.object), self.tree.controller(id).version);
                owned.map(|setup| WaitSetup { controller, ..setup }).into_iter().collect()
            }
            (None, Some(owned)) => {
                let others = self.request.demanded.iter().filter(|waiter| **waiter != owned.waiter);
                [owned.clone()].into_iter().chain(others.copied().map(WaitSetup::named)).collect()
            }
            // Which Helm runs a helmfile is not written in it.
            (None, None) if named.is_empty() && deploy.helm_waits.is_some() => {
                [Waiter::Helm3, Waiter::Helm4].map(|it| WaitSetup { guessed: true, ..WaitSetup::named(it) }).into()
            }
            (None, None) => {
                let mut setups = WaitSetup::choose(named, objects);
                // A `# Source:` comment in a vendored manifest does not mean that Helm deploys it.
                let is_chart = deploy.id.is_chart() || matches!(deploy.id, DeployId::Stream(_));
                WaitSetup::mark_unlikely(&mut setups, is_chart, other_objects);
                setups
            }
        }
    }

    /// The objects of the charts and overlays with no owner that have been rendered so far.
    fn rendered_without_owner(&self) -> impl Iterator<Item = &Object> {
        let loose = self.deployables.iter().filter(|it| it.node().is_none() && !it.id.is_plain());
        let deploys = loose.flat_map(|it| if self.is_deferred(it) { &[] } else { self.deploys_of(it) });
        deploys.filter(|it| !it.rendered.has_lost(Loss::Everything)).flat_map(|deploy| &deploy.rendered.objects)
    }

    /// A deploy with no owner may go to any cluster, so all of the repository is in sight of it.
    fn in_sight_without_owner(&self) -> Vec<Object> {
        let mut seen = HashSet::default();
        let objects = self.in_sight.iter().chain(self.rendered_without_owner());
        let distinct = objects.filter(|object| object.name().is_empty() || seen.insert(folder::identity(object)));
        distinct.cloned().chain(self.tree.argocd_settings(None)).collect()
    }

    /// The CRDs and the `argocd-cm` that no tree applies. Somebody may have applied them to any cluster.
    fn in_sight_of_all_clusters(&self) -> Vec<Object> {
        let in_roots: HashSet<_> = self.tree.roots.iter().flat_map(|root| &root.rendered.inputs).collect();
        let files = self.inventory.entries.iter().filter(|entry| entry.file.objects.iter().any(bears_on_all));
        let loose = files.filter(|entry| !self.tree.claims(&entry.real) && !in_roots.contains(&entry.real));
        let rendered = self.rendered_without_owner().filter(|object| object.template().is_some());
        loose.flat_map(|entry| &entry.file.objects).chain(rendered).filter(|it| bears_on_all(it)).cloned().collect()
    }

    fn in_sight_of(&self, cluster: usize) -> Vec<Object> {
        let mut deployers = self.tree.clusters[cluster].deployers.iter().map(|&id| &self.tree[id]);
        // Argo CD's settings hold for every cluster that it deploys to.
        let hub = deployers.find(|node| node.owner.kind == OwnerKind::Application).map(|node| node.home);
        let settings = hub.and_then(|hub| self.tree.argocd_settings(Some(hub)));
        let own = self.tree.objects_in(cluster).map(|(_, object)| object);
        settings.into_iter().chain(own.cloned()).collect()
    }
}
