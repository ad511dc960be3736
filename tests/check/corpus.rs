//! Real repositories, which work, and so must give no error.

use crate::support;
use crate::support::tools::Helm;

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn working_repositories_pass_whatever_the_number_of_threads() {
    let corpus = support::corpus("gitops");
    for repository in std::fs::read_dir(corpus).unwrap() {
        let folder = repository.unwrap().path();
        let report = |threads: &str| {
            let mut command = support::waitlint(&["check", "--format", "json", "."]);
            command.current_dir(&folder).env("PATH", Helm::V4.path()).env("RAYON_NUM_THREADS", threads);
            support::run(&mut command, "").expect_code(0).stdout
        };
        assert_eq!(report("1"), report("4"), "{}", folder.display());
    }
}
