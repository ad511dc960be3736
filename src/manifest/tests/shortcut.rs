//! The shortcut against the parser. `takes_shortcut` compares their trees.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::kubectl::{corpus, say};
use crate::manifest::invariants::takes_shortcut;
use crate::manifest::{Source, split};

#[test]
fn what_templates_print_takes_the_shortcut() {
    for text in [
        "# Source: a\na:\n  b: c d  # note\n\n  e:\nf: http://x#y\n",
        "a:\n- b: 1\n  c:\n  -\n  - - d\n-   e: ~\nf:\n    - \"g\": 'it''s'\n",
        "a: [\"\", b, {c: [1.5], d: {}}, ]\ne:\n  {}\nf: \"\\\"\\n\\\\\"\n",
        "a: |\n  one\n\n   \ttwo\n \n# note\nb:\n- |-\n  # three\n    \n",
        "a: one\n  two\n\n  - three # note\nb: 'one  \n\n\n  two'\nc: \"one\\\n  \\ two \\u00e9\"\n",
        "a: >-\n  one\n  two\n\n    three\n  four\nb: |+\n  five\n\n",
        "- op: add\n  value: last line with no break",
        "# nothing but a comment\n",
        ".nan: as a key\n",
    ] {
        assert!(takes_shortcut(text), "{text}");
    }
}

#[test]
fn anything_else_is_left_to_the_parser() {
    for text in [
        "a: b\n  c: d\n",
        "a: \"b\nc\"\n",
        "a: [b,\n  c]\n",
        "a: |2\n  b\n",
        "a: &b c\n",
        "a: !!str 1\n",
        "a: \"\\x41\"\n",
        "a:\tb\n",
        "a: b\r\n",
        "a: b: c\n",
        "a:\n    b: 1\n  c: 2\n",
        "a: .nan\n",
        "a: b\n... : c\n",
    ] {
        assert!(!takes_shortcut(text), "{text}");
    }
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn most_of_the_corpus_takes_the_shortcut() {
    let corpus = corpus();
    let (mut taken, mut all) = (0, 0);
    for entry in std::fs::read_dir(corpus.join("rendered")).unwrap() {
        let source = Source::from_file(&entry.unwrap().path()).unwrap();
        let documents = split::split(source.text()).into_iter().map(|piece| &source.text()[piece.span]);
        for document in documents {
            taken += usize::from(takes_shortcut(document));
            all += 1;
        }
    }
    say(&format!("corpus: {taken} of {all} documents take the shortcut"));
    assert!(10 * taken > 9 * all);
}

fn line() -> impl Strategy<Value = String> {
    let indents = vec!["", "", "", "", " ", "  ", "  ", "    ", "- ", "  - ", "-", "- - "];
    let keys = vec!["a: ", "a: ", "a: ", "b:", "\"c\": ", "'d':", "<<: ", "? ", "e : ", "", ""];
    let values = r##"|x|x|1|-|-y|:z|?w|u:|v#| #c|"q"|'r'''|"\n"|[]|{}|[a, "b"]|{a: [b]}|[a|,|]|{a:b}|é| |~|..."##;
    let values: Vec<_> = values.split('|').chain(["|", "|-", "|+", ">", ">-", "\t", "\"", "'", "\\", "\\ "]).collect();
    (select(indents), select(keys), vec(select(values), 0..3))
        .prop_map(|(indent, key, values)| format!("{indent}{key}{}\n", values.concat()))
}

proptest! {
    #![proptest_config(super::seeded())]

    /// Each line that keeps the shortcut open stays, so that documents grow deep.
    #[test]
    fn any_lines_give_the_parsers_tree_or_none(lines in vec(line(), 200)) {
        let mut text = "top:\n".to_owned();
        for line in lines {
            for longer in [format!("{text}{line}"), format!("{text}{line}      more\n")] {
                if takes_shortcut(&longer) {
                    text = longer;
                    break;
                }
            }
        }
        prop_assert!(takes_shortcut(&text));
    }
}
