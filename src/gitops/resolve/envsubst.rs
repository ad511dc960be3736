//! The `${…}` expressions of Flux's `envsubst`, which are fewer and stricter than those of bash.

use globset::Glob;

use super::PostBuild;

const MAX_NESTING: usize = 16;
/// What the API server stores in one object.
const MAX_LENGTH: usize = 1 << 20;

/// The operators that supply a default. Flux gives all of them that one meaning.
const DEFAULTS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
const OTHER_OPERATORS: [&str; 15] =
    ["^^", ",,", "^,", ",^", "^", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"];

pub enum ExpansionFault {
    /// Flux cannot parse the expression at this offset.
    Syntax(usize),
    /// The text nests or grows beyond waitlint's limits.
    Limit,
}

/// A text with its variables replaced.
#[derive(Default)]
pub struct ExpandedText {
    pub text: String,
    /// The variables that have no default and that nothing sets. Each became empty.
    pub unset: Vec<String>,
    /// The variables whose values only the cluster knows. Each stayed as it is written.
    pub unresolved: Vec<String>,
}

pub fn expand(text: &str, post_build: &PostBuild) -> Result<ExpandedText, ExpansionFault> {
    let mut expander = Expander { post_build, rest: text, start: 0, expanded: ExpandedText::default() };
    while let Some((before, after)) = expander.rest.split_once('$') {
        expander.expanded.text.push_str(before);
        expander.rest = &expander.rest[before.len()..];
        if after.starts_with('{') {
            expander.start = text.len() - expander.rest.len();
            let value = expander.expression(0)?;
            expander.expanded.text.push_str(&value);
        } else {
            expander.expanded.text.push('$');
            expander.rest = after.strip_prefix('$').unwrap_or(after);
        }
        if expander.expanded.text.len() > MAX_LENGTH.max(text.len()) {
            return Err(ExpansionFault::Limit);
        }
    }
    expander.expanded.text.push_str(expander.rest);
    Ok(expander.expanded)
}

struct Expander<'a> {
    post_build: &'a PostBuild,
    rest: &'a str,
    /// The offset of the outermost expression that is being read.
    start: usize,
    expanded: ExpandedText,
}

impl<'a> Expander<'a> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    /// One or more characters that pass `test`.
    fn run(&mut self, test: impl Fn(char) -> bool) -> Result<&'a str, ExpansionFault> {
        let (run, rest) = self.rest.split_at(self.rest.find(|character| !test(character)).unwrap_or(self.rest.len()));
        self.rest = rest;
        if run.is_empty() { Err(ExpansionFault::Syntax(self.start)) } else { Ok(run) }
    }

    /// The value of the expression that `rest` begins with.
    fn expression(&mut self, depth: usize) -> Result<String, ExpansionFault> {
        if depth > MAX_NESTING {
            return Err(ExpansionFault::Limit);
        }
        let written = self.rest;
        self.skip("${");
        let is_length = self.skip("#");
        let name = self.run(|character| character.is_alphanumeric() || character == '_')?;
        let mut operators = DEFAULTS.into_iter().chain(OTHER_OPERATORS);
        let operator = operators.find(|operator| !is_length && self.skip(operator)).unwrap_or_default();
        let arguments = self.arguments(operator, depth)?;
        if !self.skip("}") {
            return Err(ExpansionFault::Syntax(self.start));
        }
        let known = self.post_build.value(name).map(|value| value.replace('\n', ""));
        if DEFAULTS.contains(&operator) {
            return Ok(known.filter(|value| !value.is_empty()).unwrap_or_else(|| arguments.concat()));
        }
        if known.is_none() && self.post_build.may_hide(name) {
            self.expanded.unresolved.push(name.to_owned());
            return Ok(written[..written.len() - self.rest.len()].to_owned());
        }
        if known.is_none() {
            self.expanded.unset.push(name.to_owned());
        }
        let value = known.unwrap_or_default();
        if is_length { Ok(value.len().to_string()) } else { operate(&value, operator, &arguments) }
    }

    fn arguments(&mut self, operator: &str, depth: usize) -> Result<Vec<String>, ExpansionFault> {
        let mut arguments = Vec::new();
        if DEFAULTS.contains(&operator) {
            while !self.rest.starts_with('}') {
                arguments.push(self.argument("}", false, depth)?);
                if arguments.iter().map(String::len).sum::<usize>() > MAX_LENGTH || arguments.len() > MAX_NESTING {
                    return Err(ExpansionFault::Limit);
                }
            }
        } else if operator.starts_with(['#', '%']) {
            arguments.push(self.argument("}", false, depth)?);
        } else if operator == ":" {
            arguments.push(self.argument(":}", false, depth)?);
            if self.run(|character| character == ':').is_ok() {
                arguments.push(self.argument("}", false, depth)?);
            }
        } else if operator.starts_with('/') {
            arguments.push(self.argument("/", true, depth)?);
            self.run(|character| character == '/')?;
            if !self.rest.starts_with('}') {
                arguments.push(self.argument("}", true, depth)?);
            }
        }
        Ok(arguments)
    }

    /// Either one expression, or the text up to the next one or to any of `ends`.
    fn argument(&mut self, ends: &str, has_escapes: bool, depth: usize) -> Result<String, ExpansionFault> {
        if self.rest.starts_with("${") {
            return self.expression(depth + 1);
        }
        let mut text = String::new();
        while !self.rest.starts_with("${") {
            let is_escaped = has_escapes && ["$$", r"\/", r"\\"].iter().any(|escape| self.rest.starts_with(escape));
            let mut characters = self.rest.chars();
            match characters.nth(usize::from(is_escaped)) {
                Some(character) if is_escaped || !ends.contains(character) => text.push(character),
                _ => break,
            }
            self.rest = characters.as_str();
        }
        if text.is_empty() { Err(ExpansionFault::Syntax(self.start)) } else { Ok(text) }
    }
}

