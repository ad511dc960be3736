//! The command lines that `waitlint helm` gives Helm.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use miette::{bail, miette};

use crate::live::helm::{CommandLine, Verb, Version};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

/// What waitlint does in Helm's place.
const TAKEN_OVER: [&str; 4] = ["wait", "wait-for-jobs", "atomic", "rollback-on-failure"];
const UPGRADE_ONLY: [&str; 6] =
    ["install", "cleanup-on-fail", "history-max", "reset-values", "reuse-values", "reset-then-reuse-values"];

pub fn timeout(line: &CommandLine) -> miette::Result<Duration> {
    let Some(text) = line.value("timeout") else { return Ok(DEFAULT_TIMEOUT) };
    humantime::parse_duration(text).map_err(|_| miette!("--timeout {text} is not a duration, such as 90s or 5m"))
}

/// `line` with the release's name in it, and that name. Helm would tell a generated one only on success.
pub fn named(line: &CommandLine) -> miette::Result<(CommandLine, String)> {
    if let Some(name) = line.release() {
        return Ok((line.clone(), name.to_owned()));
    }
    match line.positionals()[..] {
        ["install", chart] if line.is_on("generate-name") && !line.has("name-template") => {
            let file = chart.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
            let stem = file.split('.').next().filter(|stem| !stem.is_empty()).unwrap_or("chart");
            let name = format!("{stem}-{}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());
            Ok((line.without(&["generate-name"]).with_positionals(&["install", &name, chart]), name))
        }
        _ => bail!(
            help = "Write `install NAME CHART`, `upgrade NAME CHART` or `rollback NAME [REVISION]`. \
                    Check the spelling of the flags, and write one that is newer than Helm 4.2 as --flag=VALUE. \
                    --name-template is not supported.",
            "cannot tell the release's name from these arguments"
        ),
    }
}

pub fn without_wait(line: &CommandLine) -> CommandLine {
    // A rollback removes new objects anyway, and the second run after a webhook's refusal needs them.
    let needless: &[&str] = if line.undoes_failure() { &["cleanup-on-fail"] } else { &[] };
    line.without(&TAKEN_OVER).without(needless)
}

/// Copies values that come from stdin or a pipe into `folder`, since Helm may have to read them twice.
pub fn with_rereadable_values(line: &CommandLine, folder: &Path) -> miette::Result<CommandLine> {
    let is_stream = |path: &str| path == "-" || fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir());
    let paths: Vec<&str> = line.values("values").flat_map(|list| list.split(',')).collect();
    if !paths.iter().any(|path| is_stream(path)) {
        return Ok(line.clone());
    }
    paths.iter().enumerate().try_fold(line.without(&["values"]), |line, (index, &path)| {
        if !is_stream(path) {
            return Ok(line.with_flag("values", path));
        }
        let copy = folder.join(format!("values-{index}.yaml"));
        let copied = File::create(&copy).and_then(|mut copy| match path {
            "-" => io::copy(&mut io::stdin(), &mut copy),
            _ => io::copy(&mut File::open(path)?, &mut copy),
        });
        copied.map_err(|error| miette!("cannot read the values in {path}: {error}"))?;
        Ok(line.with_flag("values", &copy.display().to_string()))
    })
}

/// The `install` that an `upgrade --install` of a new release amounts to.
pub fn as_install(line: &CommandLine) -> CommandLine {
    if line.verb() == Some(Verb::Install) {
        return line.clone();
    }
    let positionals: Vec<&str> = std::iter::once("install").chain(line.positionals().into_iter().skip(1)).collect();
    let install = line.without(&UPGRADE_ONLY).without(&["server-side"]).with_positionals(&positionals);
    if line.value("server-side") == Some("false") { install.with_flag("server-side", "false") } else { install }
}

/// The flags that say which cluster to reach and how, and those in `more`.
fn connection(line: &CommandLine, more: &[&str]) -> CommandLine {
    const GLOBAL: [&str; 5] = ["kubeconfig", "namespace", "debug", "burst-limit", "qps"];
    line.keeping(|flag| flag.starts_with("kube-") || GLOBAL.contains(&flag) || more.contains(&flag))
}

/// As Helm undoes an upgrade, which prunes no history.
pub fn rollback(line: &CommandLine, name: &str, revision: u64) -> CommandLine {
    connection(line, &["timeout", "no-hooks", "force", "force-replace", "force-conflicts", "server-side"])
        .with_positionals(&["rollback", name, &revision.to_string()])
        .with_flag("history-max", "0")
}

/// As Helm undoes an install. Only Helm 4 waits until the objects are gone.
pub fn uninstall(line: &CommandLine, name: &str, version: Version) -> CommandLine {
    let uninstall = connection(line, &["timeout", "no-hooks"]).with_positionals(&["uninstall", name]);
    if version == Version::V4 { uninstall.with_flag("wait", "watcher") } else { uninstall }
}
