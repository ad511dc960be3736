//! The drawings of `waitlint plan`.

mod mermaid;
mod text;

pub use mermaid::mermaid;
pub use text::text;
