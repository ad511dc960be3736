//! Finds the roots: the files, overlays and charts that hold owners, and that no other root deploys.
//!
//! An owner that something else deploys must be judged as it comes out of that, with its patches and variables, and
//! not as it is written. So the candidates are first surveyed, which renders no chart that holds only workloads, to see
//! who deploys whom. The tree is then grown once, from those that remain.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::context::TreeContext;
use super::growth::Growth;
use super::owner::{Owner, OwnerKind};
use super::tree::{Root, Tree};
use crate::base::order::Order;
use crate::base::parallel;
use crate::manifest::Object;
use crate::render::{Recipe, Rendered};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RootForm {
    File,
    Overlay,
    /// A chart or a helmfile, which may give several outputs.
    Chart,
}

/// Something that holds owners, or a plain file beside one that does, which may hold their sources and variables.
pub struct RootCandidate {
    pub path: PathBuf,
    pub form: RootForm,
    /// Its files that hold owners.
    pub manifests: Vec<PathBuf>,
}

/// What a chart or a helmfile renders, for each of its variants.
type ChartOutputs<'a> = dyn Fn(&Path) -> Vec<(Option<String>, Arc<Rendered>)> + Sync + 'a;

pub struct RootSearch<'a> {
    pub context: Arc<TreeContext>,
    pub outputs: &'a ChartOutputs<'a>,
    /// Whether the user has asked for this path to be judged, even if nothing deploys it.
    pub is_asked_for: &'a (dyn Fn(&Path) -> bool + Sync),
    /// See [`Growth::is_lazy`].
    pub is_lazy: bool,
}

/// How likely a candidate is to be a root. The likeliest are surveyed first, and what they deploy is not surveyed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likelihood {
    /// It deploys the folder that it is written in, as `flux bootstrap` arranges, or it starts Flux.
    Bootstrap,
    /// No owner names a folder that it is in.
    Free,
    Chart,
    /// It lies in a folder that some owner names, or holds only HelmReleases, which something nearly always deploys.
    Unlikely,
}

/// What the survey shows of one candidate.
#[derive(Default)]
struct RootSurvey {
    roots: Vec<Root>,
    claims: HashSet<PathBuf>,
    unfollowed: Vec<PathBuf>,
    filtered_out: Vec<PathBuf>,
    has_local_kustomization: bool,
    is_app_of_apps: bool,
}

