//! What every module may need: printable text, masking, and access to the disk and to other programs.

pub mod disk;
pub mod files_read;
pub mod git;
pub mod globs;
pub mod memo;
pub mod namesakes;
pub mod order;
pub mod parallel;
pub mod positions;
pub mod process;
pub mod scratch;
pub mod secrets;
pub mod spelling;
pub mod text;
