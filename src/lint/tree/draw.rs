//! The trees as text and as a Mermaid flowchart.

use std::collections::HashSet;

use super::graph::{Bond, Edge, Graph};
use crate::base::text::printable;
use crate::pipeline::plan::mermaid_text;
use crate::repo::tree::forest::{Forest, NodeId};

pub struct Drawing<'a> {
    forest: &'a Forest,
    graph: &'a Graph,
    stuck: HashSet<NodeId>,
    held: HashSet<NodeId>,
}

impl<'a> Drawing<'a> {
    pub fn new(forest: &'a Forest, graph: &'a Graph, stuck: Vec<NodeId>) -> Self {
        let held = graph.held_up_by(&stuck).iter().map(|edge| edge.from).collect();
        Self { forest, graph, stuck: stuck.into_iter().collect(), held }
    }

    pub fn text(&self) -> String {
        let mut outgoing = vec![Vec::new(); self.forest.nodes.len()];
        self.graph.edges.iter().for_each(|edge| outgoing[edge.from].push(*edge));
        let mut text = String::new();
        for (at, cluster) in self.forest.clusters.iter().enumerate() {
            let is_top = |id: &NodeId| self.forest[*id].parent.is_none() && self.forest[*id].home == at;
            let tops: Vec<NodeId> = self.forest.ids().filter(is_top).collect();
            if !tops.is_empty() {
                let gap = if text.is_empty() { "" } else { "\n" };
                text.push_str(&format!("{gap}From {}:\n", printable(&cluster.name)));
                self.branch(&tops, "", &outgoing, &mut text);
            }
        }
        text
    }

    fn branch(&self, ids: &[NodeId], indent: &str, outgoing: &[Vec<Edge>], text: &mut String) {
        for (position, &id) in ids.iter().enumerate() {
            let (twig, stem) = if position + 1 == ids.len() { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            let mut remarks = Vec::new();
            if outgoing[id].iter().any(|edge| edge.bond == Bond::Waits) {
                remarks.push("waits for those below".to_owned());
            }
            let named = outgoing[id].iter().filter(|edge| edge.bond != Bond::Waits);
            remarks.extend(named.map(|edge| format!("{} {}", edge.verb(), self.forest[edge.to].owner.key)));
            let remarks = if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) };
            let state = self.state(id).map(|state| format!(" [{state}]")).unwrap_or_default();
            let line = format!("{}{state}{remarks}", self.forest[id].owner.key);
            text.push_str(&format!("{indent}{twig}{}\n", printable(&line)));
            self.branch(&self.forest[id].children, &format!("{indent}{stem}"), outgoing, text);
        }
    }

    fn state(&self, id: NodeId) -> Option<&'static str> {
        let states = [
            (self.stuck.contains(&id), "stuck"),
            (self.held.contains(&id), "held up"),
            (!self.forest[id].deployed.complete, "unchecked"),
        ];
        states.into_iter().find_map(|(holds, state)| holds.then_some(state))
    }

    pub fn mermaid(&self) -> String {
        if self.forest.nodes.is_empty() {
            return String::new();
        }
        let mut lines = vec!["flowchart LR".to_owned()];
        for (at, cluster) in self.forest.clusters.iter().enumerate() {
            let members: Vec<NodeId> = self.forest.ids().filter(|&id| self.forest[id].home == at).collect();
            if members.is_empty() {
                continue;
            }
            lines.push(format!("  subgraph cluster{at}[\"{}\"]", mermaid_text(&cluster.name)));
            for id in members {
                let name = mermaid_text(&self.forest[id].owner.key.to_string());
                lines.push(match self.state(id) {
                    Some(state) => format!("    owner{id}[\"{name} ({state})\"]:::{}", state.replace(' ', "_")),
                    None => format!("    owner{id}[\"{name}\"]"),
                });
            }
            lines.push("  end".to_owned());
        }
        let waited: HashSet<NodeId> =
            self.graph.edges.iter().filter(|edge| edge.bond == Bond::Waits).map(|edge| edge.to).collect();
        for id in self.forest.ids().filter(|id| !waited.contains(id)) {
            lines.extend(self.forest[id].parent.map(|parent| format!("  owner{parent} -.->|deploys| owner{id}")));
        }
        lines.extend(
            self.graph.edges.iter().map(|edge| format!("  owner{} -->|{}| owner{}", edge.from, edge.verb(), edge.to)),
        );
        lines.push("  classDef stuck stroke:#d00,stroke-width:3px".to_owned());
        lines.push("  classDef held_up stroke:#e80,stroke-width:2px".to_owned());
        lines.push("  classDef unchecked stroke-dasharray:4".to_owned());
        lines.join("\n") + "\n"
    }
}