impl RootSearch<'_> {
    pub fn tree(&self, candidates: &[RootCandidate]) -> Tree {
        let ranks = self.ranks(candidates);
        let mut order: Vec<usize> = (0..candidates.len()).collect();
        order.order_by_key(|&at| (ranks[at], &candidates[at].path));
        let mut surveys: HashMap<usize, RootSurvey> = HashMap::default();
        let mut chosen: Vec<usize> = Vec::new();
        loop {
            let claimed: HashSet<&PathBuf> = chosen.iter().flat_map(|at| &surveys[at].claims).collect();
            let mut batch = order.clone();
            batch.retain(|at| !surveys.contains_key(at) && !claimed.contains(&candidates[*at].path));
            let Some(rank) = batch.first().map(|&at| ranks[at]) else { break };
            batch.retain(|&at| ranks[at] == rank);
            surveys.extend(batch.iter().copied().zip(self.survey(batch.iter().map(|&at| &candidates[at]).collect())));
            let surveyed: Vec<usize> = order.iter().copied().filter(|at| surveys.contains_key(at)).collect();
            chosen = undeployed(&surveyed, candidates, &surveys, |at| ranks[at].0);
        }

        let is_left_out = left_out(&chosen, candidates, &surveys, &ranks, !self.context.options.roots.is_empty());
        let (mut roots, mut left_out) = (Vec::new(), Vec::new());
        for (at, is_left_out) in chosen.into_iter().zip(is_left_out) {
            let survey = surveys.remove(&at).unwrap_or_default();
            if is_left_out {
                let objects = survey.roots.iter().flat_map(|root| &root.rendered.objects);
                left_out.extend(objects.filter_map(|object| Owner::new(object, None)));
            }
            if !is_left_out || survey.claims.iter().chain([&candidates[at].path]).any(|path| (self.is_asked_for)(path))
            {
                roots.extend(survey.roots.into_iter().map(|root| Root { is_left_out, ..root }));
            }
        }
        let has_owners = |root: &Root| root.rendered.objects.iter().any(|object| OwnerKind::of(object).is_some());
        let folders: HashSet<PathBuf> =
            roots.iter().filter(|root| has_owners(root)).map(|it| it.folder.clone()).collect();
        roots.retain(|root| folders.contains(&root.folder));
        Tree { left_out, ..Growth { is_lazy: self.is_lazy, is_survey: false }.run(&self.context, roots) }
    }

    /// For each candidate, whether it is out of the running for being hidden or not in `gitops.roots`, and its likelihood.
    fn ranks(&self, candidates: &[RootCandidate]) -> Vec<(bool, Likelihood)> {
        let context = &self.context;
        let named_by = |file: &PathBuf| -> Vec<PathBuf> {
            let (objects, folder) = (&context.files.file(file).objects, file.parent().unwrap_or(file));
            objects.iter().flat_map(|object| context.folders_named_by(object, folder)).collect()
        };
        let files =
            Vec::from_iter(candidates.iter().flat_map(|candidate| &candidate.manifests).collect::<HashSet<_>>());
        let named: HashMap<&PathBuf, Vec<PathBuf>> =
            parallel::map(&files, |&file| (file, named_by(file))).into_iter().collect();
        let all_named: HashSet<&Path> = named.values().flatten().map(PathBuf::as_path).collect();
        let likelihood = |RootCandidate { path, manifests, .. }: &RootCandidate| {
            let leads_further = |file: &PathBuf| {
                context.files.file(file).objects.iter().filter_map(OwnerKind::of).any(|it| it != OwnerKind::HelmRelease)
            };
            let starts_flux = |file: &PathBuf| {
                let is_instance = |object: &Object| OwnerKind::of(object) == Some(OwnerKind::FluxInstance);
                context.files.file(file).objects.iter().any(|it| is_instance(it) && it["spec"]["sync"].is_object())
            };
            let deploys_itself = |file: &PathBuf| named[file].iter().any(|folder| file.starts_with(folder));
            if manifests.iter().any(|file| deploys_itself(file) || starts_flux(file)) {
                Likelihood::Bootstrap
            } else if manifests.is_empty() {
                Likelihood::Chart
            } else if manifests.iter().any(leads_further) && !path.ancestors().any(|folder| all_named.contains(folder))
            {
                Likelihood::Free
            } else {
                Likelihood::Unlikely
            }
        };
        let own: Vec<Likelihood> = candidates.iter().map(likelihood).collect();
        let mut of_folder: HashMap<Option<&Path>, Likelihood> = HashMap::default();
        for (candidate, &own) in
            candidates.iter().zip(&own).filter(|(it, _)| it.form == RootForm::File && !it.manifests.is_empty())
        {
            of_folder.entry(candidate.path.parent()).and_modify(|best| *best = own.min(*best)).or_insert(own);
        }
        let is_hidden = |path: &Path| context.inside(path).split('/').any(|name| name.starts_with('.') && name != ".");
        let has_visible = candidates.iter().any(|candidate| !is_hidden(&candidate.path));
        let stated: Vec<PathBuf> = context.options.roots.iter().map(|root| context.files.real(root)).collect();
        let rank = |(RootCandidate { path, form, manifests }, own): (&RootCandidate, Likelihood)| {
            let is_out = match stated.is_empty() {
                true => has_visible && is_hidden(path) && own != Likelihood::Bootstrap,
                false => !stated.iter().any(|root| path.starts_with(root)),
            };
            // A file with no owner goes with the owners beside it.
            let beside = of_folder.get(&path.parent()).filter(|_| *form == RootForm::File && manifests.is_empty());
            (is_out, beside.map_or(own, |beside| Likelihood::Free.max(*beside)))
        };
        candidates.iter().zip(own).map(rank).collect()
    }

    fn survey(&self, candidates: Vec<&RootCandidate>) -> Vec<RootSurvey> {
        let roots = parallel::map(&candidates, |candidate| self.roots_of(candidate));
        let candidate_of: Vec<usize> = roots.iter().enumerate().flat_map(|(at, own)| vec![at; own.len()]).collect();
        let mut tree = Growth { is_lazy: self.is_lazy, is_survey: true }.run(&self.context, roots.concat());
        let mut surveys: Vec<RootSurvey> = candidates.iter().map(|_| RootSurvey::default()).collect();
        for id in tree.ids() {
            let (node, top) = (&tree.nodes[id], &tree.nodes[tree.lineage(id).last().unwrap_or(id)]);
            let survey = &mut surveys[candidate_of[node.root]];
            survey.claims.extend(node.claims().map(Path::to_owned));
            survey.unfollowed.extend(node.resolution.unfollowed.iter().cloned());
            survey.filtered_out.extend(node.resolution.filtered_out.iter().cloned());
            survey.has_local_kustomization |=
                node.owner.kind == OwnerKind::Kustomization && !node.resolution.recipes.is_empty();
            survey.is_app_of_apps |= node.owner.kind == OwnerKind::Application && node.parent.is_some();
            let root = &mut tree.roots[node.root];
            if root.bootstrap.is_none() && node.claims().any(|path| path == root.path) {
                root.bootstrap = Some(top.owner.key.clone());
            }
        }
        for (root, at) in tree.roots.into_iter().zip(candidate_of) {
            surveys[at].roots.push(root);
        }
        surveys
    }

    fn roots_of(&self, RootCandidate { path, form, .. }: &RootCandidate) -> Vec<Root> {
        let renderer = &self.context.renderer;
        let outputs = match form {
            RootForm::File => vec![(None, renderer.render(&Recipe::Files(vec![path.clone()])))],
            RootForm::Overlay => vec![(None, renderer.render(&Recipe::overlay(path)))],
            RootForm::Chart => (self.outputs)(path),
        };
        let folder = path.parent().filter(|_| !self.context.files.is_dir(path)).unwrap_or(path);
        let root = |(variant, rendered)| Root {
            path: path.clone(),
            folder: folder.to_owned(),
            variant,
            is_overlay: *form == RootForm::Overlay,
            rendered,
            is_left_out: false,
            bootstrap: None,
        };
        outputs.into_iter().map(root).collect()
    }
}

