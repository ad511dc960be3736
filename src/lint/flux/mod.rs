//! Rules on the wait settings of the HelmReleases and Kustomizations in a release, whoever deploys those.

mod duplicate_health_expression;
mod ignored_health_check;
mod ignored_health_expression;
mod invalid_health_expression;
mod premature_health_failure;
mod subject;
mod unknown_health_field;
mod vacuous_health_expression;

use crate::model::finding::{Finding, Rule};
use crate::model::release::Release;

type Check = fn(&Release) -> Vec<Finding>;

pub const CHECKS: &[(&Rule, Check)] = &[
    (&duplicate_health_expression::RULE, duplicate_health_expression::check),
    (&ignored_health_check::RULE, ignored_health_check::check),
    (&ignored_health_expression::RULE, ignored_health_expression::check),
    (&invalid_health_expression::RULE, invalid_health_expression::check),
    (&premature_health_failure::RULE, premature_health_failure::check),
    (&unknown_health_field::RULE, unknown_health_field::check),
    (&vacuous_health_expression::RULE, vacuous_health_expression::check),
];
