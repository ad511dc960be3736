//! Gets a chart past Helm's refusal, by making up as little as it takes.
//!
//! First the checks on values are lifted, all at once. Then each action that still fails gives way to a constant. A
//! template that cannot be saved is cut down to the kinds that it names. Only the copy in memory is changed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::actions::{self, STAND_IN};
use super::bundle::Bundle;
use super::layout::CHART_FILE;
use crate::base::memo::Memo;
use crate::model::gap::Cause;
use crate::render::ChartRecipe;
use crate::source::outline;

/// Each repair costs a run of Helm.
const MAX_ACTIONS: usize = 12;
const MAX_TEMPLATES: usize = 8;

/// A template in one of Helm's errors, perhaps with a line and a column.
static PLACE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([^\s("]+/templates/[^\s:)"]+)(?::(\d+))?(?::(\d+))?"#).ok());

/// Many charts of a checkout may hold the same library.
static TOLERANT: LazyLock<Memo<String, String>> = LazyLock::new(Memo::default);

pub struct Repairs {
    pub bundle: Bundle,
    /// As [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// What Helm first said of the chart's values.
    pub refusal: Option<String>,
    /// What Helm said of the first template that was cut down.
    pub loss: Option<(Cause, String)>,
    actions: usize,
    templates: usize,
}

struct ErrorPlace<'a> {
    template: &'a str,
    position: Option<(usize, usize)>,
}

impl Repairs {
    pub fn new(bundle: Bundle) -> Self {
        Self { bundle, stand_ins: Vec::new(), refusal: None, loss: None, actions: 0, templates: 0 }
    }

    /// Whether anything could be changed in answer to what Helm `said`.
    pub fn answer(&mut self, said: &str, recipe: &ChartRecipe) -> bool {
        if said.starts_with("values don't meet the specifications") {
            self.refusal = Some(said.to_owned());
            self.stand_ins.push("the values that its schema asks for".to_owned());
            self.lift_checks(recipe);
            return self.bundle.drop_schemas();
        }
        let places = places(said);
        let Some(outermost) = places.first() else {
            return said.contains("requires kubeVersion") && recipe.kube_version.is_none() && self.accept_any_version();
        };
        let is_syntax = said.starts_with("parse error");
        if self.refusal.is_none() && !is_syntax {
            self.refusal = Some(said.to_owned());
            self.stand_ins.push(format!("the values that {} needs", inside(outermost.template)));
            self.lift_checks(recipe);
            return true;
        }
        if self.actions < MAX_ACTIONS && !is_syntax && places.iter().rev().any(|place| self.replace_action(place)) {
            self.actions += 1;
            return true;
        }
        self.loss.get_or_insert((if is_syntax { Cause::Malformed } else { Cause::Values }, said.to_owned()));
        self.templates += 1;
        if self.templates <= MAX_TEMPLATES && self.cut_down(outermost.template) {
            self.stand_ins.push(format!("all of {} but its kinds", inside(outermost.template)));
            return true;
        }
        if self.templates > MAX_TEMPLATES + 1 {
            return false;
        }
        self.templates = MAX_TEMPLATES + 1;
        self.stand_ins = vec!["all of its templates but their kinds".to_owned()];
        self.bundle.rewrite(&literal_kinds);
        true
    }

    fn accept_any_version(&mut self) -> bool {
        let mut metadata = self.bundle.document(CHART_FILE);
        let was_there = metadata.as_object_mut().and_then(|fields| fields.shift_remove("kubeVersion")).is_some();
        self.bundle.put(CHART_FILE, &metadata.to_string());
        self.stand_ins.push("a version of Kubernetes that it accepts".to_owned());
        was_there
    }

