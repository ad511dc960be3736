//! Fills the templates of a set.
//!
//! A text that only names parameters is filled here. Any other is a Go template with Sprig's functions, as a chart's
//! is, so Helm evaluates it: all the texts of a template, for all the inputs, in one run.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::HashMap;
use indexmap::IndexSet;
use regex::{Captures, Regex};
use serde_json::{Value, json};

use crate::gitops::context::TreeContext;
use crate::gitops::resolve::substitute::retyped;
use crate::manifest::Fields;
use crate::model::gap::Gap;

/// A string literal, a call of `slugify` with its options, or a word.
static TOKEN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*"|`[^`]*`|slugify\b(?: +(\d+))?(?: +(true|false))?|[.$\w]+"#).ok());

const NORMALIZE: &str = r#"regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-.""#;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TemplateDialect {
    /// An ApplicationSet without `goTemplate`: `{{name}}`, where a name that is not known stays as it is.
    Names,
    Argocd,
    /// `<< inputs.name >>`.
    FluxOperator,
}

/// `template` once for each of `inputs`, with every string and key filled.
pub fn fill(
    context: &TreeContext,
    dialect: TemplateDialect,
    template: &Value,
    inputs: &[Value],
) -> Result<Vec<Value>, Gap> {
    let mut texts = IndexSet::new();
    map_texts(template, &mut |text| {
        texts.extend(text.contains(dialect.delimiters().0).then_some(text));
        Value::Null
    });
    let mut filled: HashMap<&str, Vec<String>> = HashMap::default();
    let mut programs = Vec::new();
    for text in texts {
        match inputs.iter().map(|input| dialect.by_name(text, input)).collect() {
            Some(results) => _ = filled.insert(text, results),
            None => programs.push(text),
        }
    }
    if !programs.is_empty() {
        let output = context.evaluate(dialect.for_helm(&programs), json!({"inputs": inputs}))?;
        for (text, results) in programs.into_iter().zip(output["texts"].items()) {
            filled.insert(text, results.texts().map(str::to_owned).collect());
        }
    }
    let instance = |at: usize| {
        map_texts(template, &mut |text| match filled.get(text).and_then(|results| results.get(at)) {
            // The operator fills the YAML of a resource, so `<< inputs.replicas >>` may give a number.
            Some(result) if dialect == TemplateDialect::FluxOperator => {
                retyped(text, result, false).unwrap_or_else(|| result.as_str().into())
            }
            Some(result) => result.as_str().into(),
            None => text.into(),
        })
    };
    Ok((0..inputs.len()).map(instance).collect())
}

/// A copy in which `map` has replaced each string and each key.
fn map_texts<'a>(value: &'a Value, map: &mut impl FnMut(&'a str) -> Value) -> Value {
    match value {
        Value::String(text) => map(text),
        Value::Array(items) => items.iter().map(|item| map_texts(item, map)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| (map(key).printed(), map_texts(field, map))).collect()
        }
        other => other.clone(),
    }
}

impl TemplateDialect {
    fn delimiters(self) -> (&'static str, &'static str) {
        if self == Self::FluxOperator { ("<<", ">>") } else { ("{{", "}}") }
    }

    /// Each run of plain text, with the action after it.
    fn pieces(self, mut text: &str) -> Vec<(&str, Option<&str>)> {
        let (open, close) = self.delimiters();
        let mut pieces = Vec::new();
        while let Some((before, after)) = text.split_once(open)
            && let Some((action, rest)) = after.split_once(close)
        {
            pieces.push((before, Some(action)));
            text = rest;
        }
        pieces.push((text, None));
        pieces
    }

    /// `None` where the text does more than name parameters that are strings.
    fn by_name(self, text: &str, input: &Value) -> Option<String> {
        let named = |action: &str| {
            let path = match self {
                Self::Names => {
                    return Some(input[action.trim()].as_str().map_or_else(|| format!("{{{{{action}}}}}"), Into::into));
                }
                Self::Argocd => action.trim().strip_prefix('.')?,
                Self::FluxOperator => action.trim().strip_prefix("inputs.")?,
            };
            path.split('.').fold(input, |value, key| &value[key]).as_str().map(str::to_owned)
        };
        let fill = |(plain, action): (&str, Option<&str>)| {
            Some(plain.to_owned() + &action.map_or(Some(String::new()), named)?)
        };
        self.pieces(text).into_iter().map(fill).collect()
    }

    /// A chart's template that lists, for each text, its results for `.Values.inputs`.
    fn for_helm(self, texts: &[&str]) -> String {
        let mut helpers = BTreeSet::new();
        let mut template = String::from("apiVersion: v1\nkind: Texts\nmetadata: {name: texts}\ntexts:");
        for (at, text) in texts.iter().enumerate() {
            let mut body = String::new();
            for (plain, action) in self.pieces(text) {
                body += &if self == Self::FluxOperator { plain.replace('{', r#"{{"{"}}"#) } else { plain.to_owned() };
                body.extend(
                    action.map(|action| format!("{{{{{}}}}}", self.with_helms_functions(action, &mut helpers))),
                );
            }
            template += &format!(
                "\n  -{{{{ range .Values.inputs }}}}\n    - {{{{ include \"text{at}\" . | toJson }}}}{{{{ end }}}}\
                 {{{{ define \"text{at}\" }}}}{{{{\"\"}}}}{body}{{{{ end }}}}"
            );
        }
        template + &helpers.into_iter().collect::<String>()
    }

    /// Turns the functions that Helm lacks into named templates, whose definitions go to `helpers`.
    fn with_helms_functions(self, action: &str, helpers: &mut BTreeSet<String>) -> String {
        let mut call = |name: &str, body: &str| {
            helpers.insert(format!("{{{{ define \"{name}\" }}}}{body}{{{{ end }}}}"));
            format!("include \"{name}\"")
        };
        let translate = |token: &Captures| match (&token[0], self) {
            ("normalize", Self::Argocd) => call("normalize", &format!("{{{{ {NORMALIZE} }}}}")),
            (word, _) if word.split(' ').next() == Some("slugify") => {
                let length = token.get(1).map_or(if self == Self::Argocd { "50" } else { "63" }, |it| it.as_str());
                let keeps_words = token.get(2).is_none_or(|it| it.as_str() == "true");
                let slug = r#"regexReplaceAll "[^a-z0-9]+" (lower .) "-" | trimAll "-""#;
                let cut = format!(r#"regexFind "^.{{1,{length}}}(-|$)" $slug"#);
                let cut = if keeps_words { format!("{cut} | default $slug") } else { "$slug".to_owned() };
                let body = format!(r#"{{{{ $slug := {slug} }}}}{{{{ {cut} | trunc {length} | trimAll "-" }}}}"#);
                call(&format!("slugify{length}{keeps_words}"), &body)
            }
            (word, Self::FluxOperator) if word.split('.').next() == Some("inputs") => word.replacen("inputs", "$", 1),
            (word, _) => word.to_owned(),
        };
        TOKEN.as_ref().map_or_else(|| action.to_owned(), |token| token.replace_all(action, translate).into_owned())
    }
}

/// Argo CD's `normalize`, for the parameters that come normalized.
pub fn normalized(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    name.trim_matches(['-', '.']).to_owned()
}
