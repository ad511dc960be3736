//! One look at files and piped text, from reading them to the report.

use std::path::Path;

use foldhash::HashSet;
use miette::miette;

use super::review::{self, Review};
use super::suppress::BaselineFile;
use super::unread::remark;
use super::{BaseRevision, Input, Model, Report, merge};
use crate::base::text::{count, printable};
use crate::deploys::{Coverage, Deploy, DeployId, ReachedDeploy, Repository, Request};
use crate::lint::refused_deploy;
use crate::manifest::Problem;
use crate::model::finding::Finding;
use crate::model::gap::{Cause, Gap};
use crate::source::{Read, paths};

pub struct CheckRun<'a> {
    pub model: &'a Model,
    /// From `--baseline`.
    pub baseline: Option<&'a Path>,
    pub writes_baseline: bool,
    pub base: Option<BaseRevision>,
}

pub struct CheckPass {
    pub repository: Repository,
    pub report: Report,
}

impl CheckRun<'_> {
    pub fn run(&self, input: &Input) -> miette::Result<CheckPass> {
        let (repository, report) =
            review::run(input, self.model, self.base.as_ref(), |review| self.report(input, review))?;
        Ok(CheckPass { repository, report })
    }

    fn report(&self, input: &Input, mut review: Review) -> miette::Result<Report> {
        let (repository, counted) = (review.reach.repository, review.counted());
        let mut report = review.left_out(input);
        report.is_of_change = self.base.is_some();
        report.findings = merge::merged(repository, std::mem::take(&mut review.findings));
        let mut old = merge::merged(repository, std::mem::take(&mut review.old_findings));
        let place =
            |it: &Finding| (it.rule.id, it.subject.location().map(|at| (at.source.name().to_owned(), at.span.start)));
        let shown: HashSet<_> = report.findings.iter().map(place).collect();
        old.retain(|finding| !shown.contains(&place(finding)));

        // What a baseline accepts is still not checked.
        let coverage = Coverage::of(repository, counted.iter().map(|it| it.deploy));
        report.coverage = Some(coverage);
        report.objects = counted.iter().map(|it| repository.judged_objects(it.deploy, None).count()).sum();
        report.remarks = [repository.remarks(), input.remarks.clone(), review.remarks.clone()].concat();
        // Named files go unmentioned, since pre-commit names every YAML file that changed.
        let Request { streams, targets, .. } = &input.request;
        let expects_some = !streams.is_empty()
            || targets.iter().any(|target| repository.files.is_dir(target))
            || targets.iter().all(|target| repository.files.size(target) == Some(0));
        report.is_empty = expects_some && self.base.is_none() && coverage.total == 0 && report.problems.is_empty();
        if report.is_empty {
            report.remarks.push("found no Kubernetes objects to check".to_owned());
        }
        report.remarks.extend(self.base.iter().flat_map(|base| base.commit.remarks.clone()));
        let baseline = BaselineFile::locate(self.baseline, &self.model.config, &review, &report);
        let failures = repository.tool_failures();
        report.has_tool_failure = !failures.is_empty();
        report.remarks.extend(failures.iter().map(|failure| format!("could not run: {failure}")));
        let gaps = report.unchecked.clone();
        if !self.writes_baseline {
            baseline.subtract(&mut report, &mut old)?;
        } else if let Some(failure) = failures.first() {
            return Err(miette!("no baseline was written, since the run is incomplete: {}", printable(failure)));
        } else {
            baseline.record(&mut report)?;
        }
        list_refusals_once(&mut report, &gaps);
        report.remarks.extend(
            (!old.is_empty()).then(|| format!("not shown: {} that the base has too", count(old.len(), "finding"))),
        );
        let made_up = counted.iter().filter(|it| {
            let rendered = &it.deploy.rendered;
            rendered.has_made_up_values
                && rendered.refusal.is_some()
                && rendered.is_complete()
                && repository.refusals(it.deploy, it.predecessor).is_empty()
        });
        let made_up = made_up.map(|it| it.deploy.name.clone());
        report.remarks.extend(remark("judged with made-up values, since Helm refuses the defaults", made_up));
        match &self.base {
            Some(base) => report.remarks.extend(review.remarks_on_change(base)),
            None => report.remarks.extend(review.idle_policies(self.model)),
        }
        report.remarks.extend(remark("not judged, since nothing deploys them", review.reach.undeployed()));
        Ok(report)
    }
}

