//! Finds where the trees begin, and which of those beginnings belong to one cluster.
//!
//! An object that something else deploys must be judged as it comes out of that, with its patches and variables, and
//! not as it is written. Which those are shows only once the others have been followed. So the likeliest roots are
//! followed first, what they leave unclaimed comes next, and a root that turns out to be deployed is given up.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde_json::Value;

use super::deploy::{Context, Deployed, demands};
use super::forest::{Forest, Seed};
use super::owner::{Key, Kind};
use crate::base::parallel;
use crate::base::path_set::key;
use crate::manifest::Object;
use crate::repo::chart::is_chart;
use crate::repo::file_cache::{Place, place_of};
use crate::repo::kustomize::{self, Inputs, Swap, kustomization_in};

/// The order in which candidates are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// It deploys the folder that it is written in, as `flux bootstrap` arranges.
    Bootstrap,
    /// Nothing names a folder that it is in.
    Free,
    /// It lies in a folder that something deploys, or holds HelmReleases alone, which something nearly always does.
    Last,
}

/// A file, an overlay or a chart's output that may be applied by something outside the checkout.
struct Candidate {
    path: PathBuf,
    rank: Rank,
    /// `None` for an overlay.
    objects: Option<Arc<[Object]>>,
}

pub struct Roots {
    candidates: Vec<Candidate>,
    /// What bears on every cluster, from the charts that nothing releases.
    rendered: Vec<Object>,
}

impl Roots {
    pub fn find(context: &mut Context, objects: &[Object]) -> Self {
        let files = context.files.by_file(objects);
        files.iter().for_each(|(_, objects)| context.readable.add(objects, None, None));
        context.written = files.clone();
        let owners = |objects: &Arc<[Object]>| objects.iter().any(|object| Kind::of(object).is_some());
        let with_owners: Vec<_> = files.iter().filter(|(_, objects)| owners(objects)).collect();
        if with_owners.is_empty() {
            return Self { candidates: Vec::new(), rendered: Vec::new() };
        }
        for (path, objects) in &with_owners {
            objects.iter().flat_map(|object| demands(object, folder_of(path))).for_each(|it| context.checkout.note(it));
        }
        let context = &*context;
        let includers = includers(context);
        let deployed: Vec<Vec<PathBuf>> = parallel::map(&with_owners, |(path, objects)| {
            objects.iter().flat_map(|object| context.folders_wanted_by(object, folder_of(path))).collect()
        });
        let named: HashSet<&Path> = deployed.iter().flatten().map(PathBuf::as_path).collect();

        let mut candidates: BTreeMap<PathBuf, Candidate> = BTreeMap::new();
        for ((file, objects), folders) in with_owners.iter().zip(&deployed) {
            let is_bootstrap = folders.iter().any(|folder| file.starts_with(folder));
            let leads_further =
                objects.iter().any(|object| Kind::of(object).is_some_and(|kind| kind != Kind::HelmRelease));
            for path in tops(context, file, &includers) {
                let rank = match leads_further && !path.ancestors().any(|folder| named.contains(folder)) {
                    _ if is_bootstrap => Rank::Bootstrap,
                    true => Rank::Free,
                    false => Rank::Last,
                };
                let objects = (path == *file).then(|| objects.clone());
                let candidate = candidates.entry(path.clone()).or_insert(Candidate { path, rank, objects });
                candidate.rank = candidate.rank.min(rank);
            }
        }
        // The sources and the variables of a plain root are often in the files beside it.
        let plain =
            candidates.values().filter(|candidate| candidate.objects.is_some() && candidate.rank != Rank::Bootstrap);
        let beside: HashMap<PathBuf, Rank> = plain.map(|root| (folder_of(&root.path).to_owned(), root.rank)).collect();
        for (path, objects) in files.iter().filter(|(path, _)| !includers.contains_key(path)) {
            if let Some(&rank) = beside.get(folder_of(path)) {
                let objects = Some(objects.clone());
                candidates.entry(path.clone()).or_insert(Candidate { path: path.clone(), rank, objects });
            }
        }
        Self { candidates: candidates.into_values().collect(), rendered: Vec::new() }
    }

    /// Takes the output of each chart among `objects` that deploys something. False if there is none.
    pub fn add_rendered(&mut self, context: &Context, objects: &[Object]) -> bool {
        let before = self.candidates.len();
        let bearing =
            objects.iter().filter(|object| bears_on_all(object) && context.files.template_of(object).is_some());
        self.rendered.extend(bearing.cloned());
        let same_source = |a: &Object, b: &Object| a.source().map(Arc::as_ptr) == b.source().map(Arc::as_ptr);
        for output in objects.chunk_by(same_source) {
            let mut owners = output.iter().filter(|object| Kind::of(object).is_some());
            let template = owners.find_map(|owner| context.files.admit(&context.files.template_of(owner)?).ok());
            let chart =
                template.as_deref().and_then(|file| file.ancestors().find(|folder| is_chart(context.disk(), folder)));
            if let Some(chart) = chart {
                self.candidates.push(Candidate {
                    path: chart.to_owned(),
                    rank: Rank::Free,
                    objects: Some(output.into()),
                });
            }
        }
        self.candidates.len() > before
    }