/// Of the `surveyed` candidates, those that no chosen one deploys. Of several that deploy one another, the first is chosen.
fn undeployed(
    surveyed: &[usize],
    candidates: &[RootCandidate],
    surveys: &HashMap<usize, RootSurvey>,
    is_out: impl Fn(usize) -> bool,
) -> Vec<usize> {
    let mut graph = DiGraph::<usize, ()>::new();
    let nodes: HashMap<&PathBuf, NodeIndex> =
        surveyed.iter().map(|&at| (&candidates[at].path, graph.add_node(at))).collect();
    for node in graph.node_indices() {
        for &deployed in surveys[&graph[node]].claims.iter().filter_map(|path| nodes.get(path)) {
            if deployed != node && (!is_out(graph[node]) || is_out(graph[deployed])) {
                graph.add_edge(node, deployed, ());
            }
        }
    }
    let (mut chosen, mut deployed) = (Vec::new(), HashSet::default());
    for mut ring in kosaraju_scc(&graph).into_iter().rev() {
        ring.sort_unstable();
        for node in ring {
            if !deployed.contains(&node) {
                chosen.push(node);
                deployed.extend(graph.neighbors(node));
            }
        }
    }
    chosen.sort_unstable();
    chosen.into_iter().map(|node| graph[node]).collect()
}

/// For each of the `chosen`, whether the repository shows that nobody applies it by hand either: it is hidden, an overlay
/// or a directory around it is deployed without it, or it holds only HelmReleases where Kustomizations deploy the others.
fn left_out(
    chosen: &[usize],
    candidates: &[RootCandidate],
    surveys: &HashMap<usize, RootSurvey>,
    ranks: &[(bool, Likelihood)],
    are_stated: bool,
) -> Vec<bool> {
    let live = || chosen.iter().filter(|&&at| !ranks[at].0);
    let mut deployers: HashMap<&Path, Vec<usize>> = HashMap::default();
    for &at in live() {
        let own = (candidates[at].form == RootForm::Overlay).then_some(&candidates[at].path);
        for path in surveys[&at].claims.iter().chain(own).chain(&surveys[&at].filtered_out) {
            deployers.entry(path).or_default().push(at);
        }
    }
    let unfollowed: HashSet<&Path> = live().flat_map(|at| &surveys[at].unfollowed).map(PathBuf::as_path).collect();
    let has_kustomizations = live().any(|at| surveys[at].has_local_kustomization);
    let is_left_out = |&at: &usize| {
        let ((is_out, likelihood), path, survey) = (ranks[at], &candidates[at].path, &surveys[&at]);
        let is_deployed_by_another =
            |folder: &Path| deployers.get(folder).is_some_and(|by| by.iter().any(|by| *by != at));
        let is_omitted = path.ancestors().any(is_deployed_by_another) && !survey.is_app_of_apps;
        let mut kinds =
            survey.roots.iter().flat_map(|root| &root.rendered.objects).filter_map(OwnerKind::of).peekable();
        let is_stray_release =
            has_kustomizations && kinds.peek().is_some() && kinds.all(|it| it == OwnerKind::HelmRelease);
        let may_be_deployed = path.ancestors().any(|folder| unfollowed.contains(folder));
        let is_doubtful =
            matches!(likelihood, Likelihood::Free | Likelihood::Unlikely) && !are_stated && !may_be_deployed;
        is_out || is_doubtful && (is_omitted || is_stray_release)
    };
    chosen.iter().map(is_left_out).collect()
}
