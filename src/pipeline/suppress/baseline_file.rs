//! The baseline's file: where it is, and what a run takes from it or puts in it.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use miette::{IntoDiagnostic, miette};

use super::Baseline;
use crate::base::disk::{self, Bounds, Disk};
use crate::base::text::count;
use crate::locate::Locator;
use crate::manifest::Source;
use crate::model::finding::Finding;
use crate::pipeline::Report;
use crate::pipeline::config::{AllowedPaths, Config};
use crate::pipeline::review::Review;
use crate::source::paths;

const FILE_NAME: &str = ".waitlint-baseline.json";

pub struct BaselineFile<'a> {
    path: PathBuf,
    /// The paths of the entries count from here.
    folder: PathBuf,
    /// A flag or the configuration names the file, so it must exist.
    is_required: bool,
    /// Only the command line can have it written outside the checkout.
    is_writable: bool,
    allowed: AllowedPaths,
    locator: &'a Locator<'a>,
    /// The files and folders that are unchecked or malformed, or that go into a deploy which was not judged.
    missed: HashSet<PathBuf>,
    is_all_checked: bool,
}

impl<'a> BaselineFile<'a> {
    pub fn locate(flag: Option<&Path>, config: &Config, review: &'a Review<'a>, report: &Report) -> Self {
        let repository = review.reach.repository;
        let named = flag.map(paths::absolute).or_else(|| config.baseline.clone());
        // Outside a checkout the root is only what was named, and an earlier run may have named more.
        let above = || {
            let reach = if paths::is_checkout(&repository.root) { 1 } else { usize::MAX };
            repository.root.ancestors().take(reach).find(|folder| folder.join(FILE_NAME).exists())
        };
        let default = || config.folder.as_deref().or_else(above).unwrap_or(&repository.root).join(FILE_NAME);
        let (is_required, path) = (named.is_some(), named.unwrap_or_else(default));
        let is_in_home = || Bounds::new(config.folder.as_deref().or_else(above)).admits_write(&path);
        let is_writable = flag.is_some() || repository.writable.admits_write(&path) || is_in_home();
        let allowed = match &config.folder {
            Some(_) if flag.is_none() => config.allowed.clone(),
            _ => config.allowed.widened_to_caller(),
        };
        let malformed = report.problems.iter().map(|problem| problem.location.source.name());
        let unchecked = report.unchecked.iter().map(|gap| gap.path.as_str()).chain(malformed).map(Path::new);
        let missed = unchecked.chain(review.reach.unreached_inputs()).map(paths::absolute).collect();
        let is_all_checked = repository.scope.names(&repository.root) && report.unchecked.is_empty();
        let folder = paths::real(path.parent().unwrap_or(&path));
        Self { path, folder, is_required, is_writable, allowed, locator: &review.locator, missed, is_all_checked }
    }

    fn name(&self) -> String {
        paths::shown(&self.path).display().to_string()
    }

    fn read(&self, must_exist: bool) -> miette::Result<Baseline> {
        self.allowed.admit(&Disk::default(), "the baseline", &self.path)?;
        if self.path.symlink_metadata().is_ok() {
            return Baseline::parse(&*Source::from_file(&paths::shown(&self.path))?);
        }
        if must_exist {
            let help = "write it with `waitlint check --write-baseline`";
            return Err(miette!(help = help, "the baseline {} does not exist", self.name()));
        }
        Ok(Baseline::default())
    }

    /// Removes what the baseline accepts from the report and from `old`, the findings that the base has too.
    pub fn subtract(&self, report: &mut Report, old: &mut Vec<Finding>) -> miette::Result<()> {
        let (mut baseline, name, folder) = (self.read(self.is_required)?, self.name(), &self.folder);
        let mut before = sizes(report);
        // An entry that an old finding has used cannot accept a new one.
        before[0].0 += old.len();
        baseline.subtract(old, folder, Some(self.locator));
        before[0].0 -= old.len();
        baseline.subtract(&mut report.findings, folder, Some(self.locator));
        baseline.subtract_gaps(report, folder);
        report.remarks.extend(taken(before, report).map(|taken| format!("{name} accepts {taken}")));
        let stale = baseline.count(|entry| self.was_checked(entry), |entry| self.was_read(entry));
        if stale > 0 && !report.is_of_change {
            let entries = if stale == 1 { "entry" } else { "entries" };
            report
                .remarks
                .push(format!("{name} has {stale} {entries} that matched nothing: --write-baseline prunes it"));
        }
        Ok(())
    }

    /// Accepts what is in the report, and keeps the entries of whatever this run did not check.
    pub fn record(&self, report: &mut Report) -> miette::Result<()> {
        let name = self.name();
        if !self.is_writable {
            let help = "create its folder in the checkout, or name it with --baseline";
            return Err(miette!(help = help, "the baseline {name} lies in no folder of the checkout"));
        }
        let (mut baseline, before) = (self.read(false)?, sizes(report));
        baseline.record(report, &self.folder, |entry| self.was_checked(entry), |entry| self.was_read(entry));
        disk::replace(&self.path, baseline.into_text().into_diagnostic()?.as_bytes())
            .map_err(|error| miette!("cannot write {name}: {error}"))?;
        let taken = taken(before, report).unwrap_or_else(|| count(0, "finding"));
        report.remarks.push(format!("wrote {taken} to {name}"));
        Ok(())
    }

    /// Only the entries of the files that a run covered can be called stale, or replaced.
    fn was_read(&self, entry: &str) -> bool {
        self.locator.repository.scope.covers(&paths::absolute(&self.folder.join(entry)))
    }

    /// Whether the run would have shown a finding in the file of an entry, had there been one.
    fn was_checked(&self, entry: &str) -> bool {
        if entry.is_empty() {
            return self.is_all_checked || !self.locator.repository.request.streams.is_empty();
        }
        self.was_read(entry)
            && !paths::absolute(&self.folder.join(entry)).ancestors().any(|it| self.missed.contains(it))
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
