//! The drawings of `waitlint plan`.

pub mod mermaid;
mod text;

pub use mermaid::mermaid;
pub use text::text;
