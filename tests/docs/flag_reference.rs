//! Makes `docs/commands.md` from what `--help` prints, so that the binary needs no code for it.

use indexmap::IndexMap;

use crate::page::{assert_generated, row};
use crate::support::{run, waitlint};

const INTRODUCTION: &str = "# Commands and flags

<!-- Generated: edit the help in src/cli/, then run `WAITLINT_UPDATE_DOCS=1 cargo test --test docs`. -->

`waitlint COMMAND --help` prints the same text. With no command, waitlint runs `render`.
";
const TABLE: &str = "\n| Argument | Meaning |\n|---|---|\n";

struct Help {
    about: String,
    usage: String,
    commands: Vec<String>,
    /// Each as it is spelt, with its text.
    arguments: Vec<(String, String)>,
}

impl Help {
    fn of(command: &str) -> Self {
        let words: Vec<_> = command.split_whitespace().chain(["--help"]).collect();
        // At this width no paragraph is wrapped.
        let text = run(waitlint(&words).env("COLUMNS", "10000"), "").expect_code(0).stdout;
        let (about, rest) = text.split_once("\n\nUsage: ").unwrap();
        let (usage, sections) = rest.split_once("\n\n").unwrap();
        let (mut commands, mut arguments) = (Vec::new(), Vec::<(String, String)>::new());
        let mut heading = "";
        for line in sections.lines().filter(|line| !line.trim().is_empty()) {
            let (first, second) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
            match line.len() - line.trim_start().len() {
                0 => heading = line,
                _ if heading == "Commands:" => commands.push(first.to_owned()),
                1..10 => arguments.push((first.to_owned(), second.trim().to_owned())),
                _ => {
                    let (_, text) = arguments.last_mut().unwrap();
                    *text += if text.is_empty() { "" } else { "<br>" };
                    *text += &line.split_whitespace().collect::<Vec<_>>().join(" ");
                }
            }
        }
        commands.retain(|name| name != "help");
        arguments.retain(|(name, _)| !name.ends_with("--help"));
        Self { about: about.to_owned(), usage: usage.to_owned(), commands, arguments }
    }
}

/// The commands below `parent` that do something themselves.
fn leaves(parent: &str) -> Vec<(String, Help)> {
    let help = Help::of(parent);
    if help.commands.is_empty() {
        return vec![(parent.to_owned(), help)];
    }
    help.commands.iter().flat_map(|name| leaves(format!("{parent} {name}").trim())).collect()
}

#[test]
fn the_reference_of_flags_is_current() {
    let commands = leaves("");
    let mut takers: IndexMap<&(String, String), Vec<&str>> = IndexMap::new();
    for (name, help) in &commands {
        help.arguments.iter().for_each(|argument| takers.entry(argument).or_default().push(name));
    }
    let mut page = INTRODUCTION.to_owned();
    for (name, help) in &commands {
        page += &format!("\n## waitlint {name}\n\n{}\n\n```text\n{}\n```\n", help.about, help.usage);
        let (own, shared): (Vec<_>, Vec<_>) = help.arguments.iter().partition(|it| takers[it].len() == 1);
        if !own.is_empty() {
            page += TABLE;
            page.extend(own.iter().map(|(name, text)| row(&[&format!("`{name}`"), text])));
        }
        if !shared.is_empty() {
            let long = |name: &str| name.split(' ').find(|word| word.starts_with("--")).unwrap_or(name).to_owned();
            let names: Vec<_> = shared.iter().map(|(name, _)| format!("`{}`", long(name))).collect();
            page += &format!("\nIt takes these [shared arguments](#shared-arguments): {}.\n", names.join(", "));
        }
    }
    page += "\n## Shared arguments\n\n| Argument | Commands | Meaning |\n|---|---|---|\n";
    let shared = takers.iter().filter(|(_, takers)| takers.len() > 1);
    page.extend(shared.map(|((name, text), takers)| row(&[&format!("`{name}`"), &takers.join(", "), text])));
    assert_generated("docs/commands.md", &page);
}
