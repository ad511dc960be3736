//! Each file of `fixtures/incidents` is written after a public report, and states its model-labelled answer.

use super::Change;
use crate::harness::{brief, read};
use crate::support::project;

#[test]
fn every_incident_is_found_and_no_twin_is() {
    let mut checked = 0;
    for file in std::fs::read_dir(project("fixtures/incidents")).unwrap() {
        let path = file.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let header = |key: &str| text.lines().find_map(|line| line.strip_prefix(&format!("# {key}: ")));
        let Some(waiter) = header("waiter") else { continue };
        let beside = |part: &str| std::fs::read_to_string(path.with_extension(part)).ok().map(|text| read(&text));
        let change = Change { before: beside("before.yaml"), cluster: beside("cluster.yaml").unwrap_or_default() };
        let found = change.findings(waiter, &read(&text));
        match header("expect").unwrap().strip_prefix("flagged ") {
            Some(object) => {
                let expected = format!("{} {} {object}", header("severity").unwrap(), header("rule").unwrap());
                let finding = found.iter().find(|finding| brief(finding) == expected);
                let finding = finding.unwrap_or_else(|| panic!("{}: {found:#?}", path.display()));
                assert!(header("when").is_none_or(|when| finding["when"] == serde_json::json!([when])), "{finding:#}");
            }
            None => assert!(found.is_empty(), "{}: {found:#?}", path.display()),
        }
        checked += 1;
    }
    assert!(checked > 50);
}
