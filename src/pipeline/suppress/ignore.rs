//! One `waitlint/ignore` annotation or `# waitlint: ignore` comment.

use super::comments;
use crate::base::spelling::did_you_mean;
use crate::lint::ignores::{MALFORMED_IGNORE, UNUSED_IGNORE};
use crate::lint::registry;
use crate::manifest::{FieldPath, Object, field};
use crate::model::finding::{Finding, Label, Rule, Severity};

const ANNOTATION: &str = "waitlint/ignore";
const FORM: &str = "write `waitlint/ignore: \"RULE[,RULE]: reason\"`";

#[derive(Clone, Debug)]
pub struct Ignore {
    /// The annotation, or the object with the comment as its traced place.
    pub label: Label,
    pub is_comment: bool,
    names: Vec<String>,
    has_reason: bool,
}

impl Ignore {
    pub fn all_of(object: &Object) -> Vec<Self> {
        let annotation = object.has_annotation(ANNOTATION).then(|| {
            let text = object.annotation(ANNOTATION).unwrap_or_default();
            Self::parse(Label::new(object, field!["metadata", "annotations", ANNOTATION], ""), text, false)
        });
        annotation.into_iter().chain(Self::comments(object, object)).collect()
    }

    /// The comments on `written`, which `object` was built from.
    pub fn comments(object: &Object, written: &Object) -> Vec<Self> {
        let read = |(location, text)| {
            Self::parse(Label { traced: Some(location), ..Label::new(object, FieldPath::default(), "") }, text, true)
        };
        comments::of(written).into_iter().map(read).collect()
    }

    /// Besides `RULE,RULE: reason`, takes the spellings of other linters: `[RULE] reason`, `=RULE` and `: RULE`.
    fn parse(label: Label, text: &str, is_comment: bool) -> Self {
        let text = text.trim_start_matches([' ', '\t', '=', ':']);
        let bracketed = text.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (names, reason) = bracketed.or_else(|| text.split_once([':', '#'])).unwrap_or((text, ""));
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        Self { label, is_comment, names, has_reason: !reason.trim().is_empty() }
    }

    /// A comment that names no rule covers them all.
    fn is_blanket(&self) -> bool {
        self.is_comment && self.names.is_empty()
    }

    pub fn covers(&self, rule: &Rule) -> bool {
        self.is_blanket() || self.names.iter().any(|name| name == rule.id)
    }

    pub fn malformed(&self) -> Vec<Finding> {
        let object = &self.label.object;
        let report = |note: &str, fault: String, help: String| {
            self.finding(&MALFORMED_IGNORE, note, format!("the ignore on {object} {fault}")).help(help)
        };
        let unknown = self.names.iter().filter(|name| registry::rule(name).is_none());
        let mut findings: Vec<Finding> = unknown
            .map(|name| {
                let help = match name.split_once(' ') {
                    Some(_) => Some("put commas between the rules, and a colon before the reason".to_owned()),
                    None => did_you_mean(name, registry::rules().map(|rule| rule.id)),
                };
                let help = help.unwrap_or_else(|| "`waitlint explain` lists the rules".to_owned());
                report("unknown rule", format!("names `{name}`, which is not a rule"), help)
            })
            .collect();
        if !self.is_comment && self.names.is_empty() {
            findings.push(report("no rule", "names no rule, so it hides nothing".to_owned(), FORM.to_owned()));
        } else if !self.is_comment && !self.has_reason && findings.is_empty() {
            findings.push(report("no reason", "gives no reason".to_owned(), FORM.to_owned()));
        }
        findings
    }

    /// A finding for each part that matches none of the rules that were `reported` on its object.
    pub fn unused(&self, reported: &[&str]) -> Vec<Finding> {
        let object = &self.label.object;
        if self.names.iter().any(|name| name == UNUSED_IGNORE.id) {
            return Vec::new();
        }
        if self.is_blanket() && reported.is_empty() {
            let message = format!("the ignore on {object} hides nothing under any deploy tool");
            return vec![self.finding(&UNUSED_IGNORE, "unused", message).help("remove the comment")];
        }
        let idle =
            self.names.iter().filter(|name| registry::rule(name).is_some() && !reported.contains(&name.as_str()));
        idle.map(|name| {
            let message = format!("{object} ignores `{name}`, which finds nothing there under any deploy tool");
            self.finding(&UNUSED_IGNORE, "unused", message).help(format!("remove `{name}` from the ignore"))
        })
        .collect()
    }

    fn finding(&self, rule: &'static Rule, note: &str, message: String) -> Finding {
        Finding::new(rule, Severity::Warning, Label { text: note.to_owned(), ..self.label.clone() }, message)
    }
}
