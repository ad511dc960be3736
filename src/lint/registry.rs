use super::engine::{Draft, Simulation};
use super::tree::TreeView;
use super::*;
use crate::gitops::NodeId;
use crate::model::finding::Rule;

/// A rule's check function, by the input that it takes.
pub enum RuleCheck {
    /// One release under one waiter.
    Waiter(fn(&Simulation) -> Vec<Draft>),
    /// One release, whoever deploys it.
    Release(fn(&Release, &Needs) -> Vec<Finding>),
    /// The wait settings of the HelmReleases and Kustomizations in a release.
    Owner(fn(&Release) -> Vec<Finding>),
    /// All the deploys of a repository.
    Tree(fn(&TreeView) -> Vec<(NodeId, Finding)>),
    /// What came of rendering a deploy, which the pipeline reports.
    Rendering,
    /// The user's ignores, which the pipeline audits once the other rules have run.
    Ignores,
}

pub const RULES: &[(&Rule, RuleCheck)] = &[
    (&optional_status::RULE, RuleCheck::Waiter(optional_status::check)),
    (&classless_status::RULE, RuleCheck::Waiter(classless_status::check)),
    (&external_readiness::RULE, RuleCheck::Waiter(external_readiness::check)),
    (&transient_failure::RULE, RuleCheck::Waiter(transient_failure::check)),
    (&webhook_order::RULE, RuleCheck::Waiter(webhook_order::check)),
    (&unheeded_policy::RULE, RuleCheck::Waiter(unheeded_policy::check)),
    (&deadlock::RULE, RuleCheck::Waiter(deadlock::check)),
    (&applied_too_early::RULE, RuleCheck::Waiter(applied_too_early::check)),
    (&change::refused_object::RULE, RuleCheck::Waiter(change::refused_object::check)),
    (&change::dropped_field::RULE, RuleCheck::Waiter(change::dropped_field::check)),
    (&change::immutable_field::RULE, RuleCheck::Waiter(change::immutable_field::check)),
    (&change::refused_pod::RULE, RuleCheck::Waiter(change::refused_pod::check)),
    (&change::unplaced_pod::RULE, RuleCheck::Waiter(change::unplaced_pod::check)),
    (&change::pod_never_starts::RULE, RuleCheck::Waiter(change::pod_never_starts::check)),
    (&change::blocked_connection::RULE, RuleCheck::Waiter(change::blocked_connection::check)),
    (&change::endless_job::RULE, RuleCheck::Waiter(change::endless_job::check)),
    (&change::stuck_rollout::RULE, RuleCheck::Waiter(change::stuck_rollout::check)),
    (&change::leftover_hook::RULE, RuleCheck::Waiter(change::leftover_hook::check)),
    (&change::held_hook::RULE, RuleCheck::Waiter(change::held_hook::check)),
    (&change::stranded_finalizer::RULE, RuleCheck::Waiter(change::stranded_finalizer::check)),
    (&webhook_blocks_pods::RULE, RuleCheck::Waiter(webhook_blocks_pods::check)),
    (&unbound_claim::RULE, RuleCheck::Waiter(unbound_claim::check)),
    (&wave_without_health::RULE, RuleCheck::Waiter(wave_without_health::check)),
    (&paused_object::RULE, RuleCheck::Waiter(paused_object::check)),
    (&never_replaced::RULE, RuleCheck::Waiter(never_replaced::check)),
    (&run_once_pod::RULE, RuleCheck::Waiter(run_once_pod::check)),
    (&collected_job::RULE, RuleCheck::Waiter(collected_job::check)),
    (&unreadable_status::RULE, RuleCheck::Waiter(unreadable_status::check)),
    (&unhealthy_autoscaler::RULE, RuleCheck::Waiter(unhealthy_autoscaler::check)),
    (&unhealthy_budget::RULE, RuleCheck::Waiter(unhealthy_budget::check)),
    (&passes_without_status::RULE, RuleCheck::Waiter(passes_without_status::check)),
    (&unread_status::RULE, RuleCheck::Waiter(unread_status::check)),
    (&hollow_rollout::RULE, RuleCheck::Waiter(hollow_rollout::check)),
    (&unwaited_job::RULE, RuleCheck::Waiter(unwaited_job::check)),
    (&deleted_data::RULE, RuleCheck::Release(deleted_data::check)),
    (&depends_on_cycle::RULE, RuleCheck::Release(depends_on_cycle::check)),
    (&depends_on_wrong_kind::RULE, RuleCheck::Release(depends_on_wrong_kind::check)),
    (&invalid_annotation::RULE, RuleCheck::Release(invalid_annotation::check)),
    (&flux::duplicate_health_expression::RULE, RuleCheck::Owner(flux::duplicate_health_expression::check)),
    (&flux::ignored_health_check::RULE, RuleCheck::Owner(flux::ignored_health_check::check)),
    (&flux::ignored_health_expression::RULE, RuleCheck::Owner(flux::ignored_health_expression::check)),
    (&flux::invalid_health_expression::RULE, RuleCheck::Owner(flux::invalid_health_expression::check)),
    (&flux::premature_health_failure::RULE, RuleCheck::Owner(flux::premature_health_failure::check)),
    (&flux::unknown_health_field::RULE, RuleCheck::Owner(flux::unknown_health_field::check)),
    (&flux::vacuous_health_expression::RULE, RuleCheck::Owner(flux::vacuous_health_expression::check)),
    (&tree::contested_object::RULE, RuleCheck::Tree(tree::contested_object::check)),
    (&tree::dangling_health_check::RULE, RuleCheck::Tree(tree::dangling_health_check::check)),
    (&tree::missing_dependency::RULE, RuleCheck::Tree(tree::missing_dependency::check)),
    (&tree::missing_path::RULE, RuleCheck::Tree(tree::missing_path::check)),
    (&tree::resource_before_its_crd::RULE, RuleCheck::Tree(tree::resource_before_its_crd::check)),
    (&tree::resource_beside_its_crd::RULE, RuleCheck::Tree(tree::resource_beside_its_crd::check)),
    (&tree::short_parent_timeout::RULE, RuleCheck::Tree(tree::short_parent_timeout::check)),
    (&tree::unresolved_reference::RULE, RuleCheck::Tree(tree::unresolved_reference::check)),
    (&tree::unset_variable::RULE, RuleCheck::Tree(tree::unset_variable::check)),
    (&tree::unwaited_dependency::RULE, RuleCheck::Tree(tree::unwaited_dependency::check)),
    (&refused_deploy::RULE, RuleCheck::Rendering),
    (&ignores::UNUSED_IGNORE, RuleCheck::Ignores),
    (&ignores::MALFORMED_IGNORE, RuleCheck::Ignores),
];

pub fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|(rule, _)| *rule)
}

pub fn rule(id: &str) -> Option<&'static Rule> {
    rules().find(|rule| rule.id == id)
}

/// The rules whose check satisfies `wanted`.
pub fn rules_where(wanted: fn(&RuleCheck) -> bool) -> impl Iterator<Item = &'static Rule> {
    RULES.iter().filter(move |(_, check)| wanted(check)).map(|(rule, _)| *rule)
}
