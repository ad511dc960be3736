//! Working with the user's Helm: as its post-renderer, as its plugin, and in front of it.

mod aliased;
mod ancestors;
mod caller;
mod command_line;
mod confirm;
pub mod deploy;
mod folded;
mod hook_fix;
mod invocation;
mod overrides;
pub mod plugin;
mod post_render;
mod program;
mod report_channel;
pub mod why;

use std::io::Write;

pub use caller::Caller;
pub use command_line::{CommandLine, Verb, WaitStrategy};
pub use invocation::{HelmVersion, Invocation};
pub use post_render::{PostRendered, PostRenderer};
pub use program::HelmProgram;
pub use report_channel::Text;

const HOOK_ANNOTATION: &str = "helm.sh/hook";
const WEBHOOK_ORDER: &str = "webhook-order";

/// One line of our own among Helm's.
fn say(line: &str) {
    show(&format!("waitlint: {}\n", crate::base::text::printable(line)));
}

/// `text` must be fit to print. A deploy goes on even if nobody is reading.
fn show(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// A workload that serves until it is replaced.
fn is_long_running(object: &crate::manifest::Object) -> bool {
    object.group() == "apps" && matches!(object.kind(), "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
}
