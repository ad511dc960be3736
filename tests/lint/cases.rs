//! Each file of `fixtures/cases` states its waiter and its model-labelled answer in its first lines.

use crate::harness::{brief, findings_in};
use crate::support::project;

#[test]
fn every_case_gets_its_stated_answer() {
    let mut checked = 0;
    for file in std::fs::read_dir(project("fixtures/cases")).unwrap() {
        let path = file.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let header = |key: &str| text.lines().find_map(|line| line.strip_prefix(&format!("# {key}: ")));
        let found: Vec<String> =
            findings_in(&format!("--waiter {}", header("waiter").unwrap()), &text).iter().map(brief).collect();
        match header("expect").unwrap().strip_prefix("flagged ") {
            Some(object) => {
                let expected = format!("{} {} {object}", header("severity").unwrap(), header("rule").unwrap());
                assert!(found.contains(&expected), "{}: {found:?}", path.display());
            }
            None => assert!(found.is_empty(), "{}: {found:?}", path.display()),
        }
        checked += 1;
    }
    assert!(checked > 40);
}
