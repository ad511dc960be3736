//! What any part may need: text, and the ways to the disk and to other programs.

pub mod globs;
pub mod disk;
pub mod process;
pub mod spelling;
pub mod text;
