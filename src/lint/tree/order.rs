//! What must happen before what on a new cluster. Each node has two events: it is applied, and it is ready.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashSet;

use super::graph::{Bond, WaitEdge, WaitGraph};
use crate::gitops::{NodeId, OwnerKind, Tree};
use crate::waiter::sync_wave;

pub type OrderEvent = usize;

pub fn applied(id: NodeId) -> OrderEvent {
    2 * id
}

pub fn ready(id: NodeId) -> OrderEvent {
    2 * id + 1
}

/// Why one event comes after another.
#[derive(Clone, Debug)]
pub enum Precedence {
    /// Needs no telling, such as that a node is applied before it is ready.
    Plain,
    /// The node does not exist until its parent is applied.
    Parent(NodeId),
    Edge(WaitEdge),
    /// The node's parent syncs it only once the earlier waves are healthy.
    Wave(NodeId),
    /// The node needs an object that only `provider` deploys, unless someone has made that by hand.
    Needs {
        id: NodeId,
        what: String,
        provider: NodeId,
    },
}

pub struct EventOrder {
    /// The later event, the earlier one, and the reason.
    pub steps: Vec<(OrderEvent, OrderEvent, Precedence)>,
    later: Vec<Vec<OrderEvent>>,
    earlier: Vec<Vec<OrderEvent>>,
}

/// A search from some events, which goes only as far as each question needs and resumes there for the next.
pub struct EventSearch<'a> {
    neighbours: &'a [Vec<OrderEvent>],
    seen: HashSet<OrderEvent>,
    pending: VecDeque<OrderEvent>,
}

impl<'a> EventSearch<'a> {
    fn new(neighbours: &'a [Vec<OrderEvent>], starts: impl IntoIterator<Item = OrderEvent>) -> Self {
        let pending = VecDeque::from_iter(starts);
        Self { neighbours, seen: pending.iter().copied().collect(), pending }
    }

    /// Follows the next pending event, if there is one.
    fn advance(&mut self) -> bool {
        let Some(event) = self.pending.pop_front() else { return false };
        self.pending.extend(self.neighbours[event].iter().filter(|&&other| self.seen.insert(other)));
        true
    }

    pub fn reaches(&mut self, wanted: OrderEvent) -> bool {
        while !self.seen.contains(&wanted) {
            if !self.advance() {
                return false;
            }
        }
        true
    }
}

impl EventOrder {
    pub fn new(tree: &Tree, graph: &WaitGraph) -> Self {
        let mut steps = Vec::new();
        let mut awaited = HashSet::default();
        for &edge in &graph.edges {
            let from = if matches!(edge.bond, Bond::DependsOn(_)) { applied(edge.from) } else { ready(edge.from) };
            steps.push((from, ready(edge.to), Precedence::Edge(edge)));
            awaited.extend((edge.bond == Bond::Waits).then_some(edge.to));
        }
        let mut events = 2 * tree.nodes.len();
        for id in tree.ids() {
            steps.push((ready(id), applied(id), Precedence::Plain));
            // Flux applies nothing in a cluster before its FluxInstance is there, so a parent can only take that over.
            let runs_its_parent =
                |parent: &NodeId| tree[id].owner.kind == OwnerKind::FluxInstance && tree[*parent].home == tree[id].home;
            let parent = tree[id].parent.filter(|parent| !runs_its_parent(parent));
            steps.extend(parent.map(|parent| (applied(id), applied(parent), Precedence::Parent(id))));
            let mut waves: BTreeMap<i64, Vec<NodeId>> = BTreeMap::new();
            for &child in tree[id].children.iter().filter(|_| tree[id].owner.kind == OwnerKind::Application) {
                waves.entry(sync_wave(&tree[child].owner.object)).or_default().push(child);
            }
            // The end of each wave is an event of its own, so that the steps do not grow by the square.
            let mut last_end = None;
            for (members, end) in waves.values().zip(events..) {
                steps.extend(last_end.map(|last| (end, last, Precedence::Plain)));
                for &child in members {
                    steps.extend(last_end.map(|last| (applied(child), last, Precedence::Wave(child))));
                    steps.extend(awaited.contains(&child).then_some((end, ready(child), Precedence::Plain)));
                }
                last_end = Some(end);
            }
            events += waves.len();
        }
        let (mut later, mut earlier) = (vec![Vec::new(); events], vec![Vec::new(); events]);
        for &(after, before, _) in &steps {
            later[before].push(after);
            earlier[after].push(before);
        }
        Self { steps, later, earlier }
    }

    /// Reaches the event and all that must come after it.
    pub fn search_after(&self, event: OrderEvent) -> EventSearch<'_> {
        EventSearch::new(&self.later, [event])
    }

    /// Reaches the event and all that must come before it.
    pub fn search_before(&self, event: OrderEvent) -> EventSearch<'_> {
        EventSearch::new(&self.earlier, [event])
    }

    /// The events and all that must come after one of them.
    pub fn after(&self, events: impl IntoIterator<Item = OrderEvent>) -> HashSet<OrderEvent> {
        let mut search = EventSearch::new(&self.later, events);
        while search.advance() {}
        search.seen
    }

    pub fn is_awaited(&self, id: NodeId) -> bool {
        !self.later[ready(id)].is_empty()
    }
}
