//! The rules, a file each. `engine` runs them once for each waiter, tries their fixes and merges what they find.

mod applied_too_early;
mod change;
mod classless_status;
mod collected_job;
mod deadlock;
pub mod depends_on_cycle;
pub mod depends_on_wrong_kind;
mod engine;
mod external_readiness;
pub mod flux;
mod hollow_rollout;
pub mod ignores;
mod invalid_annotation;
mod never_replaced;
mod optional_status;
mod passes_without_status;
mod paused_object;
pub mod registry;
mod run_once_pod;
mod transient_failure;
pub mod tree;
mod unbound_claim;
mod unhealthy_autoscaler;
mod unhealthy_budget;
mod unheeded_policy;
mod unread_status;
mod unreadable_status;
mod unwaited_job;
mod wave_without_health;
mod webhook_blocks_pods;
mod webhook_order;

use engine::Draft;
pub use engine::Simulation;

use crate::model::finding::{Finding, Rule};
use crate::model::needs::Needs;
use crate::model::release::Release;

type WaiterCheck = fn(&Simulation) -> Vec<Draft>;
type ReleaseCheck = fn(&Release, &Needs) -> Vec<Finding>;

/// The rules whose findings depend on the waiter.
const WAITER_CHECKS: &[(&Rule, WaiterCheck)] = &[
    (&optional_status::RULE, optional_status::check),
    (&classless_status::RULE, classless_status::check),
    (&external_readiness::RULE, external_readiness::check),
    (&transient_failure::RULE, transient_failure::check),
    (&webhook_order::RULE, webhook_order::check),
    (&unheeded_policy::RULE, unheeded_policy::check),
    (&deadlock::RULE, deadlock::check),
    (&applied_too_early::RULE, applied_too_early::check),
    (&change::refused_object::RULE, change::refused_object::check),
    (&change::immutable_field::RULE, change::immutable_field::check),
    (&change::refused_pod::RULE, change::refused_pod::check),
    (&change::unplaced_pod::RULE, change::unplaced_pod::check),
    (&change::pod_never_starts::RULE, change::pod_never_starts::check),
    (&change::blocked_connection::RULE, change::blocked_connection::check),
    (&change::endless_job::RULE, change::endless_job::check),
    (&change::stuck_rollout::RULE, change::stuck_rollout::check),
    (&change::leftover_hook::RULE, change::leftover_hook::check),
    (&change::held_hook::RULE, change::held_hook::check),
    (&change::stranded_finalizer::RULE, change::stranded_finalizer::check),
    (&webhook_blocks_pods::RULE, webhook_blocks_pods::check),
    (&unbound_claim::RULE, unbound_claim::check),
    (&wave_without_health::RULE, wave_without_health::check),
    (&paused_object::RULE, paused_object::check),
    (&never_replaced::RULE, never_replaced::check),
    (&run_once_pod::RULE, run_once_pod::check),
    (&collected_job::RULE, collected_job::check),
    (&unreadable_status::RULE, unreadable_status::check),
    (&unhealthy_autoscaler::RULE, unhealthy_autoscaler::check),
    (&unhealthy_budget::RULE, unhealthy_budget::check),
    (&passes_without_status::RULE, passes_without_status::check),
    (&unread_status::RULE, unread_status::check),
    (&hollow_rollout::RULE, hollow_rollout::check),
    (&unwaited_job::RULE, unwaited_job::check),
];

/// The rules that hold whoever deploys the release.
const RELEASE_CHECKS: &[(&Rule, ReleaseCheck)] = &[
    (&depends_on_cycle::RULE, depends_on_cycle::check),
    (&depends_on_wrong_kind::RULE, depends_on_wrong_kind::check),
    (&invalid_annotation::RULE, invalid_annotation::check),
];

/// Every rule of this module.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let by_waiter = WAITER_CHECKS.iter().map(|(rule, _)| *rule);
    by_waiter.chain(RELEASE_CHECKS.iter().map(|(rule, _)| *rule)).chain(flux::CHECKS.iter().map(|(rule, _)| *rule))
}

/// Judges a release under each of its deployers. Each fix has been tried on the model, and none is applied yet.
pub fn run(release: &Release) -> Vec<Finding> {
    let needs = Needs::of(release);
    let mut findings = engine::judge(release, &needs);
    let general = RELEASE_CHECKS.iter().flat_map(|(_, check)| check(release, &needs));
    for mut finding in general.chain(flux::CHECKS.iter().flat_map(|(_, check)| check(release))) {
        if finding.waiters.is_empty() {
            finding.waiters = release.unit.setups.iter().map(|setup| setup.waiter).collect();
        }
        findings.push(finding);
    }
    findings
}
