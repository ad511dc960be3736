//! What any part may need: text, and the ways to the disk and to other programs.

pub mod disk;
pub mod git;
pub mod globs;
pub mod memo;
pub mod parallel;
pub mod path_set;
pub mod process;
pub mod spelling;
pub mod text;