    pub fn grow(&self, context: &Context) -> Forest {
        let mut forest = Forest::default();
        let mut waiting: Vec<&Candidate> = self.candidates.iter().collect();
        let mut chosen: Vec<&Candidate> = Vec::new();
        let mut ways_back: HashMap<&Path, Key> = HashMap::default();
        let mut retried = HashSet::default();
        loop {
            let (given_up, known_rings) = (deployed_roots(&forest), ways_back.len());
            for (seed, owner) in forest.rings() {
                ways_back.entry(&chosen[seed].path).or_insert_with(|| owner.clone());
            }
            if !given_up.is_empty() {
                for (at, root) in std::mem::take(&mut chosen).into_iter().enumerate() {
                    if !given_up.contains(&at) {
                        chosen.push(root);
                    } else if retried.insert(std::ptr::from_ref(root)) {
                        // What deploys it may be given up in turn, and then get a patch or values with which it does not.
                        waiting.push(root);
                    }
                }
            } else if ways_back.len() == known_rings {
                waiting.retain(|candidate| !forest.claimed.contains(&candidate.path));
                let Some(rank) = waiting.iter().map(|candidate| candidate.rank).min() else {
                    mark_left_out(&mut forest, &chosen, &context.checkout.root);
                    return forest;
                };
                chosen.extend(waiting.extract_if(.., |candidate| candidate.rank == rank));
            }
            let seeds = parallel::map(&chosen, |root| root.seed(context, ways_back.get(&*root.path).cloned()));
            forest = Forest::grow(context, clustered(seeds), &Places::of(&chosen));
        }
    }

    /// Objects that no tree deploys, and that bear on every cluster.
    pub fn shared_by_all(&self, context: &Context, forest: &Forest) -> Vec<Object> {
        if self.candidates.is_empty() {
            return Vec::new();
        }
        let is_seed = |path: &PathBuf| forest.seeds.iter().any(|seed| seed.deployed.inputs.contains(path));
        let bearing = context.written.iter().filter(|(_, objects)| objects.iter().any(bears_on_all));
        let loose = bearing.filter(|(path, _)| !forest.claimed.contains(path) && !is_seed(path));
        let written = loose.flat_map(|(_, objects)| objects.iter().filter(|object| bears_on_all(object)));
        written.chain(&self.rendered).cloned().collect()
    }
}

impl Candidate {
    fn seed(&self, context: &Context, way_back: Option<Key>) -> Seed {
        let mut deployed = Deployed { complete: true, ..Deployed::default() };
        match &self.objects {
            Some(objects) => {
                deployed.complete = !context.disk().is_file(&self.path) || context.files.manifest(&self.path).is_ok();
                (deployed.objects, deployed.inputs) = (objects.to_vec(), vec![self.path.clone()]);
            }
            None => deployed.absorb(&kustomize::build(&context.files, &self.path, None, &Value::Null, Swap::default())),
        }
        let folder = if context.disk().is_dir(&self.path) { &self.path } else { folder_of(&self.path) };
        Seed {
            folder: folder.to_owned(),
            is_overlay: self.objects.is_none(),
            deployed,
            cluster: 0,
            is_left_out: false,
            way_back,
        }
    }
}

fn mark_left_out(forest: &mut Forest, chosen: &[&Candidate], top: &Path) {
    let is_hidden = |root: &Candidate| {
        root.path
            .strip_prefix(top)
            .is_ok_and(|inside| inside.iter().any(|name| name.as_encoded_bytes().starts_with(b".")))
    };
    let has_plain_root = chosen.iter().any(|root| !is_hidden(root));
    let overlays: HashSet<&Path> =
        chosen.iter().filter(|root| root.objects.is_none()).map(|root| &*root.path).collect();
    for (seed, root) in forest.seeds.iter_mut().zip(chosen) {
        let is_deployed = |folder: &Path| forest.claimed.contains(folder) || overlays.contains(folder);
        seed.is_left_out = root.rank != Rank::Bootstrap
            && (has_plain_root && is_hidden(root) || root.path.ancestors().skip(1).any(is_deployed));
    }
}

