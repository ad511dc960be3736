//! Reads manifests as kubectl does, finds a field's place in the text, and splices edits into the original bytes.

mod builder;
mod cursor;
mod decode;
mod dialect;
mod document;
mod edit;
mod encoding;
mod fields;
#[cfg(any(test, fuzzing))]
pub mod invariants;
pub mod json_schema;
mod limits;
mod lines;
mod malformed;
mod object;
pub mod own_format;
mod parse;
mod path;
mod reader;
mod repeats;
mod scalar;
mod schema;
mod shortcut;
mod source;
mod split;
#[cfg(test)]
mod tests;
mod tree;

#[cfg(any(test, fuzzing))]
use edit::splice;
pub use edit::{Edit, FieldChange, Replacement, pieces, replace_all, replacements, to_yaml};
pub use fields::Fields;
pub use object::{FILE_NAME_ANNOTATION, Object, ObjectRef, OriginKey};
pub use parse::{Problem, parse, parse_values};
pub(crate) use path::field;
pub use path::{FieldPath, Step};
pub use source::{Location, Source, read_input};
