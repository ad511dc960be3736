//! Renders charts with the user's `helm`.

mod actions;
mod bundle;
mod capabilities;
mod complaint;
mod contents;
mod dependencies;
mod helm;
mod helmignore;
mod helpers;
mod layout;
mod packed;
mod revisions;
mod schema;
mod stand_ins;
pub mod switches;

pub use contents::{ChartContents, ReadChart};
pub use helm::{evaluate, render};
pub use layout::*;
pub use packed::PackedChart;
pub use revisions::UpgradeQuirks;
