//! `--previous`: which revision each deploy is held against.

use crate::repository::*;

#[test]
fn the_previous_revision_is_no_part_of_the_new_one() {
    let repository = Repository::new();
    repository.write("app/new.yaml", config_map("map")).write("app/old [1].yaml", load_balancer("old"));
    assert_eq!(repository.findings(&["--previous", "app/old [1].yaml", "app"]), NONE);
}

#[test]
fn one_that_cannot_be_read_whole_stops_the_run() {
    let repository = Repository::new();
    repository.write("app/new.yaml", config_map("map")).write("broken.yaml", "apiVersion: v1\nkind: [\n");
    for (path, wanted) in [("absent.yaml", "no such file"), ("broken.yaml", "broken.yaml:2:")] {
        assert_says(&repository.check(&["--previous", path, "app"]).expect_code(2).stderr, wanted);
    }
}
