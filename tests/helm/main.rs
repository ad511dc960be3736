//! The post-renderer, the plugins, `waitlint helm` and the hook fix, under real Helm 3 and Helm 4.
#![cfg(test)]

#[path = "../support/mod.rs"]
mod support;

mod channels;
mod dry_run;
mod faults;
mod filter;
mod hook_fix;
mod in_front;
mod parity;
mod plugin;
mod post_renderer;
mod restoring;
mod site;
mod stuck;
mod webhook;

/// Runs each of these functions of a `Helm` as two tests.
macro_rules! under_both_helms {
    ($($test:ident),+ $(,)?) => {
        mod helm3 {
            $(#[test] #[ignore = "needs the tools of scripts/test"] fn $test() { super::$test(crate::support::tools::Helm::V3) })+
        }
        mod helm4 {
            $(#[test] #[ignore = "needs the tools of scripts/test"] fn $test() { super::$test(crate::support::tools::Helm::V4) })+
        }
    };
}
use under_both_helms;
