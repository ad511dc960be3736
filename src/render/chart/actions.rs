//! Rewrites the actions of a Go template so that it renders with values missing. Helm stays the engine: this knows
//! only where an action, a string and a pair of parentheses end.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

const STAND_IN: &str = "stand-in";

const STRING: &str = r#""(?:[^"\\]|\\.)*"|`[^`]*`|'(?:[^'\\]|\\.)*'"#;

/// A comment or an action.
static ACTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(&format!(r#"(?s)\{{\{{(?:-\s)?(?:/\*.*?\*/|(?:{STRING}|[^"`'])*?)(?:\s-)?\}}\}}"#)).ok()
});
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(&format!(r"(?s){STRING}|[\w.$]+|\s+|:=|.")).ok());

/// The inside of each action.
fn actions(template: &str) -> impl Iterator<Item = Range<usize>> {
    // A group in the pattern would give it too, at five times the cost.
    let inside = |found: regex::Match| {
        let text = &found.as_str()[2..found.len() - 2];
        let rest = text.strip_prefix('-').and_then(|it| it.strip_prefix(char::is_whitespace)).unwrap_or(text);
        let inside = rest.strip_suffix('-').and_then(|it| it.strip_suffix(char::is_whitespace)).unwrap_or(rest);
        let start = found.end() - 2 - rest.len();
        (!inside.starts_with("/*")).then_some(start..start + inside.len())
    };
    ACTION.iter().flat_map(|action| action.find_iter(template)).filter_map(inside)
}

fn tokens(action: &str) -> Vec<&str> {
    TOKEN.iter().flat_map(|token| token.find_iter(action)).map(|token| token.as_str()).collect()
}

fn is_space(token: &str) -> bool {
    token.starts_with(char::is_whitespace)
}

/// The paths of the values in the `if`s before the template's first object, where none is negated or compared.
pub fn guarding_values(template: &str) -> Vec<&str> {
    let head = template.find("kind:").map_or("", |end| &template[..end]);
    let words = |at: Range<usize>| tokens(&head[at]).into_iter().filter(|it| !is_space(it)).collect::<Vec<_>>();
    let is_plain = |word: &&str| matches!(*word, "and" | "or" | "(" | ")") || word.starts_with(['.', '$']);
    let conditions = actions(head).map(words).filter(|it| it.first() == Some(&"if") && it[1..].iter().all(is_plain));
    conditions.flatten().filter_map(|word| word.trim_start_matches('$').strip_prefix(".Values.")).collect()
}

/// The template with no `fail`, a stand-in for what is `required`, and a missing value's fields missing in turn.
pub fn tolerant(template: &str) -> String {
    let (mut rewritten, mut done) = (String::new(), 0);
    for at in actions(template) {
        rewritten += &template[done..at.start];
        rewritten += &tolerant_action(&template[at.clone()]);
        done = at.end;
    }
    rewritten + &template[done..]
}

fn tolerant_action(action: &str) -> String {
    let tokens = tokens(action);
    let mut words: Vec<String> = Vec::new();
    let mut opened = Vec::new();
    // For each token, the last one of the operand that it begins.
    let mut ends: Vec<usize> = (0..tokens.len()).collect();
    for (index, token) in tokens.iter().enumerate() {
        let follows_group = index > 0 && tokens[index - 1] == ")";
        words.push(if follows_group { (*token).to_owned() } else { nil_safe(token) });
        match *token {
            "(" => opened.push(index),
            ")" => {
                let has_field = tokens.get(index + 1).is_some_and(|next| next.starts_with('.'));
                opened.pop().into_iter().for_each(|start| ends[start] = index + usize::from(has_field));
            }
            _ => {}
        }
    }
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        let first = (index + 1..tokens.len()).find(|&next| !is_space(tokens[next]));
        match (*token, first.filter(|&first| !matches!(tokens[first], ")" | "|"))) {
            ("fail", _) => words[index] = r#"and """#.to_owned(),
            ("required", Some(message)) => {
                words[index] = format!(r#"default "{STAND_IN}""#);
                // Line breaks stay, so that Helm's next error names the line that the user sees.
                words[message..=ends[message]].iter_mut().for_each(|word| word.retain(|it| it == '\n'));
                index = ends[message];
            }
            ("index", Some(collection)) => {
                words[collection].insert_str(0, "(default (dict) ");
                words[ends[collection]].push(')');
            }
            _ => {}
        }
        index += 1;
    }
    words.concat()
}

/// `.a.b` fails where `a` is missing, and `(.a).b` does not. Helm's own objects are always there.
fn nil_safe(token: &str) -> String {
    let mut dots = token.match_indices('.').map(|(at, _)| at).filter(|at| *at > 0).peekable();
    let is_helms =
        token.split('.').any(|name| ["Capabilities", "Chart", "Files", "Release", "Template"].contains(&name));
    if !token.starts_with(['.', '$']) || is_helms || dots.peek().is_none() {
        return token.to_owned();
    }
    let dots: Vec<usize> = dots.collect();
    "(".repeat(dots.len()) + &token[..dots[0]] + &token[dots[0]..].replace('.', ").")
}

