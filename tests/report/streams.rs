//! Where a report goes: a file, a link, a closed pipe, a full disk.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::waitlint;
use crate::{FORMATS, INGRESS, check, repository};

#[test]
fn the_report_file_replaces_the_old_one_and_keeps_its_link_and_mode() {
    let folder = repository(&[("ingress.yaml", INGRESS), ("out/real.json", "old")]);
    let real = folder.path().join("out/real.json");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("out/real.json", folder.path().join("link.json")).unwrap();
    let reader = File::open(&real).unwrap();

    let ran = check(folder.path(), "json", &["--report", "link.json", "ingress.yaml"], "");
    assert_eq!(fs::read_to_string(&real).unwrap(), ran.stdout);
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(folder.path().join("link.json").is_symlink());
    assert_eq!(std::io::read_to_string(reader).unwrap(), "old", "the old file was written over in place");
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 1);
}

#[test]
fn a_report_file_that_cannot_be_written_is_named_after_the_report_is_shown() {
    let folder = repository(&[("ingress.yaml", INGRESS)]);
    symlink("loop", folder.path().join("loop")).unwrap();
    for path in ["missing/report.txt", "loop", ".git"] {
        let ran = check(folder.path(), "concise", &["--report", path, "ingress.yaml"], "").expect_code(2);
        assert!(ran.stdout.contains("optional-status"), "{ran:?}");
        assert!(ran.stderr.starts_with(&format!("error: cannot write the report to {path}: ")), "{ran:?}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_status_of_the_findings() {
    let folder = repository(&[("ingress.yaml", INGRESS)]);
    let checks = FORMATS.map(|format| (vec!["check", "--waiter=argocd", "--fail-on=note", "--format", format, "."], 1));
    for (args, code) in checks.into_iter().chain([(vec!["explain"], 0), (vec!["completions", "bash"], 0)]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = waitlint(&args).current_dir(&folder).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(code), &b""[..]), "{args:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let folder = repository(&[("ingress.yaml", INGRESS)]);
    let full = File::options().write(true).open("/dev/full").unwrap();
    let output = waitlint(&["check", "."]).current_dir(&folder).stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"), "{output:?}");
}

#[test]
fn a_report_replaces_an_old_report_and_never_an_input() {
    let inputs = [
        ("ingress.yaml", INGRESS),
        ("other/values.yml", "replicas: 2\n"),
        ("other/manifest", INGRESS),
        ("other/web.json", &crate::ingress("web").to_string()),
        ("private.txt", "replicas: 2\n"),
    ];
    let folder = repository(&inputs);
    symlink("ingress.yaml", folder.path().join("link.sarif")).unwrap();
    for flag in ["--report", "--sarif", "--summary"] {
        for path in inputs.iter().map(|(path, _)| *path).chain(["link.sarif"]) {
            let ran = check(folder.path(), "concise", &[flag, path, "--values=private.txt", "ingress.yaml"], "");
            assert!(ran.code == 2 && ran.stderr.contains("is an input"), "{flag} {path}: {ran:?}");
        }
    }
    for (path, text) in inputs {
        assert_eq!(fs::read_to_string(folder.path().join(path)).unwrap(), text);
    }
    for format in FORMATS.iter().chain(&FORMATS) {
        check(folder.path(), format, &["--report=report.txt", "--sarif=sarif.json", "--summary=all.md", "."], "")
            .expect_code(0);
    }
}

#[test]
fn no_output_follows_a_link_out_of_the_checkout() {
    let (folder, outside) =
        (repository(&[("ingress.yaml", INGRESS), (".git/config", "kept")]), tempfile::tempdir().unwrap());
    fs::write(outside.path().join("old"), "kept").unwrap();
    for (link, target) in [("file", "old"), ("dangling", "new"), ("folder", "")] {
        symlink(outside.path().join(target), folder.path().join(link)).unwrap();
    }
    symlink(".git/config", folder.path().join("git")).unwrap();
    symlink("file", folder.path().join("chain")).unwrap();
    let commands: [&[&str]; 6] = [
        &["check", "--waiter=argocd", ".", "--report"],
        &["check", "--waiter=argocd", ".", "--sarif"],
        &["check", "--waiter=argocd", ".", "--summary"],
        &["check", "--waiter=argocd", ".", "--write-baseline", "--baseline"],
        &["render", "--report"],
        &["facts", "--from=ingress.yaml", "--output"],
    ];
    for command in commands {
        for path in ["file", "dangling", "folder/new", "git", "chain"] {
            crate::support::run(waitlint(command).arg(path).current_dir(&folder), INGRESS).expect_code(2);
        }
    }
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 1);
    for file in [outside.path().join("old"), folder.path().join(".git/config")] {
        assert_eq!(fs::read_to_string(file).unwrap(), "kept");
    }
    let named = outside.path().join("new");
    check(folder.path(), "json", &["--report", named.to_str().unwrap(), "."], "").expect_code(0);
}
