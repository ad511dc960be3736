//! The files of a checkout, in the work tree or in a commit, and a record of which were read.

mod commit;
mod file;
pub mod outline;
pub mod paths;
mod snapshot;
pub mod walk;

pub use commit::Commit;
pub use file::{ManifestFile, WrittenAt, embedded, is_encrypted, unreadable, written_at};
pub use snapshot::{Drafts, Read, Snapshot};
