//! Gets a chart past Helm's refusal, by making up as little as it takes.
//!
//! First the checks on values are lifted, all at once. Then each action that still fails gives way to a constant. Only
//! the copy in memory is changed.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::actions;
use super::bundle::Bundle;
use super::layout::CHART_FILE;
use crate::base::memo::Memo;
use crate::render::ChartRecipe;

/// Each repair costs a run of Helm.
const MAX_ACTIONS: usize = 12;

/// A template in one of Helm's errors, perhaps with a line and a column.
static PLACE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([^\s("]+/templates/[^\s:)"]+)(?::(\d+))?(?::(\d+))?"#).ok());

/// Many charts of a checkout may hold the same library.
static TOLERANT: LazyLock<Memo<String, String>> = LazyLock::new(Memo::default);

#[derive(Default)]
pub struct Repairs {
    pub bundle: Bundle,
    /// As [`crate::model::release::Unit::stand_ins`].
    pub stand_ins: Vec<String>,
    /// What Helm first said of the chart's values.
    pub refusal: Option<String>,
    pub replaced_actions: usize,
}

impl Repairs {
    /// Whether anything could be changed in answer to what Helm `said`.
    pub fn answer(&mut self, said: &str, recipe: &ChartRecipe) -> bool {
        if said.starts_with("values don't meet the specifications") {
            self.lift_checks(said, "the values that its schema asks for".to_owned());
            return self.bundle.drop_schemas();
        }
        // The outermost template comes first.
        let places: Vec<Captures> = PLACE.iter().flat_map(|place| place.captures_iter(said)).collect();
        let Some(outermost) = places.first() else {
            return said.contains("requires kubeVersion") && recipe.kube_version.is_none() && self.accept_any_version();
        };
        if said.starts_with("parse error") {
            return false;
        }
        if self.refusal.is_none() {
            let (_chart, template) = outermost[1].split_once('/').unwrap_or_default();
            self.lift_checks(said, format!("the values that {template} needs"));
            return true;
        }
        self.replaced_actions += 1;
        self.replaced_actions <= MAX_ACTIONS && places.iter().rev().any(|place| self.replace_action(place).is_some())
    }

    fn accept_any_version(&mut self) -> bool {
        let mut metadata = self.bundle.document(CHART_FILE);
        let was_there = metadata.as_object_mut().and_then(|fields| fields.shift_remove("kubeVersion")).is_some();
        self.bundle.put(CHART_FILE, &metadata.to_string());
        self.stand_ins.push("a version of Kubernetes that it accepts".to_owned());
        was_there
    }

    fn lift_checks(&mut self, refusal: &str, stand_in: String) {
        self.refusal = Some(refusal.to_owned());
        self.stand_ins.push(stand_in);
        self.bundle.rewrite(&|text| TOLERANT.get(text, || actions::tolerant(text)));
    }

    fn replace_action(&mut self, place: &Captures) -> Option<()> {
        let number = |group| place.get(group)?.as_str().parse().ok();
        let file = self.bundle.file_mut(&place[1])?;
        *file = actions::without_action(str::from_utf8(file).ok()?, number(2)?, number(3)?)?.as_bytes().into();
        Some(())
    }
}
