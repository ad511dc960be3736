//! The stages of a deploy and where it sticks, as `waitlint plan` draws them.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::review::{self, Review};
use super::{Input, Model, Report, merge};
use crate::gitops::NodeId;
use crate::lint::tree::TreeView;
use crate::lint::tree::graph::WaitEdge;
use crate::lint::{Simulation, Verdicts};
use crate::manifest::{ObjectRef, OriginKey};
use crate::model::finding::{Finding, Severity};
use crate::model::needs::Needs;
use crate::model::release::{Id, Operation, Release};
use crate::model::stages::{Schedule, Stall, StallEnd};

/// More objects of one kind than this are counted, not named.
const MAX_NAMED: usize = 3;

pub struct Drawing {
    pub tree: Outline,
    pub plans: Vec<Plan>,
    /// What could not be read or followed.
    pub left_out: Report,
}

/// Who deploys whom and who waits for whom.
pub struct Outline {
    pub clusters: Vec<String>,
    pub owners: Vec<OutlineOwner>,
    pub edges: Vec<WaitEdge>,
}

pub struct OutlineOwner {
    pub name: String,
    pub cluster: usize,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    pub state: Option<&'static str>,
}

/// The owners with an error, and those with a warning.
struct Faulted {
    stuck: Vec<NodeId>,
    at_risk: Vec<NodeId>,
}

impl Outline {
    /// Draws the nodes that are `reached`, all that they wait for, and those above either.
    fn of(TreeView { tree, graph, .. }: &TreeView, reached: impl Iterator<Item = NodeId>, faulted: Faulted) -> Self {
        let held = |ids: &[NodeId]| graph.held_up_by(ids).iter().map(|edge| edge.from).collect();
        let states: [(&str, HashSet<NodeId>); 4] = [
            ("stuck", faulted.stuck.iter().copied().collect()),
            ("held up", held(&faulted.stuck)),
            ("at risk", faulted.at_risk.iter().copied().collect()),
            ("may be held up", held(&faulted.at_risk)),
        ];
        let reached: HashSet<NodeId> = reached.collect();
        let awaited = graph.edges.iter().filter(|edge| reached.contains(&edge.from)).map(|edge| edge.to);
        let mut drawn: IndexSet<NodeId> =
            awaited.chain(reached.iter().copied()).flat_map(|id| tree.lineage(id)).collect();
        drawn.sort();
        let position = |id: &NodeId| drawn.get_index_of(id);
        let clusters: IndexSet<usize> =
            drawn.iter().map(|&id| tree[id].home).collect::<BTreeSet<_>>().into_iter().collect();
        let owner = |&id: &NodeId| {
            let node = &tree[id];
            let is_unchecked = !node.is_deferred() && !node.rendered().is_complete();
            let state = states.iter().find(|(_, ids)| ids.contains(&id)).map(|(state, _)| *state);
            OutlineOwner {
                name: node.owner.key.to_string(),
                cluster: clusters.get_index_of(&node.home).unwrap_or_default(),
                parent: node.parent.as_ref().and_then(position),
                children: node.children.iter().filter_map(position).collect(),
                state: state.or(is_unchecked.then_some("unchecked")),
            }
        };
        let edge = |edge: &WaitEdge| Some(WaitEdge { from: position(&edge.from)?, to: position(&edge.to)?, ..*edge });
        Self {
            clusters: clusters.iter().map(|&at| tree.clusters[at].name.clone()).collect(),
            owners: drawn.iter().map(owner).collect(),
            edges: graph.edges.iter().filter_map(edge).collect(),
        }
    }
}

pub fn run(input: &Input, model: &Model) -> miette::Result<Drawing> {
    Ok(review::run(input, model, None, |review| Ok(draw(review, input, model)))?.1)
}

fn draw(review: Review, input: &Input, model: &Model) -> Drawing {
    let (repository, left_out) = (review.reach.repository, review.left_out(input));
    let findings = merge::merged(repository, review.findings);
    let (view, mut faults) = (TreeView::new(&repository.tree, &model.settings), Faults::default());
    for finding in findings.iter().filter(|finding| finding.severity > Severity::Note) {
        let object = &finding.subject.object;
        faults.entry((object.origin_key(), object.reference())).or_default().push(finding);
    }
    let errors: Vec<Finding> = findings.iter().filter(|finding| finding.severity == Severity::Error).cloned().collect();
    let (mut plans, mut faulted) = (Vec::new(), Faulted { stuck: view.stuck(&errors), at_risk: view.stuck(&findings) });
    for unit in &review.units {
        let mut own = Plan::all(&Release::new(&unit.unit, &model.settings), &faults);
        // The tree's graph shows every unit of a repository, so only those that stick need their stages drawn too.
        if let Some(node) = unit.deploy.node {
            own.retain(Plan::sticks);
            let snags = own.iter().flat_map(|plan| &plan.steps).flat_map(|step| &step.snags);
            match snags.map(|snag| snag.finding.severity).max() {
                Some(Severity::Error) => faulted.stuck.push(node),
                Some(_) => faulted.at_risk.push(node),
                None => {}
            }
        }
        plans.append(&mut own);
    }
    let tree = Outline::of(&view, review.reached.iter().filter_map(|it| it.deploy.node), faulted);
    Drawing { tree, plans, left_out }
}

/// One operation of one waiter on one unit.
pub struct Plan {
    pub title: String,
    pub steps: Vec<PlanStep>,
}

