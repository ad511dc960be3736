//! A plan for a terminal.

use crate::base::text::printable;
use crate::model::finding::Severity;
use crate::pipeline::plan::Plan;

pub fn text(plan: &Plan) -> String {
    let mut lines = vec![plan.title.clone()];
    for (index, step) in plan.steps.iter().enumerate() {
        let follows_last = step.after.iter().copied().eq(index.checked_sub(1));
        let after: Vec<String> = step.after.iter().map(|before| (before + 1).to_string()).collect();
        let order = match (follows_last, after.is_empty()) {
            (true, _) => String::new(),
            (false, true) => " (at once)".to_owned(),
            (false, false) => format!(" (after {})", after.join(", ")),
        };
        lines.push(format!("  {}. {}{order}", index + 1, step.name));
        for (verb, objects) in [("applies ", &step.applies), ("waits on", &step.waits)] {
            lines.extend((!objects.is_empty()).then(|| format!("     {verb}  {}", objects.join(", "))));
        }
        for snag in &step.snags {
            let verb = if snag.severity == Severity::Error { "STICKS  " } else { "at risk " };
            lines.push(format!("     {verb}  {} [{}]", snag.object, snag.rule));
            lines.push(format!("               {}", snag.message));
            lines.extend(
                snag.wants
                    .as_ref()
                    .map(|(step, object)| format!("               └─▶ {object} comes in step {}", step + 1)),
            );
        }
    }
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}