/// The template with a constant in place of the action at a line, from 1, and a byte of that line.
pub fn without_action(template: &str, line: usize, column: usize) -> Option<String> {
    let line_start: usize = template.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    let at = actions(template).find(|at| at.end >= line_start.saturating_add(column))?;
    let (before, action, after) = (&template[..at.start], &template[at.clone()], &template[at.end..]);
    let words: Vec<&str> = tokens(action).into_iter().filter(|token| !is_space(token)).collect();
    let keywords = words.iter().take_while(|word| matches!(**word, "else" | "if" | "range" | "with")).count();
    let assignment = words.iter().position(|word| matches!(*word, ":=" | "=")).map(|sign| sign + 1);
    let has = |names: &[&str]| words.iter().any(|word| names.contains(word));
    let is_alone = before.rsplit('\n').next().is_some_and(|start| start.trim_matches([' ', '{', '-']).is_empty());
    let constant = match words[..keywords].last() {
        Some(&"range") => "list".to_owned(),
        Some(_) => "false".to_owned(),
        None if assignment.is_none() && (is_alone || has(&["indent", "nindent"])) => r#""""#.to_owned(),
        None if assignment.is_none() => format!(r#""{STAND_IN}""#),
        None if has(&["deepCopy", "dict", "fromJson", "fromYaml", "lookup", "merge", "mergeOverwrite"]) => {
            "dict".into()
        }
        None if has(&["append", "concat", "fromYamlArray", "keys", "list", "splitList"]) => "list".to_owned(),
        None => format!(r#""{STAND_IN}""#),
    };
    let kept = words[..assignment.unwrap_or(keywords)].join(" ");
    let new = format!(" {kept} {constant}{} ", "\n".repeat(action.matches('\n').count()));
    (new != action).then(|| format!("{before}{new}{after}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_actions_are_rewritten() {
        let cases = [
            ("fail: {{ fail \"a }} b\" }}", "fail: {{ and \"\" \"a }} b\" }}"),
            ("{{/* it's .a.b */}} {{- .Values.a.b -}}", "{{/* it's .a.b */}} {{- ((.Values).a).b -}}"),
            ("{{ $.Values.a | required (printf \"%s)\" .x.y) }}", "{{ (($).Values).a | default \"stand-in\"  }}"),
            ("{{ required $why.text .a }}", "{{ default \"stand-in\"  .a }}"),
            ("{{ index (f .a).b \"c\" }}", "{{ index (default (dict) (f .a).b) \"c\" }}"),
            ("{{ index (required \"x\" .a) 1.5 }}", "{{ index (default (dict) (default \"stand-in\"  .a)) 1.5 }}"),
            ("{{ .Files.Get \"a.b.c\" }} {{ required }}", "{{ .Files.Get \"a.b.c\" }} {{ required }}"),
        ];
        for (template, wanted) in cases {
            assert_eq!(tolerant(template), wanted);
        }
    }

    #[test]
    fn no_text_makes_them_panic_or_move_a_line() {
        use proptest::prelude::RngExt;
        use proptest::test_runner::{RngAlgorithm, TestRng};

        let pieces =
            ["{{", "}}", "-", " ", "\n", "(", ")", "\"", "`", "é", ".a.é", "$", "required ", "index ", ":=", "if "];
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[1; 32]);
        for _ in 0..500 {
            let inside: String = (0..12).map(|_| pieces[random.random_range(0..pieces.len())]).collect();
            let template = format!("{{{{ {inside} }}}}");
            assert_eq!(tolerant(&template).lines().count(), template.lines().count(), "{template:?}");
            let repaired = without_action(&template, random.random_range(0..3), random.random_range(0..20));
            assert!(
                repaired.is_none_or(|repaired| repaired.lines().count() >= template.lines().count()),
                "{template:?}"
            );
        }
    }

    #[test]
    fn a_failing_action_keeps_its_keyword_and_its_variables() {
        let cases = [
            ("a: {{ b64enc .x }}", "a: {{  \"stand-in\" }}"),
            ("{{- else if gt .x 1 -}}", "{{-  else if false  -}}"),
            ("{{ range $k, $v := .x }}", "{{ range $k , $v := list }}"),
            ("{{ $s := lookup .x }}", "{{ $s := dict }}"),
        ];
        for (line, wanted) in cases {
            let repaired = without_action(&format!("{{{{ .ok }}}}\n{line}"), 2, line.find(".x").unwrap());
            assert_eq!(repaired, Some(format!("{{{{ .ok }}}}\n{wanted}")));
        }
    }
}