fn operate(value: &str, operator: &str, arguments: &[String]) -> Result<String, ExpansionFault> {
    let [old, new] = [0, 1].map(|position| arguments.get(position).map_or("", String::as_str));
    let (first, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let changed = match operator {
        "^^" => Some(value.to_uppercase()),
        "^" => Some(first.to_uppercase() + others),
        ",," => Some(value.to_lowercase()),
        "," => Some(first.to_lowercase() + others),
        "//" if value.len().saturating_mul(new.len()) > MAX_LENGTH => return Err(ExpansionFault::Limit),
        "//" => Some(value.replace(old, new)),
        "/" => Some(value.replacen(old, new, 1)),
        "/#" if arguments.len() == 2 => value.strip_prefix(old).map(|rest| format!("{new}{rest}")),
        "/%" if arguments.len() == 2 => value.strip_suffix(old).map(|rest| format!("{rest}{new}")),
        ":" => substring(value, old, arguments.get(1)),
        "#" | "##" | "%" | "%%" => trimmed(value, old, operator).map(str::to_owned),
        _ => None,
    };
    Ok(changed.unwrap_or_else(|| value.to_owned()))
}

fn substring(value: &str, start: &str, length: Option<&String>) -> Option<String> {
    let start: isize = start.parse().ok()?;
    let skipped = usize::try_from(start).unwrap_or_else(|_| value.len().saturating_sub(start.unsigned_abs()));
    let length = length.map_or(Some(usize::MAX), |length| length.parse().ok())?;
    Some(String::from_utf8_lossy(&value.bytes().skip(skipped).take(length).collect::<Vec<u8>>()).into_owned())
}

/// `value` without its shortest (`#`, `%`) or longest (`##`, `%%`) start or end that matches a pattern.
fn trimmed<'a>(value: &'a str, pattern: &str, operator: &str) -> Option<&'a str> {
    let matcher = Glob::new(pattern).ok()?.compile_matcher();
    let mut splits: Vec<_> = (0..=value.len()).filter_map(|at| value.split_at_checked(at)).collect();
    if operator == "##" || operator == "%" {
        splits.reverse();
    }
    let mut parts =
        splits.into_iter().map(|(start, end)| if operator.starts_with('#') { (start, end) } else { (end, start) });
    parts.find(|(removed, _)| !removed.is_empty() && matcher.is_match(removed)).map(|(_, kept)| kept)
}