impl<'a> Review<'a> {
    /// The deploys that the change reaches directly, and those others that it gives a finding.
    fn counted(&self) -> Vec<ReachedDeploy<'a>> {
        let faulted: HashSet<&DeployId> = self.findings.iter().filter_map(|found| found.id).collect();
        self.reached.iter().filter(|it| it.is_direct || faulted.contains(&it.deploy.id)).copied().collect()
    }

    /// A report of what is unchecked or malformed.
    pub(super) fn left_out(&self, input: &Input) -> Report {
        let (Repository { scope, problems, .. }, base, counted) =
            (self.reach.repository, self.reach.base, self.counted());
        let file = |name: &str| paths::absolute(Path::new(name));
        let is_changed = |name: &str| base.is_none_or(|base| base.files.differs(&Read::Path(file(name))));
        let is_wanted = |deploy: &Deploy, name: &str| match deploy.id {
            DeployId::Files { .. } => scope.covers(&file(name)) && is_changed(name),
            _ => !scope.filter.excludes(&file(name)),
        };
        let mut listed = HashSet::default();
        let gaps = counted.iter().flat_map(|it| {
            self.reach
                .repository
                .gaps_of(it.deploy, it.predecessor)
                .into_iter()
                .filter(|gap| is_wanted(it.deploy, &gap.path))
        });
        let unchecked =
            gaps.filter(|gap| listed.insert((gap.path.clone(), gap.object.clone(), gap.reason.clone()))).collect();

        let old_problems = base.iter().flat_map(|base| &base.problems);
        let old_problems = old_problems.chain(counted.iter().filter_map(|it| it.predecessor).flat_map(syntax_errors));
        let was_malformed: HashSet<&str> = old_problems.map(|problem| problem.location.source.name()).collect();
        let of_deploys = counted
            .iter()
            .flat_map(|it| syntax_errors(it.deploy).filter(|error| is_wanted(it.deploy, error.location.source.name())));
        let mut listed = HashSet::default();
        let problems = problems.iter().chain(of_deploys).filter(|problem| {
            let name = problem.location.source.name();
            (is_changed(name) || !was_malformed.contains(name)) && listed.insert((name, problem.location.span.start))
        });
        Report { unchecked, problems: problems.chain(&input.problems).cloned().collect(), ..Report::default() }
    }
}

fn syntax_errors(deploy: &Deploy) -> impl Iterator<Item = &Problem> {
    deploy.rendered.gaps.iter().filter_map(|gap| gap.problem.as_deref())
}

/// A refusal is both a gap and a finding. It is shown as the finding, unless a baseline has accepted the gap; and as the
/// gap where the finding is old or ignored, since nothing else of that deploy was checked. `gaps` are those from before
/// the baseline.
fn list_refusals_once(report: &mut Report, gaps: &[Gap]) {
    let reports = |finding: &Finding, gap: &Gap| {
        finding.rule.id == refused_deploy::RULE.id
            && finding.message.ends_with(&gap.reason)
            && gap.object.as_ref().is_none_or(|owner| *owner == finding.subject.object.reference())
    };
    let Report { findings, unchecked, .. } = report;
    findings.retain(|finding| {
        finding.rule.id != refused_deploy::RULE.id
            || unchecked.iter().any(|gap| reports(finding, gap))
            || !gaps.iter().any(|gap| reports(finding, gap))
    });
    unchecked.retain(|gap| gap.cause != Cause::Malformed || !findings.iter().any(|finding| reports(finding, gap)));
}
