//! What must happen before what on a new cluster. Each node has two events: it is applied, and it is ready.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::graph::{Bond, Edge, Graph};
use crate::repo::tree::forest::{Forest, NodeId};
use crate::repo::tree::owner::Kind;
use crate::waiter::sync_wave;

pub type Event = usize;

pub fn applied(id: NodeId) -> Event {
    2 * id
}

pub fn ready(id: NodeId) -> Event {
    2 * id + 1
}

/// Why one event comes after another.
#[derive(Clone, Debug)]
pub enum Step {
    /// It goes without saying, as that a node is applied before it is ready.
    Plain,
    /// The parent must be applied for the child to exist.
    Parent {
        child: NodeId,
        parent: NodeId,
    },
    Edge(Edge),
    /// Its parent syncs it only once the earlier waves are healthy.
    Wave(NodeId),
    /// It needs an object that only `provider` deploys, unless someone has made that by hand.
    Needs {
        id: NodeId,
        what: String,
        provider: NodeId,
    },
}

pub struct Order {
    /// The later event, the earlier one, and the reason.
    pub steps: Vec<(Event, Event, Step)>,
    earlier: Vec<Vec<Event>>,
    later: Vec<Vec<Event>>,
}

impl Order {
    pub fn new(forest: &Forest, graph: &Graph) -> Self {
        let mut steps = Vec::new();
        let mut awaited = HashSet::default();
        for &edge in &graph.edges {
            let from = if matches!(edge.bond, Bond::DependsOn(_)) { applied(edge.from) } else { ready(edge.from) };
            steps.push((from, ready(edge.to), Step::Edge(edge)));
            awaited.extend((edge.bond == Bond::Waits).then_some(edge.to));
        }
        let mut events = 2 * forest.nodes.len();
        for id in forest.ids() {
            steps.push((ready(id), applied(id), Step::Plain));
            steps.extend(
                forest[id].parent.map(|parent| (applied(id), applied(parent), Step::Parent { child: id, parent })),
            );
            let mut waves: BTreeMap<i64, Vec<NodeId>> = BTreeMap::new();
            for &child in forest[id].children.iter().filter(|_| forest[id].owner.kind == Kind::Application) {
                waves.entry(wave(forest, child)).or_default().push(child);
            }
            // The end of each wave is an event of its own, so that the steps do not grow by the square.
            let mut last_end = None;
            for (members, end) in waves.values().zip(events..) {
                steps.extend(last_end.map(|last| (end, last, Step::Plain)));
                for &child in members {
                    steps.extend(last_end.map(|last| (applied(child), last, Step::Wave(child))));
                    steps.extend(awaited.contains(&child).then_some((end, ready(child), Step::Plain)));
                }
                last_end = Some(end);
            }
            events += waves.len();
        }
        let (mut earlier, mut later) = (vec![Vec::new(); events], vec![Vec::new(); events]);
        for &(after, before, _) in &steps {
            earlier[after].push(before);
            later[before].push(after);
        }
        Self { steps, earlier, later }
    }

    /// The event and all that must come before it.
    pub fn before(&self, event: Event) -> HashSet<Event> {
        closure(&self.earlier, vec![event])
    }

    /// The events and all that must come after one of them.
    pub fn after(&self, events: impl IntoIterator<Item = Event>) -> HashSet<Event> {
        closure(&self.later, events.into_iter().collect())
    }

    pub fn is_awaited(&self, id: NodeId) -> bool {
        !self.later[ready(id)].is_empty()
    }
}

pub fn wave(forest: &Forest, id: NodeId) -> i64 {
    sync_wave(&forest[id].owner.object)
}

fn closure(next: &[Vec<Event>], mut pending: Vec<Event>) -> HashSet<Event> {
    let mut seen: HashSet<Event> = pending.iter().copied().collect();
    while let Some(event) = pending.pop() {
        pending.extend(next[event].iter().filter(|&&other| seen.insert(other)));
    }
    seen
}
