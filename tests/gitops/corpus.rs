//! Public repositories that work every day.

use std::fs;

use crate::repository::{Report, Repository};
use crate::support::{BINARY, corpus, run};

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn working_repositories_have_no_error_whatever_the_number_of_threads() {
    let repositories = corpus("gitops");
    let elsewhere = Repository::new(&[]);
    for repository in fs::read_dir(repositories).unwrap().map(|entry| entry.unwrap().path()) {
        let [one, several] = ["1", "4"].map(|threads| {
            let mut command = elsewhere.command(BINARY);
            run(
                command.current_dir(&repository).env("RAYON_NUM_THREADS", threads).args([
                    "check",
                    "--format=json",
                    ".",
                ]),
                "",
            )
        });
        assert_eq!(one.stdout, several.stdout);
        let errors: Vec<String> =
            Report::of(&one).outline().into_iter().filter(|line| line.starts_with("error")).collect();
        assert_eq!((errors, one.code), (Vec::new(), 0), "in {}", repository.display());
    }
}