/// Whether it counts for every deploy of a cluster, whoever applies it.
pub fn bears_on_all(object: &Object) -> bool {
    object.kind() == "CustomResourceDefinition" || object.name() == "argocd-cm"
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The overlays that name each file or folder as a resource, a component or a patch.
fn includers(context: &Context) -> HashMap<PathBuf, Vec<&PathBuf>> {
    let overlays = &context.checkout.folders().overlays;
    let inputs = parallel::map(overlays, |overlay| Inputs::of(&context.files, overlay));
    let mut includers: HashMap<PathBuf, Vec<&PathBuf>> = HashMap::default();
    for (overlay, inputs) in overlays.iter().zip(&inputs) {
        for path in inputs.iter().flat_map(|it| it.children.iter().chain(&it.resources).chain(&it.patches)) {
            includers.entry(path.clone()).or_default().push(overlay);
        }
    }
    includers
}

/// The outermost overlays that include `file`, or the file itself if none does.
fn tops(context: &Context, file: &Path, includers: &HashMap<PathBuf, Vec<&PathBuf>>) -> BTreeSet<PathBuf> {
    let is_component = |folder: &Path| {
        let documents = kustomization_in(context.disk(), folder).and_then(|file| context.files.values(&file).ok());
        documents.is_some_and(|documents| documents.iter().any(|document| document.kind() == "Component"))
    };
    let (mut tops, mut seen, mut pending) = (BTreeSet::new(), HashSet::default(), vec![file]);
    while let Some(path) = pending.pop() {
        match includers.get(path) {
            Some(overlays) => {
                pending.extend(overlays.iter().map(|overlay| overlay.as_path()).filter(|next| seen.insert(*next)))
            }
            None if path == file || !is_component(path) => drop(tops.insert(path.to_owned())),
            None => {}
        }
    }
    tops
}

/// The positions of the chosen roots, by path. A chart has one for each set of its values.
pub struct Places<'a>(HashMap<Cow<'a, [u8]>, Vec<usize>>);

impl<'a> Places<'a> {
    fn of(chosen: &[&'a Candidate]) -> Self {
        let mut places: HashMap<_, Vec<usize>> = HashMap::default();
        chosen.iter().enumerate().for_each(|(at, root)| places.entry(key(&root.path)).or_default().push(at));
        Self(places)
    }

    /// Those that lie at one of `paths`, less the root at `own`.
    pub fn among(&self, paths: &[PathBuf], own: usize) -> impl Iterator<Item = usize> {
        paths.iter().filter_map(|path| self.0.get(&*key(path))).flatten().copied().filter(move |at| *at != own)
    }
}

/// The positions of the roots that another one deploys. Of two that are seen to deploy each other, the first stays.
fn deployed_roots(forest: &Forest) -> HashSet<usize> {
    let mut claimants = vec![Vec::new(); forest.seeds.len()];
    forest.deployed_seeds.iter().for_each(|&(at, by)| claimants[at].push(by));
    let mut given_up = HashSet::default();
    for (at, others) in claimants.iter().enumerate().rev() {
        if others.iter().any(|other| !given_up.contains(other)) {
            given_up.insert(at);
        }
    }
    given_up
}

/// The folder of one cluster in the layout that Flux documents, `clusters/NAME`, if `folder` is in one.
pub fn cluster_folder(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.parent().is_some_and(|parent| parent.ends_with("clusters")))
}

/// The seeds of each folder together, unless they repeat a name, as a file for each cluster does, or a chart that is
/// rendered with several sets of values. Each group comes with the names of its owners.
fn groups(seeds: &[Seed]) -> Vec<(PathBuf, Vec<usize>, HashSet<Key>)> {
    let mut by_folder: BTreeMap<&PathBuf, Vec<usize>> = BTreeMap::new();
    seeds.iter().enumerate().for_each(|(at, seed)| by_folder.entry(&seed.folder).or_default().push(at));
    let names = |members: &[usize]| -> Vec<Key> {
        let objects = members.iter().flat_map(|&at| &seeds[at].deployed.objects);
        objects.filter(|object| Kind::of(object).is_some()).map(|owner| Key::of(owner, None)).collect()
    };
    let mut groups = Vec::new();
    for (folder, members) in by_folder {
        let all = names(&members);
        let size = if all.iter().collect::<HashSet<_>>().len() == all.len() { members.len() } else { 1 };
        groups.extend(
            members.chunks(size).map(|group| (folder.clone(), group.to_vec(), names(group).into_iter().collect())),
        );
    }
    groups
}

/// Gives each seed its cluster. A group joins the nearest cluster so far, unless that is another of `clusters/*`, or has
/// one of the group's owners already: by its name, or from the same base, as the overlays of two environments do.
fn clustered(mut seeds: Vec<Seed>) -> Vec<Seed> {
    let mut clusters: Vec<(PathBuf, HashSet<Key>, HashSet<Place>)> = Vec::new();
    for (folder, members, names) in groups(&seeds) {
        let objects = members.iter().flat_map(|&at| &seeds[at].deployed.objects);
        let places: HashSet<Place> = objects.filter(|object| Kind::of(object).is_some()).filter_map(place_of).collect();
        let shared = |other: &Path| folder.components().zip(other.components()).take_while(|(a, b)| a == b).count();
        let nearest = clusters.iter().enumerate().max_by_key(|(_, (other, ..))| shared(other));
        let fitting = nearest.filter(|(_, (other, taken, written))| {
            cluster_folder(other) == cluster_folder(&folder)
                && taken.is_disjoint(&names)
                && written.is_disjoint(&places)
        });
        let cluster = fitting.map_or(clusters.len(), |(at, _)| at);
        match clusters.get_mut(cluster) {
            Some((last, taken, written)) => {
                *last = folder;
                taken.extend(names);
                written.extend(places);
            }
            None => clusters.push((folder, names, places)),
        }
        members.into_iter().for_each(|at| seeds[at].cluster = cluster);
    }
    seeds
}
