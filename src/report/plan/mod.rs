//! The drawings of `waitlint plan`.

pub mod mermaid;
mod text;

use crate::pipeline::plan::Drawing;

pub fn text(Drawing { tree, plans, .. }: &Drawing) -> String {
    let parts = Some(tree.clone()).filter(|tree| !tree.is_empty()).into_iter().chain(plans.iter().map(text::text));
    parts.collect::<Vec<String>>().join("\n")
}

pub fn mermaid(Drawing { tree, plans, .. }: &Drawing) -> String {
    format!("{}\n{}", if tree.is_empty() { "flowchart TD" } else { tree.trim_end() }, mermaid::mermaid(plans))
}
