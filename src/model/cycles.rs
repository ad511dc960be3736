//! Finds the cycles of a graph.

use std::collections::VecDeque;

use foldhash::HashMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use petgraph::visit::EdgeRef;

/// One cycle per strongly connected component, as the values of its edges in order.
///
/// `edges` are `(from, to, value)` over dense node indexes. Each cycle starts at its component's edge with the lowest
/// `rank`, and is the shortest cycle through that edge.
pub fn cycles<E: Clone, R: Ord>(
    edges: impl IntoIterator<Item = (usize, usize, E)>,
    rank: impl Fn(&E) -> R,
) -> Vec<Vec<E>> {
    let graph = DiGraph::<(), E, usize>::from_edges(edges);
    let components = kosaraju_scc(&graph);
    let mut component_of = vec![0; graph.node_count()];
    for (component, nodes) in components.iter().enumerate() {
        nodes.iter().for_each(|node| component_of[node.index()] = component);
    }
    let inner = |node| {
        graph.edges(node).filter(|edge| component_of[edge.source().index()] == component_of[edge.target().index()])
    };
    let shortest = |nodes: &Vec<_>| {
        let first = nodes.iter().flat_map(|&node| inner(node)).min_by_key(|edge| (rank(edge.weight()), edge.id()))?;
        let mut reached_by = HashMap::from_iter([(first.target(), first)]);
        let mut pending = VecDeque::from([first.target()]);
        while let Some(node) = pending.pop_front() {
            for edge in inner(node) {
                reached_by.entry(edge.target()).or_insert_with(|| {
                    pending.push_back(edge.target());
                    edge
                });
            }
        }
        let last = reached_by.get(&first.source());
        let backwards =
            std::iter::successors(last, |edge| reached_by.get(&edge.source()).filter(|_| edge.id() != first.id()));
        let mut cycle: Vec<E> = backwards.map(|edge| edge.weight().clone()).collect();
        cycle.reverse();
        Some(cycle)
    };
    components.iter().filter_map(shortest).collect()
}

#[cfg(test)]
mod tests {
    use super::cycles;

    #[test]
    fn each_knot_gives_its_shortest_cycle_through_the_edge_of_lowest_rank() {
        let edges = [(0, 1, 'c'), (1, 2, 'a'), (2, 0, 'b'), (2, 3, 'd'), (3, 0, 'e'), (3, 4, 'f'), (5, 5, 'g')];
        let mut found = cycles(edges, |name| *name);
        found.sort();
        assert_eq!(found, [vec!['a', 'b', 'c'], vec!['g']]);
    }
}
