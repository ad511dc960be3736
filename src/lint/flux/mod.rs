//! Rules on the wait settings of the HelmReleases and Kustomizations in a release, whoever deploys those.

pub mod duplicate_health_expression;
pub mod ignored_health_check;
pub mod ignored_health_expression;
pub mod invalid_health_expression;
pub mod premature_health_failure;
mod subject;
pub mod unknown_health_field;
pub mod vacuous_health_expression;
