//! What Helm says when it refuses a chart, and whether it would say the same in the real deploy.

use std::sync::LazyLock;

use regex::Regex;

use super::contents::LoadedChart;
use super::helpers::calls;

/// A template in one of Helm's errors, perhaps with a line and a column.
static PLACE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"([^\s("]+/templates/[^\s:)"]+)(?::(\d+))?(?::(\d+))?"#).ok());

pub struct Complaint {
    pub said: String,
    /// The outermost template comes first.
    pub places: Vec<TemplatePlace>,
}

pub struct TemplatePlace {
    /// From the name of the chart on.
    pub template: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
}

/// What could make Helm accept, in the real deploy, a chart that it refuses here.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ComplaintRemedy {
    /// Nothing: the fault is in the chart's own text.
    None,
    /// Only the removal of a value, so none that is out of sight.
    FewerValues,
    /// A helper that a dependency defines.
    Dependency,
    Values,
    /// Other values, or perhaps a cluster, since a helper that the template reaches asks about one.
    ValuesOrCluster,
    /// The failing template itself asks about the cluster.
    Cluster,
    KubeVersion,
}

impl Complaint {
    pub fn new(said: String) -> Self {
        let place = |found: regex::Captures| {
            let number = |group| found.get(group)?.as_str().parse().ok();
            TemplatePlace { template: found[1].to_owned(), line: number(2), column: number(3) }
        };
        let places = PLACE.iter().flat_map(|pattern| pattern.captures_iter(&said)).map(place).collect();
        Self { said, places }
    }

    pub fn is_about_schema(&self) -> bool {
        self.said.starts_with("values don't meet the specifications")
    }

    /// `can_look_up` is false under Argo CD and kustomize, where `lookup` never finds anything.
    pub fn remedy(&self, chart: &LoadedChart, can_look_up: bool) -> ComplaintRemedy {
        let said = self.said.as_str();
        if self.is_about_schema() {
            let names_extra_key = said.to_lowercase().contains("additional propert");
            // A branch that a key does not fit is no refusal if a value out of sight chooses another branch.
            let has_branches = ["anyOf", "oneOf", "allOf", "must validate"].iter().any(|word| said.contains(word));
            return match said.contains("unexpected EOF") {
                true => ComplaintRemedy::None,
                false if names_extra_key && !has_branches => ComplaintRemedy::FewerValues,
                false => ComplaintRemedy::Values,
            };
        }
        if said.contains("requires kubeVersion") {
            return ComplaintRemedy::KubeVersion;
        }
        let texts: Vec<&str> = self.places.iter().filter_map(|place| chart.template(&place.template)).collect();
        let Some(outermost) = texts.first() else {
            let is_about_values = said.contains("type mismatch") || !self.places.is_empty();
            return if is_about_values { ComplaintRemedy::Values } else { ComplaintRemedy::None };
        };
        let asks_cluster = |text: &&str| {
            text.contains("APIVersions") || text.contains("KubeVersion") || can_look_up && calls(text, &["lookup"])
        };
        let names_missing_helper = |name: &str| texts.iter().any(|text| text.contains(&format!("\"{name}\"")));
        let missing_helper = said.split_once("no template \"").and_then(|(_, rest)| rest.split('"').next());
        if said.starts_with("parse error") || !outermost.contains("{{") {
            ComplaintRemedy::None
        } else if missing_helper.is_some_and(names_missing_helper) {
            ComplaintRemedy::Dependency
        } else if texts.iter().any(asks_cluster) {
            ComplaintRemedy::Cluster
        } else if chart.reached_from(outermost).iter().any(asks_cluster) {
            ComplaintRemedy::ValuesOrCluster
        } else {
            ComplaintRemedy::Values
        }
    }
}
