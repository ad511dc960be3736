//! The baseline's file: where it is, and what a run takes from it or puts in it.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use miette::{IntoDiagnostic, miette};

use super::Baseline;
use crate::base::disk::{self, Bounds, Disk};
use crate::base::text::count;
use crate::manifest::Source;
use crate::pipeline::Report;
use crate::pipeline::config::{AllowedPaths, Config};
use crate::repo::{self, Discovery, Provenance};

const FILE_NAME: &str = ".waitlint-baseline.json";

pub struct BaselineFile {
    path: PathBuf,
    /// A flag or the configuration names the file, so it must exist.
    is_required: bool,
    /// Only the command line can have it written outside the checkout.
    is_writable: bool,
    allowed: AllowedPaths,
}

impl BaselineFile {
    pub fn locate(flag: Option<&Path>, config: &Config, found: &Discovery) -> Self {
        let named = flag.map(repo::absolute).or_else(|| config.baseline.clone());
        // Outside a checkout the root is only what was named, and an earlier run may have named more.
        let above = || {
            let reach = if repo::is_checkout(&found.root) { 1 } else { usize::MAX };
            found.root.ancestors().take(reach).find(|folder| folder.join(FILE_NAME).exists())
        };
        let default = || config.folder.as_deref().or_else(above).unwrap_or(&found.root).join(FILE_NAME);
        let (is_required, path) = (named.is_some(), named.unwrap_or_else(default));
        let is_in_home = || Bounds::new(config.folder.as_deref().or_else(above)).admits_write(&path);
        let is_writable = flag.is_some() || found.writable.admits_write(&path) || is_in_home();
        let allowed = match &config.folder {
            Some(_) if flag.is_none() => config.allowed.clone(),
            _ => config.allowed.widened_to_caller(),
        };
        Self { path, is_required, is_writable, allowed }
    }

    fn folder(&self) -> PathBuf {
        repo::real(self.path.parent().unwrap_or(&self.path))
    }

    fn name(&self) -> String {
        repo::shown(&self.path).display().to_string()
    }

    fn read(&self, must_exist: bool) -> miette::Result<Baseline> {
        self.allowed.admit(&Disk::default(), "the baseline", &self.path)?;
        if self.path.symlink_metadata().is_ok() {
            return Baseline::parse(&*Source::from_file(&repo::shown(&self.path))?);
        }
        if must_exist {
            let help = "write it with `waitlint check --write-baseline`";
            return Err(miette!(help = help, "the baseline {} does not exist", self.name()));
        }
        Ok(Baseline::default())
    }

    /// Removes from the report what the baseline accepts, and adds a remark that says so.
    pub fn subtract(&self, report: &mut Report, found: &Discovery) -> miette::Result<()> {
        let (mut baseline, name, reach) =
            (self.read(self.is_required)?, self.name(), CheckedFiles::new(self.folder(), found));
        let before = sizes(report);
        baseline.subtract(&mut report.findings, &reach.folder, Some(&found.tracer));
        baseline.subtract_gaps(report, &reach.folder);
        report.remarks.extend(taken(before, report).map(|taken| format!("{name} accepts {taken}")));
        let stale = baseline.count(|entry| reach.checked(entry), |entry| reach.read(entry));
        if stale > 0 {
            let entries = if stale == 1 { "entry" } else { "entries" };
            report
                .remarks
                .push(format!("{name} has {stale} {entries} that matched nothing: --write-baseline prunes it"));
        }
        Ok(())
    }

    /// Accepts what is in the report, and keeps the entries of whatever this run did not check.
    pub fn record(&self, report: &mut Report, found: &Discovery) -> miette::Result<()> {
        let name = self.name();
        if !self.is_writable {
            let help = "create its folder in the checkout, or name it with --baseline";
            return Err(miette!(help = help, "the baseline {name} lies in no folder of the checkout"));
        }
        let (mut baseline, before, reach) = (self.read(false)?, sizes(report), CheckedFiles::new(self.folder(), found));
        baseline.record(report, &reach.folder, |entry| reach.checked(entry), |entry| reach.read(entry));
        disk::replace(&self.path, baseline.to_text().into_diagnostic()?.as_bytes())
            .map_err(|error| miette!("cannot write {name}: {error}"))?;
        let taken = taken(before, report).unwrap_or_else(|| count(0, "finding"));
        report.remarks.push(format!("wrote {taken} to {name}"));
        Ok(())
    }
}

fn sizes(report: &Report) -> [(usize, &'static str); 3] {
    [
        (report.findings.len(), "finding"),
        (report.unchecked.len(), "unchecked item"),
        (report.problems.len(), "malformed document"),
    ]
}

/// What has left the report since it had the sizes `before`.
fn taken(before: [(usize, &str); 3], report: &Report) -> Option<String> {
    let changes = before.into_iter().zip(sizes(report)).filter(|(before, now)| before.0 > now.0);
    let parts: Vec<String> = changes.map(|((before, noun), (now, _))| count(before - now, noun)).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// The files that a run covered. Only their entries can be called stale, or replaced.
struct CheckedFiles<'a> {
    folder: PathBuf,
    found: &'a Discovery,
    /// The files and folders that are unchecked or malformed.
    missed: HashSet<PathBuf>,
}

impl<'a> CheckedFiles<'a> {
    fn new(folder: PathBuf, found: &'a Discovery) -> Self {
        let malformed = found.problems.iter().map(|problem| problem.location.source.name());
        let missed = found.unchecked.iter().map(|unchecked| unchecked.path.as_str()).chain(malformed);
        Self { folder, found, missed: missed.map(|path| repo::absolute(Path::new(path))).collect() }
    }

    fn read(&self, entry: &str) -> bool {
        self.found.scope.covers(&repo::absolute(&self.folder.join(entry)))
    }

    /// Whether the run would have shown a finding in the file of an entry, had there been one.
    fn checked(&self, entry: &str) -> bool {
        let found = self.found;
        if entry.is_empty() {
            let is_piped = found.provenances.iter().any(|provenance| matches!(provenance, Provenance::Stream));
            return is_piped || (found.scope.names(&found.root) && found.unchecked.is_empty());
        }
        let file = repo::absolute(&self.folder.join(entry));
        found.scope.covers(&file)
            && found.users.get(&file).is_none_or(|users| users.judged == users.all)
            && !file.ancestors().any(|path| self.missed.contains(path))
    }
}
