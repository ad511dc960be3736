//! What a run could not see.

/// Something that could not be rendered or followed. It is no finding.
#[derive(Clone, Debug)]
pub struct Unchecked {
    pub path: String,
    pub reason: String,
    /// The command or setting that would let it be checked.
    pub cure: Option<String>,
    pub object: Option<crate::manifest::ObjectRef>,
}
