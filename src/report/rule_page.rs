//! A rule's explanation, for the terminal and as Markdown. SARIF's help and `docs/rules.md` share the latter.

use super::ReportStyle;
use super::terminal::{Ink, Palette, wrap};
use crate::model::finding::Rule;

/// The headings that every rule has, each with its Markdown.
fn sections(rule: &Rule) -> [(&'static str, String); 5] {
    let previous =
        if rule.example.manifest.starts_with("# file: previous.txt") { " --previous previous.txt" } else { "" };
    let example = format!(
        "`waitlint check --waiter {}{previous}` reports it on:\n\n```yaml\n{}\n```",
        rule.example.waiter.id(),
        rule.example.manifest.trim_matches('\n')
    );
    [
        ("What it finds", rule.finds.trim().to_owned()),
        ("Why it matters", rule.why.trim().to_owned()),
        ("Example", example),
        ("What to do", rule.remedy.trim().to_owned()),
        ("Source", rule.source.trim().to_owned()),
    ]
}

pub fn markdown(rule: &Rule) -> String {
    let mut page = format!("{} Severity: up to `{}`.\n", rule.summary, rule.severity);
    for (heading, body) in sections(rule).iter().filter(|(_, body)| !body.is_empty()) {
        let body = if is_url(body) { format!("<{body}>") } else { reflow(body, Some(120), |line| line.to_owned()) };
        page += &format!("\n### {heading}\n\n{}\n", body.trim_end());
    }
    page
}

/// The whole of `docs/rules.md`.
pub fn rule_reference(rules: &[&Rule]) -> String {
    let mut page = "# Rules\n\n\
        <!-- Generated: edit the rule in src/, then run `cargo run -q -- explain --markdown > docs/rules.md`. -->\n\n\
        `waitlint explain RULE` prints the same text. A finding's severity depends on the tool and on what was read;\n\
        the table gives the worst that each rule usually reports.\n\n\
        | rule | severity | what it finds |\n|---|---|---|\n"
        .to_owned();
    for rule in rules {
        page += &format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.id, rule.severity, rule.summary.replace('|', "\\|"));
    }
    for rule in rules {
        page += &format!("\n## {}\n\n{}", rule.id, markdown(rule));
    }
    page
}

pub fn rule_text(rule: &Rule, style: &ReportStyle) -> String {
    let palette = Palette { on: style.color };
    let summary = wrap(rule.summary, style.width).join("\n");
    let mut page = format!("{} (up to {})\n{summary}\n", palette.paint(Ink::Plain, rule.id), rule.severity);
    for (heading, body) in sections(rule).iter().filter(|(_, body)| !body.is_empty()) {
        let body = reflow(body, style.width, |line| format!("    {line}"));
        let lines: Vec<_> = body.lines().filter(|line| !is_fence(line)).map(str::trim_end).collect();
        page += &format!("\n{}\n{}\n", palette.paint(Ink::Cyan, heading), lines.join("\n"));
    }
    page
}

pub fn rule_list(rules: &[&Rule], style: &ReportStyle) -> String {
    let palette = Palette { on: style.color };
    let id_width = rules.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
    let indent = id_width + "  warning  ".len();
    let room = style.width.map(|width| width.saturating_sub(indent).max(30));
    let row = |rule: &&Rule| {
        let id = palette.paint(Ink::Plain, &format!("{:id_width$}", rule.id));
        let summary = wrap(rule.summary, room).join(&format!("\n{:indent$}", ""));
        format!("{id}  {:7}  {summary}\n", rule.severity.to_string())
    };
    rules.iter().map(row).collect()
}

pub fn first_paragraph(markdown: &str) -> String {
    markdown.trim().lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("https://") && !text.contains(char::is_whitespace)
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

/// Fills the paragraphs and list items of Markdown to `width`, and passes each line of a code block through `code`.
fn reflow(markdown: &str, width: Option<usize>, code: impl Fn(&str) -> String) -> String {
    let mut page = String::new();
    let mut fenced = false;
    let mut lines = markdown.lines().peekable();
    let stands_alone = |line: &str| line.is_empty() || is_fence(line) || line.starts_with('|');
    while let Some(line) = lines.next() {
        if fenced && !is_fence(line) {
            page += &code(line);
        } else if stands_alone(line) {
            fenced ^= is_fence(line);
            page += line;
        } else {
            let mut paragraph = line.to_owned();
            while let Some(next) = lines.next_if(|next| !stands_alone(next) && !next.starts_with("- ")) {
                paragraph = format!("{paragraph} {}", next.trim());
            }
            let indent = if line.starts_with("- ") { "  " } else { "" };
            page += &wrap(&paragraph, width.map(|width| width - indent.len())).join(&format!("\n{indent}"));
        }
        page.push('\n');
    }
    page
}
