//! kube-linter's score on the incidents, all of which the tests hold waitlint to.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{project, run};
use crate::table;

/// The checks that fail on `object`, which is `Kind/name`.
fn failed_checks(file: &Path, object: &str, flags: &[&str]) -> BTreeSet<String> {
    let mut command = Command::new(project(".tools/bench/kube-linter"));
    let printed = run(command.args(["lint", "--format=json"]).args(flags).arg(file), "").stdout;
    let report: Value = serde_json::from_str(&printed).unwrap_or_default();
    let is_about_it = |finding: &&Value| {
        let subject = &finding["Object"]["K8sObject"];
        let parts = [&subject["GroupVersionKind"]["Kind"], &subject["Name"]];
        parts.map(|part| part.as_str().unwrap()).join("/") == object
    };
    let findings = report["Reports"].as_array().into_iter().flatten();
    findings.filter(is_about_it).map(|finding| finding["Check"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn kube_linter() {
    table("The incidents under kube-linter", &["Checks", "Cases", "Told from their twins", "By"]);
    for (name, flags) in [("default", &[][..]), ("all", &["--add-all-built-in"])] {
        let (mut cases, mut told) = (0, Vec::new());
        for file in fs::read_dir(project("fixtures/incidents")).unwrap().map(|entry| entry.unwrap().path()) {
            let text = fs::read_to_string(&file).unwrap();
            let Some(object) = text.lines().find_map(|line| line.strip_prefix("# expect: flagged ")) else { continue };
            let twin = file.with_file_name(format!("{}-ok.yaml", file.file_stem().unwrap().display()));
            let telling = &failed_checks(&file, object, flags) - &failed_checks(&twin, object, flags);
            cases += 1;
            told.extend((!telling.is_empty()).then(|| Vec::from_iter(telling).join(" + ")));
        }
        println!("| {name} | {cases} | {} | {} |", told.len(), told.join(", "));
    }
}