/// Neighbouring stages of one name, such as the hooks of one weight.
#[derive(Default)]
pub struct PlanStep {
    pub name: String,
    pub after: BTreeSet<usize>,
    /// What the step applies and then waits for, and what it only applies.
    pub waits: Vec<String>,
    pub applies: Vec<String>,
    pub snags: Vec<Snag>,
}

pub struct Snag {
    pub finding: Finding,
    /// The later step that holds what the object is waiting for, and that object.
    pub wants: Option<(usize, String)>,
}

/// The errors and warnings of a run, by the object that they are about.
type Faults<'f> = HashMap<(OriginKey<'f>, ObjectRef), Vec<&'f Finding>>;

impl Plan {
    /// A first install under each of the unit's waiters, and an upgrade wherever that goes differently.
    fn all(release: &Release, faults: &Faults) -> Vec<Self> {
        let needs = Needs::of(release);
        let mut plans = Vec::new();
        for setup in &release.unit.setups {
            let verdicts = Verdicts::default();
            let simulation = Simulation::new(release, &needs, setup, &verdicts);
            let [install, upgrade] = [&simulation.install, &simulation.upgrade]
                .map(|play| Self::draw(&simulation, &play.schedule, &play.stalls, faults));
            let hooks = |schedule: &Schedule| -> Vec<Id> {
                schedule.tasks.iter().filter(|task| task.hook).map(|task| task.id).collect()
            };
            let differs =
                upgrade.sticks() || hooks(&simulation.install.schedule) != hooks(&simulation.upgrade.schedule);
            plans.push(install);
            plans.extend(differs.then_some(upgrade));
        }
        plans
    }

    pub fn sticks(&self) -> bool {
        self.steps.iter().any(|step| !step.snags.is_empty())
    }

    fn draw(simulation: &Simulation, schedule: &Schedule, stalls: &[Stall], faults: &Faults) -> Self {
        let release = simulation.release;
        let (mut steps, step_of) = steps(schedule);
        let wanted = |stall: &Stall| match stall.end {
            StallEnd::Later(task) => Some((stall.chain[0].task, task)),
            _ => None,
        };
        let wanted: HashMap<usize, usize> = stalls.iter().filter_map(wanted).collect();
        let mut members: Vec<[Vec<Id>; 2]> = vec![Default::default(); steps.len()];
        for (index, task) in schedule.tasks.iter().enumerate() {
            let waited_in = task.waited_in.filter(|_| simulation.holds(task.id, task.hook)).map(|stage| step_of[stage]);
            if let Some(step) = waited_in {
                members[step][0].push(task.id);
            }
            if waited_in != Some(step_of[task.stage]) {
                members[step_of[task.stage]][1].push(task.id);
            }
            let object = release.object(task.id);
            let later = wanted.get(&index).map(|&later| &schedule.tasks[later]);
            for &finding in faults.get(&(object.origin_key(), object.reference())).into_iter().flatten() {
                let is_now = finding.only_on.is_none_or(|only| only == schedule.operation);
                if is_now && finding.waiters.contains(&simulation.setup.waiter) {
                    let wants = later.map(|later| (step_of[later.stage], release.object(later.id).to_string()));
                    steps[waited_in.unwrap_or(step_of[task.stage])]
                        .snags
                        .push(Snag { finding: finding.clone(), wants });
                }
            }
        }
        for (step, [waits, applies]) in steps.iter_mut().zip(members) {
            (step.waits, step.applies) = (summary(release, &waits), summary(release, &applies));
        }
        let operation = if schedule.operation == Operation::Install { "first install" } else { "upgrade" };
        Self { title: format!("{} under {}, {operation}", release.unit.name, simulation.setup.waiter.id()), steps }
    }
}

/// The empty steps of a schedule, and the step of each of its stages. A stage with nothing in it gets none.
fn steps(schedule: &Schedule) -> (Vec<PlanStep>, Vec<usize>) {
    let mut is_used = vec![false; schedule.stages.len()];
    for stage in schedule.tasks.iter().flat_map(|task| task.waited_in.into_iter().chain([task.stage])) {
        is_used[stage] = true;
    }
    let (mut steps, mut step_of): (Vec<PlanStep>, Vec<usize>) = (Vec::new(), Vec::new());
    for (stage, is_used) in schedule.stages.iter().zip(is_used) {
        let continues = !stage.concurrent && steps.last().is_some_and(|last| last.name == stage.name);
        if is_used && !continues {
            let after = stage.after.iter().map(|&before| step_of[before]).filter(|&step| step < steps.len()).collect();
            steps.push(PlanStep { name: stage.name.clone(), after, ..PlanStep::default() });
        }
        step_of.push(steps.len().saturating_sub(1));
    }
    (steps, step_of)
}

fn summary(release: &Release, ids: &[Id]) -> Vec<String> {
    let mut by_kind: IndexMap<&str, Vec<Id>> = IndexMap::new();
    ids.iter().for_each(|&id| by_kind.entry(release.object(id).kind()).or_default().push(id));
    let describe = |(kind, ids): (&str, Vec<Id>)| match ids.len() {
        ..=MAX_NAMED => ids.into_iter().map(|id| release.object(id).to_string()).collect(),
        count => vec![format!("{count} × {kind}")],
    };
    by_kind.into_iter().flat_map(describe).collect()
}
