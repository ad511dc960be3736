//! Plans as the body of a Mermaid flowchart.

use crate::model::finding::Severity;
use crate::pipeline::plan::Plan;

/// A subgraph for each plan, to follow a `flowchart` line.
pub fn mermaid(plans: &[Plan]) -> String {
    let mut lines = Vec::new();
    for (at, plan) in plans.iter().enumerate() {
        lines.push(format!("  subgraph plan{at}[\"{}\"]", mermaid_text(&plan.title)));
        for (index, step) in plan.steps.iter().enumerate() {
            let node = format!("plan{at}step{index}");
            let mut label = vec![format!("<b>{}</b>", mermaid_text(&step.name))];
            label.extend(step.applies.iter().map(|object| mermaid_text(object)));
            label.extend(step.waits.iter().map(|object| format!("waits on {}", mermaid_text(object))));
            lines.push(format!("    {node}[\"{}\"]", label.join("<br/>")));
            lines.extend(step.after.iter().map(|before| format!("    plan{at}step{before} --> {node}")));
            for (position, snag) in step.snags.iter().enumerate() {
                let class = if snag.severity == Severity::Error { "sticks" } else { "risky" };
                let own = format!("{node}snag{position}");
                lines.push(format!(
                    "    {node} --- {own}([\"{}<br/>{}\"]):::{class}",
                    mermaid_text(&snag.object),
                    snag.rule
                ));
                let wants = snag.wants.as_ref();
                lines.extend(wants.map(|(later, object)| {
                    format!("    {own} -. \"needs {}\" .-> plan{at}step{later}", mermaid_text(object))
                }));
            }
        }
        lines.push("  end".to_owned());
    }
    if plans.iter().any(Plan::sticks) {
        lines.push("  classDef sticks fill:#fdd,stroke:#c00,color:#000".to_owned());
        lines.push("  classDef risky fill:#ffd,stroke:#c80,color:#000".to_owned());
    }
    lines.iter().map(|line| format!("{line}\n")).collect()
}

/// Text that Mermaid shows as it is.
pub fn mermaid_text(text: &str) -> String {
    let is_safe = |letter: char| letter.is_alphanumeric() || " -./_,".contains(letter);
    text.chars()
        .map(|letter| if is_safe(letter) { letter.into() } else { format!("#{};", u32::from(letter)) })
        .collect()
}
