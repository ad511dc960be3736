//! The post-renderer's work: manifests in, manifests and a report out.

use std::borrow::Cow;
use std::sync::Arc;

use super::hook_fix::HookFix;
use super::{Invocation, Version, WEBHOOK_ORDER, is_long_running};
use crate::lint;
use crate::manifest::{self, Depth, Object, Problem, Source};
use crate::model::finding::{Finding, Safety, Severity};
use crate::model::release::{Release, Settings, Unit, WaitSetup, Waiter};
use crate::pipeline::config::Config;
use crate::pipeline::fix;
use crate::pipeline::suppress;
use crate::report::Report;

pub const INPUT_NAME: &str = "<stdin>";

#[derive(Clone, Copy)]
pub struct PostRenderer<'a> {
    pub settings: &'a Settings,
    pub config: &'a Config,
    /// Those that the user named.
    pub waiters: &'a [Waiter],
    pub allowed: Safety,
    /// The Helm that will get the output, where that is known.
    pub helm: Option<&'a Invocation>,
    /// That Helm is run by `waitlint helm`, which does the waiting and gets past a webhook that is not up yet.
    pub in_front: bool,
}

pub struct Rendered {
    output: Output,
    pub report: Report,
    /// Helm's command line shows that an error applies to this very deploy.
    pub certain: bool,
    /// Under `waitlint helm`, the workloads behind webhooks that may refuse part of this deploy.
    pub backends: Vec<Object>,
    /// Held so that a caller who is about to exit can spare the time that freeing them takes.
    _objects: Vec<Object>,
}

enum Output {
    Undecoded(Vec<u8>),
    Text { source: Arc<Source>, rewritten: Option<String> },
}

impl Rendered {
    pub fn manifests(&self) -> Cow<'_, [u8]> {
        match &self.output {
            Output::Undecoded(bytes) => bytes.into(),
            Output::Text { source, rewritten } => source.encode(rewritten.as_deref().unwrap_or(source.text())),
        }
    }
}

impl PostRenderer<'_> {
    pub fn run(&self, input: Vec<u8>) -> miette::Result<Rendered> {
        let mut report = Report { fixing: Some(self.allowed), ..Report::default() };
        let source = match Source::from_bytes(INPUT_NAME, input) {
            Ok(source) => source,
            Err((error, bytes)) => {
                report.remarks.push(format!("The input was passed on unchanged and unchecked: {}", error.cause));
                return Ok(Rendered {
                    output: Output::Undecoded(bytes),
                    report,
                    certain: false,
                    backends: Vec::new(),
                    _objects: Vec::new(),
                });
            }
        };
        let manifest = manifest::parse(&source, Depth::Skimmed);
        report.remarks.extend(manifest.problems.iter().map(passed_on));
        report.objects = manifest.objects.len();

        let unit = Unit {
            name: INPUT_NAME.to_owned(),
            setups: self.setups(&manifest.objects),
            namespace: self.helm.and_then(Invocation::namespace),
            objects: manifest.objects,
            ..Unit::default()
        };
        let release = Release::new(&unit, self.settings);
        let mut findings = lint::run(&release);
        let backends = if self.in_front { take_webhook_backends(&mut findings) } else { Vec::new() };
        report.findings = suppress::filter(findings, release.objects(), self.config);

        let mut edits = fix::record_policies(&release);
        let hook_fix = HookFix { release: &release, helm: self.helm, in_front: self.in_front };
        let kept = hook_fix.run(&mut report, self.allowed)?;
        edits.extend(kept.iter().cloned());
        let outcome = fix::apply(&mut report.findings, edits, self.allowed, &|_| Ok(()));
        if let Some(why) = outcome.refused.first().filter(|_| !kept.is_empty()) {
            miette::bail!("an object that was converted to a hook must stay one, but an edit was refused: {why}");
        }
        report.remarks.extend(outcome.refused);

        drop(release);
        let rewritten = outcome.rewrites.into_iter().find(|rewrite| Arc::ptr_eq(&rewrite.source, &source));
        // Helm 4 installs a chart that renders nothing, yet refuses a post-renderer that prints nothing.
        let needs_filler = self.helm.is_some_and(|helm| helm.version == Version::V4) && source.text().trim().is_empty();
        let rewritten = rewritten.map(|rewrite| rewrite.text).or_else(|| needs_filler.then(|| "# empty\n".to_owned()));
        let output = Output::Text { source, rewritten };
        Ok(Rendered { output, certain: self.is_certain(&report.findings), report, backends, _objects: unit.objects })
    }

    /// Named waiters come first, but the Helm at hand says best which Helm it is and how it waits.
    fn setups(&self, objects: &[Object]) -> Vec<WaitSetup> {
        let (helms, others): (Vec<Waiter>, Vec<Waiter>) =
            self.waiters.iter().partition(|waiter| waiter.is_plain_helm());
        let Some(helm) = self.helm else { return WaitSetup::choose(self.waiters, objects) };
        if !self.waiters.is_empty() && (helms.is_empty() || !helm.line.deploys()) {
            return WaitSetup::choose(self.waiters, objects);
        }
        let others = if others.is_empty() { Vec::new() } else { WaitSetup::choose(&others, objects) };
        std::iter::once(helm.setup()).chain(others).collect()
    }

    fn is_certain(&self, findings: &[Finding]) -> bool {
        let Some(setup) = self.helm.filter(|helm| helm.line.deploys()).map(Invocation::setup) else {
            return false;
        };
        findings.iter().any(|finding| {
            // `upgrade --install` may be either, and a release that only an install would stick on upgrades fine.
            let applies = finding.only_on.is_none() || finding.only_on == setup.operation;
            applies
                && finding.waiters.contains(&setup.waiter)
                && finding.severity == Severity::Error
                && !finding.is_fixed()
        })
    }
}

/// Drops the findings that a second run of Helm cures, and gives the workloads to wait for before it.
fn take_webhook_backends(findings: &mut Vec<Finding>) -> Vec<Object> {
    let mut backends: Vec<Object> = Vec::new();
    for finding in findings.extract_if(.., |finding| finding.rule.id == WEBHOOK_ORDER) {
        for label in finding.related {
            if is_long_running(&label.object) && !backends.iter().any(|known| known.same_origin(&label.object)) {
                backends.push(label.object);
            }
        }
    }
    backends
}

/// Helm's reader is not ours, and may well accept the document.
fn passed_on(problem: &Problem) -> String {
    let (line, column) = problem.location.source.position(problem.location.span.start);
    format!("{INPUT_NAME}:{line}:{column}: this document was passed on unchanged and unchecked: {}", problem.message)
}
