//! A document's parse error.

use granit_parser::{ErrorKind, ScanError};

use super::limits;

/// `offset` is in bytes from the document's start.
#[derive(Clone, Debug)]
pub struct Malformed {
    pub message: String,
    pub offset: usize,
    pub is_tight_comment: bool,
}

impl Malformed {
    pub fn new(message: impl Into<String>, offset: usize) -> Self {
        Self { message: message.into(), offset, is_tight_comment: false }
    }

    pub fn too_many_aliases(offset: usize) -> Self {
        let limit = limits::ALIASED_NODES;
        Self::new(format!("aliases expand to more keys and values than the limit of {limit}"), offset)
    }

    pub fn too_deep(offset: usize) -> Self {
        Self::new(format!("mappings and lists are nested deeper than the limit of {}", limits::NESTING), offset)
    }
}

impl From<ScanError> for Malformed {
    fn from(error: ScanError) -> Self {
        let offset = error.marker().byte_offset().unwrap_or_default();
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => Self::too_deep(offset),
            ErrorKind::CommentNotSeparated => Self { is_tight_comment: true, ..Self::new(error.info(), offset) },
            _ => Self::new(error.info(), offset),
        }
    }
}
