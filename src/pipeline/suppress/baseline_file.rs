//! The baseline's file: where it is, and what a run takes from it or puts in it.

use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, miette};

use super::Baseline;
use crate::base::disk::{self, Bounds};
use crate::base::text::count;
use crate::manifest::Source;
use crate::pipeline::Report;
use crate::pipeline::config::Config;
use crate::repo::{self, Discovery, Provenance};

const FILE_NAME: &str = ".waitlint-baseline.json";

pub struct BaselineFile {
    path: PathBuf,
    /// Someone named it, so it is a mistake for it to be missing.
    is_required: bool,
    /// Only the command line can have it written outside the checkout.
    is_writable: bool,
}

impl BaselineFile {
    pub fn locate(flag: Option<&Path>, config: &Config, found: &Discovery) -> Self {
        let named = flag.map(repo::absolute).or_else(|| config.baseline.clone());
        // Outside a checkout the root is only what was named, and an earlier run may have named more.
        let above = || {
            let reach = if found.root.join(".git").exists() { 1 } else { usize::MAX };
            found.root.ancestors().take(reach).find(|folder| folder.join(FILE_NAME).exists())
        };
        let default = || config.folder.as_deref().or_else(above).unwrap_or(&found.root).join(FILE_NAME);
        let (is_required, path) = (named.is_some(), named.unwrap_or_else(default));
        let home = config.folder.as_deref().or_else(above);
        let is_writable = flag.is_some() || Bounds::new(home.into_iter().chain([&*found.root])).admits_write(&path);
        Self { path, is_required, is_writable }
    }

    fn folder(&self) -> PathBuf {
        repo::real(self.path.parent().unwrap_or(&self.path))
    }

    fn name(&self) -> String {
        repo::shown(&self.path).display().to_string()
    }

    fn read(&self, must_exist: bool) -> miette::Result<Baseline> {
        if self.path.symlink_metadata().is_ok() {
            return Baseline::parse(&*Source::from_file(&repo::shown(&self.path))?);
        }
        if must_exist {
            let help = "write it with `waitlint check --write-baseline`";
            return Err(miette!(help = help, "the baseline {} does not exist", self.name()));
        }
        Ok(Baseline::default())
    }

    /// Whether this run would have shown a finding in the file of an entry, had there been one.
    fn was_checked(&self, entry: &str, found: &Discovery) -> bool {
        if entry.is_empty() {
            let is_piped = found.provenances.iter().any(|provenance| matches!(provenance, Provenance::Stream));
            return is_piped || (found.scope.names(&found.root) && found.unchecked.is_empty());
        }
        let file = repo::absolute(&self.folder().join(entry));
        let malformed = found.problems.iter().map(|problem| problem.location.source.name());
        let mut missed = found.unchecked.iter().map(|unchecked| unchecked.path.as_str()).chain(malformed);
        found.scope.covers(&file)
            && found.users.get(&file).is_none_or(|users| users.judged == users.all)
            && !missed.any(|path| file.starts_with(repo::absolute(Path::new(path))))
    }

    /// Drops the findings that it accepts, and remarks on that.
    pub fn subtract(&self, report: &mut Report, found: &Discovery) -> miette::Result<()> {
        let (mut baseline, name) = (self.read(self.is_required)?, self.name());
        let before = report.findings.len();
        baseline.subtract(&mut report.findings, &self.folder());
        let accepted = before - report.findings.len();
        if accepted > 0 {
            report.remarks.push(format!("{name} accepts {}", count(accepted, "finding")));
        }
        let stale = baseline.paths().filter(|entry| self.was_checked(entry, found)).count();
        if stale > 0 {
            let entries = if stale == 1 { "entry" } else { "entries" };
            report
                .remarks
                .push(format!("{name} has {stale} {entries} that matched nothing: --write-baseline prunes it"));
        }
        Ok(())
    }

    /// Accepts the findings, and keeps the entries of whatever this run did not check.
    pub fn record(&self, report: &mut Report, found: &Discovery) -> miette::Result<()> {
        if !self.is_writable {
            let help = "create its folder in the checkout, or name it with --baseline";
            return Err(miette!(help = help, "the baseline {} lies in no folder of the checkout", self.name()));
        }
        let (mut baseline, findings) = (self.read(false)?, std::mem::take(&mut report.findings));
        baseline.record(&findings, &self.folder(), |entry| self.was_checked(entry, found));
        disk::replace(&self.path, baseline.to_text().into_diagnostic()?.as_bytes())
            .map_err(|error| miette!("cannot write {}: {error}", self.name()))?;
        report.remarks.push(format!("wrote {} to {}", count(findings.len(), "finding"), self.name()));
        Ok(())
    }
}
