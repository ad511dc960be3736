//! Working with the user's Helm: as its post-renderer, as its plugin, and in front of it.

mod ancestors;
mod audience;
mod caller;
mod command_line;
pub mod deploy;
mod hook_fix;
mod invocation;
pub mod plugin;
mod post_render;
mod program;

pub use caller::Caller;
pub use command_line::{CommandLine, Verb, Wait};
pub use invocation::{Invocation, Version};
pub use post_render::{INPUT_NAME, PostRenderer, Rendered};
pub use program::Program;

/// Marks an object that the hook fix turned into a hook. It belongs to its release, though not to the manifest.
pub const CONVERTED_ANNOTATION: &str = "waitlint/converted";

const WEBHOOK_ORDER: &str = "webhook-order";

/// A workload that serves until it is replaced.
fn is_long_running(object: &crate::manifest::Object) -> bool {
    object.group() == "apps" && matches!(object.kind(), "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
}
