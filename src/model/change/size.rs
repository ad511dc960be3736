//! Is the object too large for the API server, or for the annotation in which client-side apply records it?

use super::{Obstacle, Question};
use crate::manifest::{Fields, Object, field};

/// The most bytes of all the annotations of one object.
pub const MOST_ANNOTATION_BYTES: usize = 256 * 1024;
const MOST_DATA_BYTES: usize = 1024 * 1024;

pub(super) fn too_much_data(object: &Object) -> Option<Obstacle> {
    let bytes = |key: &str| object[key].entries().map(|(_, value)| value.text().len()).sum::<usize>();
    let decoded = |key: &str| {
        object[key]
            .entries()
            .map(|(_, value)| value.text().split_whitespace().map(str::len).sum::<usize>().saturating_sub(2) / 4 * 3)
            .sum::<usize>()
    };
    let size = match object.kind() {
        "ConfigMap" => bytes("data") + decoded("binaryData"),
        "Secret" => bytes("stringData") + decoded("data"),
        _ => return None,
    };
    let cause = || format!("it holds {size} bytes of data, and may hold {MOST_DATA_BYTES}");
    (size > MOST_DATA_BYTES).then(|| {
        Obstacle::new(Question::Validity, field!["kind"], "too large", cause())
            .help("Split it, or compress what it holds.")
    })
}

/// Whether the object as JSON is more than an annotation can hold.
pub fn overflows_annotation(object: &Object) -> bool {
    let text = object.text();
    // Parsing the schemas of a CRD takes longer than all the rest of a run, and its text mostly settles the matter.
    if let Some(text) = text.filter(|_| object.kind() == "CustomResourceDefinition") {
        const SLACK: usize = MOST_ANNOTATION_BYTES / 32;
        if text.len() + 4 * SLACK < MOST_ANNOTATION_BYTES {
            return false;
        }
        let size = object.unindented_size(MOST_ANNOTATION_BYTES + SLACK);
        // JSON has no indentation, and adds a few quotes and commas to each line.
        if size.bytes > MOST_ANNOTATION_BYTES + SLACK || size.bytes + 6 * size.lines + SLACK < MOST_ANNOTATION_BYTES {
            return size.bytes > MOST_ANNOTATION_BYTES;
        }
    } else if text.is_some_and(|text| text.len() * 2 < MOST_ANNOTATION_BYTES)
        && !matches!(object.kind(), "ConfigMap" | "Secret")
    {
        return false;
    }
    object.json_bytes() > MOST_ANNOTATION_BYTES
}
