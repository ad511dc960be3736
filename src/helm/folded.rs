//! Finds the folded (`>`) scalars that Helm 4 changes.
//!
//! Under any post-renderer Helm 4 reads each document and writes it again. Its YAML library then adds a line break
//! wherever a line of such a scalar is followed by one that is indented further.

use std::sync::LazyLock;

use regex::Regex;

/// The line that opens a block scalar: what leads up to its last key or dash, and its style.
static HEADER: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"^( *(?:- +)*)([^#]*: +)?(?:[!&]\S* +)*([|>])[-+1-9]{0,2} *(?:#.*)?$").ok());

/// The number of the line that opens each.
pub fn changed_by_helm4(text: &str) -> Vec<usize> {
    let (mut found, mut lines) = (Vec::new(), text.lines().enumerate().peekable());
    let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let Some(header) = text.contains('>').then(|| HEADER.as_ref()).flatten() else { return found };
    while let Some((index, line)) = lines.next() {
        let Some(parts) = line.contains(['|', '>']).then(|| header.captures(line)).flatten() else { continue };
        let parent = if parts.get(2).is_some() { parts[1].len() } else { parts[1].rfind('-').unwrap_or(0) };
        let is_inside = |(_, line): &(usize, &str)| line.trim().is_empty() || depth(line) > parent;
        let inside = std::iter::from_fn(|| lines.next_if(is_inside)).filter(|(_, line)| !line.trim().is_empty());
        let depths: Vec<usize> = inside.map(|(_, line)| depth(line)).collect();
        if &parts[3] == ">" && depths.iter().any(|depth| Some(depth) > depths.first()) {
            found.push(index + 1);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folded_scalar_with_an_indented_line_is_changed() {
        for (text, lines) in [
            ("a: >\n  one\n    two\nb: >-\n  one\n  two\n", vec![1]),
            ("a:\n- k: >- # why\n    one\n\n      two\n  other:\n        deep: x\n", vec![2]),
            ("a:\n- k: >\n    one\n  other:\n        deep: x\n", vec![]),
            ("a:\n  - >\r\n    one\r\n      two\r\n", vec![2]),
            ("a: |\n  inner: >\n    one\n      two\n", vec![]),
            ("a: x >\nb:\n  c:\n    d: 1\n", vec![]),
        ] {
            assert_eq!(changed_by_helm4(text), lines, "{text}");
        }
    }
}
