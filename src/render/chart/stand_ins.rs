//! Gets a chart past Helm's refusal, by making up as little as it takes.
//!
//! First the checks on values are lifted, all at once. Then each action that still fails gives way to a constant. Only
//! the copy in memory is changed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::Value;

use super::actions;
use super::bundle::Bundle;
use super::complaint::{Complaint, TemplatePlace};
use super::contents::LoadedChart;
use super::helpers::calls;
use super::layout::CHART_FILE;
use crate::base::memo::Memo;
use crate::manifest::Object;

/// Each repair costs a run of Helm.
const MAX_ACTIONS: usize = 12;

/// Many charts of a checkout may hold the same library.
static TOLERANT: LazyLock<Memo<String, String>> = LazyLock::new(Memo::default);

pub struct Repairs {
    pub bundle: Bundle,
    /// As [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    has_lifted_checks: bool,
    replaced_actions: usize,
}

impl Repairs {
    pub fn new(bundle: Bundle) -> Self {
        Self { bundle, stand_ins: Vec::new(), has_lifted_checks: false, replaced_actions: 0 }
    }

    /// Whether anything could be changed in answer to the complaint.
    pub fn answer(&mut self, complaint: &Complaint) -> bool {
        if complaint.is_about_schema() {
            self.lift_checks("the values that its schema asks for".to_owned());
            return self.bundle.drop_schemas();
        }
        let Some(outermost) = complaint.places.first() else {
            return complaint.said.contains("requires kubeVersion") && self.accept_any_version();
        };
        if !self.has_lifted_checks {
            let (_chart, template) = outermost.template.split_once('/').unwrap_or_default();
            self.lift_checks(format!("the values that {template} needs"));
            return true;
        }
        self.replaced_actions += 1;
        self.replaced_actions <= MAX_ACTIONS
            && complaint.places.iter().rev().any(|place| self.replace_action(place).is_some())
    }

    fn accept_any_version(&mut self) -> bool {
        let mut metadata = self.bundle.document(CHART_FILE);
        let was_there = metadata.as_object_mut().and_then(|fields| fields.shift_remove("kubeVersion")).is_some();
        self.bundle.put(CHART_FILE, &metadata.to_string());
        self.stand_ins.push("a version of Kubernetes that it accepts".to_owned());
        was_there
    }

    fn lift_checks(&mut self, stand_in: String) {
        self.has_lifted_checks = true;
        self.stand_ins.push(stand_in);
        self.bundle.rewrite(&|text| TOLERANT.get(text, || actions::tolerant(text)));
    }

    fn replace_action(&mut self, place: &TemplatePlace) -> Option<()> {
        let file = self.bundle.file_mut(&place.template)?;
        *file = actions::without_action(str::from_utf8(file).ok()?, place.line?, place.column?)?.as_bytes().into();
        Some(())
    }
}

/// The chart's own templates among those of `objects` that would have rendered without any repair: no complaint names
/// them, they check no value, and the defaults have each value that they read.
pub fn unaffected_templates(chart: &LoadedChart, objects: &[Object], complaints: &[Complaint]) -> Vec<String> {
    // A value that a schema requires may be one that any template reads.
    if complaints.is_empty() || complaints.iter().any(|complaint| complaint.places.is_empty()) {
        return Vec::new();
    }
    let defaults = chart.packed.bundle.document("values.yaml");
    let has_default = |rest: &str| {
        let path = rest.split(|next: char| !next.is_alphanumeric() && next != '_' && next != '.').next();
        let value = path.unwrap_or_default().split('.').skip(1).fold(&defaults, |values: &Value, key| &values[key]);
        rest.starts_with('.') && !value.is_null() && value != ""
    };
    let is_sound = |text: &&str| {
        !calls(text, &["fail", "index", "lookup", "required", "tpl"]) && text.split(".Values").skip(1).all(has_default)
    };
    let is_unaffected = |template: &&str| {
        !template.contains("/charts/")
            && !complaints.iter().flat_map(|complaint| &complaint.places).any(|place| place.template == *template)
            && chart.template(template).is_some_and(|text| chart.reached_from(text).iter().all(is_sound))
    };
    let templates: BTreeSet<&str> = objects.iter().filter_map(Object::template).collect();
    templates.into_iter().filter(is_unaffected).map(str::to_owned).collect()
}
