//! The command lines that `waitlint helm` gives Helm.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use miette::miette;

use crate::helm::{CommandLine, HelmProgram, Verb};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
/// What `helm template` does not take.
const UPGRADE_ONLY: [&str; 7] = [
    "install",
    "cleanup-on-fail",
    "history-max",
    "reset-values",
    "reuse-values",
    "reset-then-reuse-values",
    "server-side",
];

pub fn timeout(line: &CommandLine) -> miette::Result<Duration> {
    let Some(text) = line.value("timeout") else { return Ok(DEFAULT_TIMEOUT) };
    go_duration(text).ok_or_else(|| miette!("--timeout {text} is not a duration, such as 90s or 5m"))
}

/// Go also takes a sign, and a fraction with no digit on one side of its point.
fn go_duration(text: &str) -> Option<Duration> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).replace(['µ', 'μ'], "u");
    let numbers = unsigned.split(char::is_alphabetic).filter(|part| !part.is_empty());
    let units: Vec<_> =
        unsigned.split(|letter: char| !letter.is_alphabetic()).filter(|part| !part.is_empty()).collect();
    if numbers.clone().count() != units.len() || units.is_empty() {
        return (unsigned == "0").then_some(Duration::ZERO);
    }
    let part = |(number, unit): (&str, &str)| {
        Some(number.parse::<f64>().ok()? * humantime::parse_duration(&format!("1{unit}")).ok()?.as_secs_f64())
    };
    let seconds: f64 = numbers.zip(units).map(part).sum::<Option<f64>>()?;
    Duration::try_from_secs_f64(if text.starts_with('-') { 0.0 } else { seconds }).ok()
}

/// Spare words may be the values of flags that are newer than waitlint. Helm's help says which those are.
pub fn with_newer_flags(line: &CommandLine) -> CommandLine {
    match line.positionals()[..] {
        [verb, _, _, ..] if line.release().is_none() || line.is_on("generate-name") => {
            line.rereading(HelmProgram::value_flags(verb))
        }
        _ => line.clone(),
    }
}

/// `line` with the name that Helm would generate anew each time: the `rehearsed` one, or else one made as Helm does.
pub fn with_name(line: &CommandLine, rehearsed: Option<&str>) -> CommandLine {
    let ["install", chart] = line.positionals()[..] else { return line.clone() };
    let generate = || {
        let file = chart.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let stem = file.split('.').next().filter(|stem| !stem.is_empty()).unwrap_or("chart");
        format!("{stem}-{}", SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())
    };
    match rehearsed
        .map(str::to_owned)
        .or_else(|| (line.is_on("generate-name") && !line.has("name-template")).then(generate))
    {
        Some(name) => line.without(&["generate-name", "name-template"]).with_positionals(&["install", &name, chart]),
        None => line.clone(),
    }
}

/// Copies values that come from stdin or a pipe into `folder`, since Helm reads them twice.
pub fn with_rereadable_values(line: &CommandLine, folder: &Path) -> miette::Result<CommandLine> {
    let is_stream = |path: &str| {
        matches!(path.trim(), "-" | "/dev/stdin")
            || fs::metadata(path).is_ok_and(|file| !file.is_file() && !file.is_dir())
    };
    let mut copies = 0;
    let mut keep = |flag: &str, item: &str| {
        let key = item.find('=').filter(|_| flag == "set-file").map_or(0, |position| position + 1);
        let (key, path) = item.split_at(key);
        if !is_stream(path) {
            return Ok(item.to_owned());
        }
        copies += 1;
        let copy = folder.join(format!("values-{copies}.yaml"));
        let copied = File::create(&copy).and_then(|mut copy| match path.trim() {
            "-" | "/dev/stdin" => io::copy(&mut io::stdin(), &mut copy),
            _ => io::copy(&mut File::open(path)?, &mut copy),
        });
        copied.map_err(|error| miette!("cannot read the values in {path}: {error}"))?;
        Ok(format!("{key}{}", copy.display()))
    };
    let mut kept = line.without(&["values", "set-file"]);
    for flag in ["values", "set-file"] {
        for list in line.values(flag) {
            let items = list.split(',').map(|item| keep(flag, item)).collect::<miette::Result<Vec<_>>>()?;
            kept = kept.with_flag(flag, &items.join(","));
        }
    }
    Ok(if copies == 0 { line.clone() } else { kept })
}

/// Has Helm print the revision that `line` would make.
pub fn dry_run(line: &CommandLine) -> CommandLine {
    let mode = if line.is_dry_run() && line.value("dry-run") != Some("server") { "client" } else { "server" };
    let line = line.without(&["dry-run", "output", "hide-secret", "disable-openapi-validation"]);
    // Validation takes half of a dry run's time, and Helm does it again before it applies anything.
    line.with_flag("dry-run", mode).with_flag("output", "json").with_switch("disable-openapi-validation")
}

/// Arguments for an offline `helm template --include-crds`.
pub fn template(line: &CommandLine, kube_version: &str, api_versions: &[String]) -> CommandLine {
    let positionals: Vec<&str> = std::iter::once("template").chain(line.positionals().into_iter().skip(1)).collect();
    let template =
        line.without(&UPGRADE_ONLY).without(&["dry-run", "output", "hide-secret"]).with_positionals(&positionals);
    let template = template.with_flag("kube-version", kube_version).with_flag("api-versions", &api_versions.join(","));
    if line.is_on("skip-crds") { template } else { template.with_switch("include-crds") }
}

/// The revision that a rollback restores, given the latest.
pub fn rollback_target(line: &CommandLine, latest: u64) -> Option<u64> {
    let asked = line.positionals().get(2).map_or(Some(0), |number| number.parse().ok())?;
    (line.verb() == Some(Verb::Rollback)).then(|| if asked == 0 { latest.saturating_sub(1) } else { asked })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timeout_is_read_as_go_reads_it() {
        for (text, millis) in
            [("0", 0), ("1h30m", 5_400_000), (".5s", 500), ("+1.m", 60_000), ("2000µs", 2), ("-1s", 0)]
        {
            assert_eq!(go_duration(text), Some(Duration::from_millis(millis)), "{text}");
        }
        for text in ["", "5", "soon", "1m5", "1.2.3s"] {
            assert_eq!(go_duration(text), None, "{text}");
        }
    }
}
