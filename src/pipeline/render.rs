//! The post-renderer's way through: one deploy's manifests in, the same with their fixes and a report out.

use std::borrow::Cow;
use std::sync::Arc;

use super::config::Config;
use super::fix::{self, Rewrite};
use super::{Report, STDIN, judge};
use crate::manifest::{self, Edit, Problem, Replacement, Source};
use crate::model::finding::{Finding, Safety};
use crate::model::policy::Authority;
use crate::model::release::{Release, Unit};

pub struct Stream {
    /// The caller says who deploys it, to which namespace and over which revision.
    pub unit: Unit,
    /// The bytes, where they are no text.
    source: Result<Arc<Source>, Vec<u8>>,
    remarks: Vec<String>,
}

impl Stream {
    /// What cannot be read is passed on, since the deploy tool's reader is not ours and may well accept it.
    pub fn read(input: Vec<u8>) -> Self {
        let (source, objects, remarks) = match Source::from_bytes(STDIN, input) {
            Ok(source) => {
                let manifest = manifest::parse(&source);
                (Ok(source), manifest.objects, manifest.problems.iter().map(passed_on).collect())
            }
            Err((error, bytes)) => {
                let remark = format!("The input was passed on unchanged and unchecked: {}", error.cause);
                (Err(bytes), Vec::new(), vec![remark])
            }
        };
        Self { unit: Unit { name: STDIN.to_owned(), objects, ..Unit::default() }, source, remarks }
    }

    /// The report on `release`, which is made of this stream's unit, and the findings that were ignored.
    pub fn judge(&self, release: &Release, config: &Config) -> (Report, Vec<Finding>) {
        let (findings, ignored) = judge::deploy(release, config);
        let (objects, remarks) = (self.unit.objects.len(), self.remarks.clone());
        (Report { findings, objects, remarks, ..Report::default() }, ignored)
    }

    /// Makes the report's fixes up to `allowed`, and the `required` edits, without which the deploy must not go on.
    /// Records each policy of `least_authority` or more. Gives what the edits replace.
    pub fn fix(
        &self,
        release: &Release,
        report: &mut Report,
        allowed: Safety,
        required: Vec<Edit>,
        least_authority: Authority,
    ) -> miette::Result<Vec<Replacement>> {
        let has_required = !required.is_empty();
        let edits = fix::record_policies(release, least_authority).into_iter().chain(required).collect();
        let outcome = fix::apply(&mut report.findings, edits, allowed, &|_| Ok(()));
        if let Some(why) = outcome.refused.first().filter(|_| has_required) {
            miette::bail!("an edit that this deploy depends on was refused: {why}");
        }
        report.remarks.extend(outcome.refused);
        report.fixing = Some(allowed);
        let is_own = |rewrite: &Rewrite| self.source.as_ref().is_ok_and(|own| Arc::ptr_eq(own, &rewrite.source));
        Ok(outcome.rewrites.into_iter().find(is_own).map(|rewrite| rewrite.replacements).unwrap_or_default())
    }

    /// The input with `replacements` made, in parts and in its own encoding.
    pub fn manifests<'a>(&'a self, replacements: &'a [Replacement]) -> Vec<Cow<'a, [u8]>> {
        match &self.source {
            Ok(source) => manifest::pieces(source.text(), replacements).iter().map(|it| source.encode(it)).collect(),
            Err(bytes) => vec![bytes.into()],
        }
    }

    /// Empty where the input is no text.
    pub fn text(&self) -> &str {
        self.source.as_ref().map_or("", |source| source.text())
    }
}

fn passed_on(problem: &Problem) -> String {
    let (line, column) = problem.location.source.position(problem.location.span.start);
    format!("{STDIN}:{line}:{column}: this document was passed on unchanged and unchecked: {}", problem.message)
}
