//! `--fix` and `--diff`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use crate::repository::*;
use crate::support::{self, BINARY, Ran};

fn fix(repository: &Repository, args: &[&str]) -> Ran {
    repository.check(&[&FIXING[..], args].concat())
}

fn without_lever(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.contains(LEVER) && line.trim() != "annotations:").collect()
}

#[test]
fn a_fix_changes_only_its_own_lines_and_settles() {
    let original = format!("# The shop.\n{}---\n{}", deployment("web"), deployment("api"));
    let repository = Repository::new();
    repository.write("app.yaml", &original);
    assert_says(&fix(&repository, &["--fix", "."]).expect_code(0).stdout, "rewrote app.yaml");
    let fixed = repository.read("app.yaml");
    assert_eq!(fixed.matches(LEVER).count(), 2);
    assert_eq!(without_lever(&fixed), original);
    let inode = || fs::metadata(repository.path("app.yaml")).unwrap().ino();
    let before = inode();
    assert_eq!(findings(&fix(&repository, &["--fix", "--format", "json", "."])), NONE);
    assert_eq!((inode(), repository.read("app.yaml")), (before, fixed));
}

#[test]
fn mode_encoding_and_links_are_kept() {
    let repository = Repository::new();
    repository
        .write("mode.yaml", deployment("mode"))
        .write("wide.yaml", utf16(&deployment("wide").replace('\n', "\r\n")))
        .write("hard.yaml", deployment("hard"))
        .write("target.txt", deployment("soft"))
        .link("soft.yaml", "target.txt");
    fs::set_permissions(repository.path("mode.yaml"), fs::Permissions::from_mode(0o750)).unwrap();
    fs::hard_link(repository.path("hard.yaml"), repository.path("hard.txt")).unwrap();
    fix(&repository, &["--fix", "."]).expect_code(0);

    for file in ["mode.yaml", "hard.yaml", "hard.txt", "target.txt"] {
        assert!(repository.read(file).contains(LEVER), "{file}");
    }
    assert_eq!(fs::metadata(repository.path("mode.yaml")).unwrap().mode() & 0o777, 0o750);
    assert!(repository.path("soft.yaml").is_symlink());
    let wide = repository.read("mode.yaml").replace("mode", "wide").replace('\n', "\r\n");
    assert_eq!(fs::read(repository.path("wide.yaml")).unwrap(), utf16(&wide));
    assert_eq!(fs::read_dir(repository.path("")).unwrap().count(), 7);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn templates_and_encrypted_files_are_left_alone() {
    let encrypted = deployment("sealed") + "sops:\n  mac: ENC[AES256_GCM,data:AAAA,type:str]\n  version: 3.9.0\n";
    let repository = Repository::new();
    repository
        .write("sealed.yaml", &encrypted)
        .chart("web", "web", "")
        .write("web/templates/web.yaml", deployment("web"));
    let ran = fix(&repository, &["--fix", "--verbose", "."]);
    assert_says(&ran.stdout, "encrypted with SOPS");
    assert_says(&ran.stdout, "template, which is never edited");
    assert_eq!(repository.read("sealed.yaml"), encrypted);
    assert_eq!(repository.read("web/templates/web.yaml"), deployment("web"));
}

#[test]
fn only_the_named_file_of_a_folder_is_fixed() {
    let repository = Repository::new();
    repository.write("web.yaml", deployment("web")).write("api.yaml", deployment("api"));
    fix(&repository, &["--fix", "web.yaml"]).expect_code(0);
    assert!(repository.read("web.yaml").contains(LEVER));
    assert_eq!(repository.read("api.yaml"), deployment("api"));
}

#[test]
fn a_write_that_fails_changes_no_file() {
    let large = "# padding\n".repeat(1000) + &deployment("large");
    let repository = Repository::new();
    repository.write("a-small.yaml", deployment("small")).write("b-large.yaml", &large);
    // A limit on file size fails a write as a full disk does.
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; ulimit -f 4; exec \"$@\"", "sh", BINARY, "check", "--fix", "."]).args(FIXING);
    let ran = support::run(command.current_dir(repository.path("")), "").expect_code(2);
    assert_says(&ran.stderr, "cannot write b-large.yaml");
    assert_eq!((repository.read("a-small.yaml"), repository.read("b-large.yaml")), (deployment("small"), large));
    assert_eq!(fs::read_dir(repository.path("")).unwrap().count(), 3);
}

#[test]
fn fixed_stdin_goes_to_stdout() {
    let repository = Repository::new();
    let args = [&FIXING[..], &["--fix", "-"]].concat();
    let ran = repository.pipe(&args, &deployment("web")).expect_code(0);
    assert!(ran.stdout.contains(LEVER));
    assert_eq!(without_lever(&ran.stdout), deployment("web"));
    assert_says(&ran.stderr, "1 object");
    assert_eq!(repository.pipe(&args, &ran.stdout).stdout, ran.stdout);
}

#[test]
fn an_empty_pipe_is_no_leave_to_fix_the_working_folder() {
    let repository = Repository::new();
    repository.write("web.yaml", deployment("web"));
    assert_says(&fix(&repository, &["--fix"]).expect_code(2).stderr, "stdin is empty");
    assert_eq!(repository.read("web.yaml"), deployment("web"));
}

#[test]
fn a_diff_writes_nothing_and_applies_to_what_fix_gives() {
    let original = format!("{}---\n{}", deployment("web"), config_map("settings").trim_end());
    let [previewed, fixed] = [Repository::new(), Repository::new()];
    previewed.write("apps/web.yaml", &original);
    fixed.write("apps/web.yaml", &original);
    let diff = fix(&previewed, &["--diff", "."]).stdout;
    assert_eq!(previewed.read("apps/web.yaml"), original);
    support::run(Command::new("git").arg("apply").current_dir(previewed.path("")), diff).expect_code(0);
    fix(&fixed, &["--fix", "."]).expect_code(0);
    assert_eq!(previewed.read("apps/web.yaml"), fixed.read("apps/web.yaml"));
}

#[test]
fn a_diff_shows_no_secret() {
    let secret =
        r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"token": "hunter2"}}"#;
    let web = r#"{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}}"#;
    let repository = Repository::new();
    repository
        .write("beside/app.yaml", format!("{secret}\n---\n{web}\n"))
        .write("within/app.json", format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{secret}, {web}]}}"#));
    let ran = fix(&repository, &["--diff", "."]);
    assert!(ran.stdout.contains(LEVER) && ran.stdout.contains("within/app.json"), "{ran:#?}");
    assert!(!ran.stdout.contains("hunter2") && !ran.stderr.contains("hunter2"), "{ran:#?}");
}
