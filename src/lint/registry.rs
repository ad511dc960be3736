//! The one list of rules.

use super::engine::{Draft, Simulation};
use super::tree::Scene;
use super::*;
use crate::model::finding::Rule;

/// A rule's check function, by the input that it takes.
pub enum Check {
    /// One release under one waiter.
    Waiter(fn(&Simulation) -> Vec<Draft>),
    /// One release, whoever deploys it.
    Release(fn(&Release, &Needs) -> Vec<Finding>),
    /// The wait settings of the HelmReleases and Kustomizations in a release.
    Owner(fn(&Release) -> Vec<Finding>),
    /// All the deploys of a repository.
    Tree(fn(&Scene) -> Vec<Finding>),
    /// The user's ignores, which the pipeline audits once the other rules have run.
    Ignores,
}

pub const RULES: &[(&Rule, Check)] = &[
    (&optional_status::RULE, Check::Waiter(optional_status::check)),
    (&classless_status::RULE, Check::Waiter(classless_status::check)),
    (&external_readiness::RULE, Check::Waiter(external_readiness::check)),
    (&transient_failure::RULE, Check::Waiter(transient_failure::check)),
    (&webhook_order::RULE, Check::Waiter(webhook_order::check)),
    (&unheeded_policy::RULE, Check::Waiter(unheeded_policy::check)),
    (&deadlock::RULE, Check::Waiter(deadlock::check)),
    (&applied_too_early::RULE, Check::Waiter(applied_too_early::check)),
    (&change::refused_object::RULE, Check::Waiter(change::refused_object::check)),
    (&change::immutable_field::RULE, Check::Waiter(change::immutable_field::check)),
    (&change::refused_pod::RULE, Check::Waiter(change::refused_pod::check)),
    (&change::unplaced_pod::RULE, Check::Waiter(change::unplaced_pod::check)),
    (&change::pod_never_starts::RULE, Check::Waiter(change::pod_never_starts::check)),
    (&change::blocked_connection::RULE, Check::Waiter(change::blocked_connection::check)),
    (&change::endless_job::RULE, Check::Waiter(change::endless_job::check)),
    (&change::stuck_rollout::RULE, Check::Waiter(change::stuck_rollout::check)),
    (&change::leftover_hook::RULE, Check::Waiter(change::leftover_hook::check)),
    (&change::held_hook::RULE, Check::Waiter(change::held_hook::check)),
    (&change::stranded_finalizer::RULE, Check::Waiter(change::stranded_finalizer::check)),
    (&webhook_blocks_pods::RULE, Check::Waiter(webhook_blocks_pods::check)),
    (&unbound_claim::RULE, Check::Waiter(unbound_claim::check)),
    (&wave_without_health::RULE, Check::Waiter(wave_without_health::check)),
    (&paused_object::RULE, Check::Waiter(paused_object::check)),
    (&never_replaced::RULE, Check::Waiter(never_replaced::check)),
    (&run_once_pod::RULE, Check::Waiter(run_once_pod::check)),
    (&collected_job::RULE, Check::Waiter(collected_job::check)),
    (&unreadable_status::RULE, Check::Waiter(unreadable_status::check)),
    (&unhealthy_autoscaler::RULE, Check::Waiter(unhealthy_autoscaler::check)),
    (&unhealthy_budget::RULE, Check::Waiter(unhealthy_budget::check)),
    (&passes_without_status::RULE, Check::Waiter(passes_without_status::check)),
    (&unread_status::RULE, Check::Waiter(unread_status::check)),
    (&hollow_rollout::RULE, Check::Waiter(hollow_rollout::check)),
    (&unwaited_job::RULE, Check::Waiter(unwaited_job::check)),
    (&depends_on_cycle::RULE, Check::Release(depends_on_cycle::check)),
    (&depends_on_wrong_kind::RULE, Check::Release(depends_on_wrong_kind::check)),
    (&invalid_annotation::RULE, Check::Release(invalid_annotation::check)),
    (&flux::duplicate_health_expression::RULE, Check::Owner(flux::duplicate_health_expression::check)),
    (&flux::ignored_health_check::RULE, Check::Owner(flux::ignored_health_check::check)),
    (&flux::ignored_health_expression::RULE, Check::Owner(flux::ignored_health_expression::check)),
    (&flux::invalid_health_expression::RULE, Check::Owner(flux::invalid_health_expression::check)),
    (&flux::premature_health_failure::RULE, Check::Owner(flux::premature_health_failure::check)),
    (&flux::unknown_health_field::RULE, Check::Owner(flux::unknown_health_field::check)),
    (&flux::vacuous_health_expression::RULE, Check::Owner(flux::vacuous_health_expression::check)),
    (&tree::dangling_health_check::RULE, Check::Tree(tree::dangling_health_check::check)),
    (&tree::missing_dependency::RULE, Check::Tree(tree::missing_dependency::check)),
    (&tree::missing_path::RULE, Check::Tree(tree::missing_path::check)),
    (&tree::resource_before_its_crd::RULE, Check::Tree(tree::resource_before_its_crd::check)),
    (&tree::resource_beside_its_crd::RULE, Check::Tree(tree::resource_beside_its_crd::check)),
    (&tree::short_parent_timeout::RULE, Check::Tree(tree::short_parent_timeout::check)),
    (&tree::unwaited_dependency::RULE, Check::Tree(tree::unwaited_dependency::check)),
    (&ignores::UNUSED_IGNORE, Check::Ignores),
    (&ignores::MALFORMED_IGNORE, Check::Ignores),
];

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|(rule, _)| *rule)
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    rules().find(|rule| rule.id == id)
}

/// The rules whose check satisfies `wanted`.
pub fn rules_where(wanted: fn(&Check) -> bool) -> impl Iterator<Item = &'static Rule> {
    RULES.iter().filter(move |(_, check)| wanted(check)).map(|(rule, _)| *rule)
}