    /// Also defines the helpers that a missing library would have.
    fn lift_checks(&mut self, recipe: &ChartRecipe) {
        self.bundle.rewrite(&|_, text| TOLERANT.get(text, || actions::tolerant(text)));
        let family = self.bundle.family();
        let names = |verbs: &[&str]| -> BTreeSet<&str> {
            let templates = family.iter().flat_map(|chart| chart.templates());
            templates.flat_map(|(_, text)| actions::names_after(text, verbs)).collect()
        };
        let (used, defined) = (names(&["include", "template"]), names(&["block", "define"]));
        let define = |name: &&str| format!("{{{{ define \"{name}\" }}}}{}{{{{ end }}}}", helper_text(name, recipe));
        let helpers: String =
            used.difference(&defined).filter(|name| !name.contains("/templates/")).map(define).collect();
        self.bundle.put("templates/_stand-ins.tpl", &helpers);
    }

    fn replace_action(&mut self, place: &ErrorPlace) -> bool {
        let Some(((line, column), file)) = place.position.zip(self.bundle.file_mut(place.template)) else {
            return false;
        };
        let repaired = str::from_utf8(file).ok().and_then(|text| actions::without_action(text, line, column));
        repaired.map(|text| *file = text.as_bytes().into()).is_some()
    }

    fn cut_down(&mut self, template: &str) -> bool {
        let Some(file) = self.bundle.file_mut(template) else { return false };
        let kinds = literal_kinds(template, &String::from_utf8_lossy(file));
        *std::mem::replace(file, kinds.as_bytes().into()) != *kinds.as_bytes()
    }
}

/// The outermost first.
fn places(said: &str) -> Vec<ErrorPlace<'_>> {
    let found = PLACE.iter().flat_map(|place| place.captures_iter(said));
    let place = |found: regex::Captures<'_>| {
        let number = |group| found.get(group)?.as_str().parse().ok();
        Some(ErrorPlace { template: &said[found.get(1)?.range()], position: number(2).zip(number(3)) })
    };
    found.filter_map(place).collect()
}

/// A path of Helm's without the name of the chart.
fn inside(template: &str) -> &str {
    template.split_once('/').map_or(template, |(_, inside)| inside)
}

/// What a helper gives, as far as the custom of naming them tells.
fn helper_text(name: &str, recipe: &ChartRecipe) -> String {
    const API_VERSIONS: [(&[&str], &str); 6] = [
        (&["daemonset", "deployment", "statefulset"], "apps/v1"),
        (&["cronjob"], "batch/v1"),
        (&["hpa"], "autoscaling/v2"),
        (&["ingress", "networkpolicy"], "networking.k8s.io/v1"),
        (&["pdb", "policy"], "policy/v1"),
        (&["rbac"], "rbac.authorization.k8s.io/v1"),
    ];
    let name = name.to_lowercase();
    let api_version = || API_VERSIONS.iter().find(|(words, _)| words.iter().any(|word| name.contains(word)));
    let chart = name.split('.').next().unwrap_or_default();
    let text = match &name {
        _ if name.ends_with("apiversion") => api_version().map_or("", |(_, version)| version),
        _ if name.ends_with("namespace") => &recipe.namespace,
        _ if name.ends_with("name") && ["common", "lib"].iter().any(|word| chart.contains(word)) => &recipe.release,
        // A subchart's helper names its own objects, which must not be taken for this chart's.
        _ if name.ends_with("name") => return format!("{}-{chart}", recipe.release),
        _ if name.ends_with("image") => STAND_IN,
        _ if name.contains("labels") => "app: stand-in",
        _ => "",
    };
    text.to_owned()
}

/// An object for each custom kind that a template writes out. Of a built-in kind, the kind alone says nothing.
fn literal_kinds(name: &str, template: &str) -> String {
    let is_manifest =
        !name.ends_with("NOTES.txt") && name.rsplit('/').next().is_some_and(|last| !last.starts_with('_'));
    let heads = outline::heads(template).into_iter().filter(|_| is_manifest);
    let custom = heads.filter(|head| {
        head.api_version.split_once('/').is_some_and(|(group, _)| !crate::model::release::is_built_in(group))
    });
    let document = |head: outline::TemplateHead| {
        let name = head.name.unwrap_or(STAND_IN);
        format!("---\napiVersion: {}\nkind: {}\nmetadata:\n  name: \"{name}\"\n", head.api_version, head.kind)
    };
    custom.map(document).collect()
}
