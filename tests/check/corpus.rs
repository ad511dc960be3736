//! Real repositories, which work, and so must give no error.

use crate::repository::{findings, unchecked};
use crate::support;
use crate::support::tools::Helm;

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn working_repositories_give_the_same_findings_whatever_the_number_of_threads() {
    let mut folders: Vec<_> =
        support::corpus("gitops").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    let mut listing = String::new();
    for folder in folders {
        let [one, several] = ["1", "4"].map(|threads| {
            let mut command = support::waitlint(&["check", "--format", "json", "."]);
            command.current_dir(&folder).env("PATH", Helm::V4.path()).env("RAYON_NUM_THREADS", threads);
            support::run(&mut command, "").expect_code(0)
        });
        assert_eq!(one.stdout, several.stdout, "{}", folder.display());
        let places = unchecked(&one).into_iter().map(|item| format!("{} unchecked", item.split(": ").next().unwrap()));
        for line in findings(&one).into_iter().chain(places) {
            listing += &format!("{}/{line}\n", folder.file_name().unwrap().display());
        }
    }
    insta::assert_snapshot!("findings", listing);
}
