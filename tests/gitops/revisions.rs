//! Sources that pin this repository to a tag or a commit.

use crate::repository::{CONFIG_MAP, Repository};

#[test]
fn a_pinned_revision_is_named_unless_its_files_are_the_checkouts() {
    let repository = Repository::new(&[("web/a.yaml", CONFIG_MAP), ("shop/a.yaml", CONFIG_MAP)]);
    repository.commit();
    repository.git(&["tag", "stable"]);
    let first = repository.git(&["rev-parse", "HEAD"]);
    repository.write("web/a.yaml", &CONFIG_MAP.replace("plain", "newer"));
    let check = |path: &str, revision: &str| {
        let application = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: it}}\nspec:\n  destination: {{name: in-cluster}}\n  \
             source: {{repoURL: 'https://git.invalid/fleet', path: {path}, targetRevision: '{revision}'}}\n"
        );
        repository.write("argo/it.yaml", &application);
        repository.check()
    };
    check("web", "stable").assert_says("deploys the revision stable, whose files differ");
    check("web", &first).assert_says("whose files differ");
    check("web", "v9.0.0").assert_says("v9.0.0, which this clone lacks");
    assert!(check("shop", "stable").unchecked.is_empty());
    assert!(check("web", "production").unchecked.is_empty());
}
