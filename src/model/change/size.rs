//! Checks an object's size against the limits on data and on client-side apply's `last-applied-configuration`.

use super::{Obstacle, ObstacleKind};
use crate::manifest::{Fields, Object, field};

/// Kubernetes' limit on the total size of an object's annotations.
pub const MAX_ANNOTATION_BYTES: usize = 256 * 1024;
const MAX_DATA_BYTES: usize = 1024 * 1024;
/// The error allowed when a CRD's JSON size is estimated from its unindented text, near that limit.
const SLACK: usize = MAX_ANNOTATION_BYTES / 32;
/// The quotes and commas that JSON adds to a line of YAML, at most.
const BYTES_PER_LINE: usize = 6;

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
    let cause = || format!("it holds {size} bytes of data, and may hold {MAX_DATA_BYTES}");
    (size > MAX_DATA_BYTES).then(|| {
        Obstacle::new(ObstacleKind::Validity, field!["kind"], "too large", cause())
            .help("Split it, or compress what it holds.")
    })
}

/// Whether the object as JSON is more than an annotation can hold.
pub fn overflows_annotation(object: &Object) -> bool {
    let text = object.literal_text();
    // Estimate a CRD's size from its text where possible: parsing the schemas nearly doubles the time of a run.
    if let Some(text) = text.filter(|_| object.kind() == "CustomResourceDefinition") {
        if text.len() + 4 * SLACK < MAX_ANNOTATION_BYTES {
            return false;
        }
        let size = object.unindented_size(MAX_ANNOTATION_BYTES + SLACK);
        if size.bytes > MAX_ANNOTATION_BYTES + SLACK
            || size.bytes + BYTES_PER_LINE * size.lines + SLACK < MAX_ANNOTATION_BYTES
        {
            return size.bytes > MAX_ANNOTATION_BYTES;
        }
    } else {
        // Free text may be full of what JSON escapes, at six bytes for one.
        let growth = if matches!(object.kind(), "ConfigMap" | "Secret") { 6 } else { 2 };
        if text.is_some_and(|text| text.len() * growth < MAX_ANNOTATION_BYTES) {
            return false;
        }
    }
    object.json_bytes() > MAX_ANNOTATION_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::manifest::{Source, parse};

    #[test]
    fn an_alias_counts_for_all_that_it_repeats() {
        for kind in ["CustomResourceDefinition", "Widget"] {
            let overflows = |aliases: usize| {
                let (words, more) = ("word ".repeat(10_000), ", *a".repeat(aliases));
                let text = format!("apiVersion: apiextensions.k8s.io/v1\nkind: {kind}\nspec: [&a {words}{more}]\n");
                overflows_annotation(&parse(&Source::new("text", text)).objects[0])
            };
            assert_eq!([overflows(4), overflows(5)], [false, true]);
        }
    }

    #[test]
    fn a_patched_object_is_measured_by_its_value() {
        for kind in ["CustomResourceDefinition", "Widget"] {
            let (small, large) = ("word".to_owned(), "word".repeat(100_000));
            for (written, patched) in [(&small, &large), (&large, &small)] {
                let text = format!("apiVersion: apiextensions.k8s.io/v1\nkind: {kind}\nspec: {written}\n");
                let object = &parse(&Source::new("text", text)).objects[0];
                let mut value = object.value().clone();
                value["spec"] = patched.as_str().into();
                assert_eq!(overflows_annotation(object), *written == large);
                assert_eq!(overflows_annotation(&object.with_value(value)), *patched == large);
            }
        }
    }

    #[test]
    #[ignore = "needs WAITLINT_CORPUS"]
    fn the_text_of_each_large_crd_of_the_corpus_is_within_the_slack_of_its_json() {
        let corpus = std::path::PathBuf::from(std::env::var_os("WAITLINT_CORPUS").unwrap());
        let files = ["crds", "rendered"].into_iter().flat_map(|folder| corpus.join(folder).read_dir().unwrap());
        let objects = files.flat_map(|file| parse(&Source::from_file(&file.unwrap().path()).unwrap()).objects);
        let is_large = |it: &Object| it.kind() == "CustomResourceDefinition" && it.json_bytes() > 4 * SLACK;
        let crds: Vec<Object> = objects.filter(|it| is_large(it) && it.literal_text().is_some()).collect();
        assert!(crds.len() > 50);
        for crd in crds {
            let (text, json) = (crd.unindented_size(usize::MAX), crd.json_bytes());
            // In proportion, as if it were of just the size at which that matters.
            let slack = SLACK * json / MAX_ANNOTATION_BYTES;
            let bounds = text.bytes - slack..=text.bytes + BYTES_PER_LINE * text.lines + slack;
            assert!(bounds.contains(&json), "{crd}: {json} is not in {bounds:?}");
            assert!(json <= crd.text().unwrap().len() + 4 * slack, "{crd}");
        }
    }
}
