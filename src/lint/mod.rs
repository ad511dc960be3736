//! The rules, a file each. `engine` runs them once for each waiter, tries their fixes and merges what they find.

mod applied_too_early;
mod change;
mod classless_status;
mod collected_job;
pub mod deadlock;
pub mod deleted_data;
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
pub mod refused_deploy;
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
mod unwritten_status;
mod wave_without_health;
mod webhook_blocks_pods;
mod webhook_order;

pub use change::held_hook;
pub use change::server_answer::is_confirmed_refusal;
pub use engine::{Simulation, Verdicts};
use registry::{RULES, RuleCheck};

use crate::model::finding::Finding;
use crate::model::needs::Needs;
use crate::model::release::Release;

/// Judges a release under each of its waiters. Each fix has been tried on the model, and none is applied yet.
pub fn run(release: &Release) -> Vec<Finding> {
    let needs = Needs::of(release);
    let mut findings = engine::judge(release, &needs);
    let general = RULES.iter().flat_map(|(_, check)| match check {
        RuleCheck::Release(check) => check(release, &needs),
        RuleCheck::Owner(check) => check(release),
        RuleCheck::Waiter(_) | RuleCheck::Tree(_) | RuleCheck::Rendering | RuleCheck::Ignores => Vec::new(),
    });
    for mut finding in general {
        if finding.waiters.is_empty() {
            finding.waiters = release.unit.setups.iter().map(|setup| setup.waiter).collect();
        }
        findings.push(finding);
    }
    change::server_answer::reconcile(release, &mut findings);
    findings
}
