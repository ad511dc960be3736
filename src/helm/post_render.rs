//! The post-renderer's work: manifests in, manifests and a report out.

use std::borrow::Cow;
use std::sync::Arc;

use super::hook_fix::HookFix;
use super::overrides::Overrides;
use super::{HOOK_ANNOTATION, HelmVersion, Invocation, Verb, WEBHOOK_ORDER, aliased, confirm, folded};
use crate::cluster::{ClusterClient, Driver, StoredRelease, WriteFlags};
use crate::manifest::{Object, Replacement};
use crate::model::finding::{Finding, Safety, Severity};
use crate::model::policy::Authority;
use crate::model::release::{Operation, Release, Settings, Unit, WaitSetup, Waiter};
use crate::pipeline::Report;
use crate::pipeline::config::Config;
use crate::pipeline::render::Stream;

const EITHER_OPERATION: &str = "`upgrade --install` may install or upgrade, and an error that only one of those meets \
    stops neither. To have the cluster say which it is, add --post-renderer-args=--live.";

#[derive(Clone, Copy)]
pub struct PostRenderer<'a> {
    pub settings: &'a Settings,
    pub config: &'a Config,
    /// The waiters that the user named.
    pub waiters: &'a [Waiter],
    pub allowed: Safety,
    /// The Helm that will get the output, where that is known.
    pub helm: Option<&'a Invocation>,
    /// Helm is run by `waitlint helm`, which holds objects to their policies and gets past a webhook that is not up.
    pub in_front: bool,
    /// Where to read the facts and the live objects, and to try the writes.
    pub cluster: Option<&'a ClusterClient>,
    /// The objects that are being replaced, where the user has given them.
    pub previous: Option<&'a Arc<[Object]>>,
}

pub struct PostRendered {
    stream: Stream,
    replacements: Vec<Replacement>,
    pub report: Report,
    /// Helm's command line shows that an error applies to this very deploy.
    pub certain: bool,
    /// With the cluster's facts.
    pub settings: Option<Settings>,
    /// Empty unless it is for `waitlint helm`.
    pub(super) overrides: Overrides,
    /// A webhook of this release may refuse part of it.
    pub(super) meets_own_webhook: bool,
    /// The input has a document that could not be read.
    pub(super) has_unread: bool,
    /// The rewrite does more than record policies.
    pub(super) needs_rewrite: bool,
}

impl PostRendered {
    /// In parts, to be joined.
    pub fn manifests(&self) -> Vec<Cow<'_, [u8]>> {
        self.stream.manifests(&self.replacements)
    }

    /// The report without its warnings and notes, which would bury the reason for stopping a deploy.
    pub fn errors(&self) -> Report {
        let mut report = self.report.clone();
        report.findings.retain(|finding| finding.severity == Severity::Error);
        report
    }

    /// What Helm 4 has dropped from the input, which cannot be restored.
    pub fn losses(&self, helm: &Invocation) -> Vec<String> {
        aliased::lost_annotations(&self.stream.unit.objects, &helm.line)
    }

    pub(super) fn is_rewritten(&self) -> bool {
        !self.replacements.is_empty() && !self.stream.unit.objects.is_empty()
    }
}

impl PostRenderer<'_> {
    pub fn run(&self, input: Vec<u8>) -> miette::Result<PostRendered> {
        self.run_over(input, self.stored_release(), self.helm.map(Invocation::write_flags).unwrap_or_default())
    }

    /// `stored` is the release as Helm finds it, where that is known.
    pub(super) fn run_over(
        &self,
        input: Vec<u8>,
        stored: Option<StoredRelease>,
        flags: WriteFlags,
    ) -> miette::Result<PostRendered> {
        let mut stream = Stream::read(folded::restore(input));
        let unit = &mut stream.unit;
        let mut helm = self.helm.map(Invocation::setup);
        if let (Some(setup), Some(stored)) = (&mut helm, &stored) {
            let is_install = stored.replaced.is_none();
            setup.operation = Some(if is_install { Operation::Install } else { Operation::Upgrade });
            setup.server_side = setup.server_side.or(Some(is_install || stored.is_server_side));
        }
        unit.previous = self.previous.cloned();
        unit.setups = self.setups(helm.as_ref(), &unit.objects);
        unit.namespace = self.helm.and_then(|helm| helm.line.namespace());
        let Some(cluster) = self.cluster else { return self.judge_and_fix(stream, helm, None) };

        unit.namespace.get_or_insert_with(|| cluster.namespace().to_owned());
        let settings = Settings { facts: cluster.facts_for(&unit.objects, self.settings), ..self.settings.clone() };
        if let Some(stored) = &stored {
            unit.release = self.helm.and_then(|helm| helm.line.release()).map(str::to_owned);
            // What cannot be read or tried stays unknown, and the deploy goes on without it.
            cluster.read_live_state(unit, &settings, stored, flags);
            self.forget_unseen_hooks(unit);
        }
        self.judge_and_fix(stream, helm, Some(settings))
    }

    /// For a second render of the deploy that `earlier` was made of. The cluster is not asked again.
    pub(super) fn run_again(&self, input: Vec<u8>, earlier: &PostRendered) -> miette::Result<PostRendered> {
        let mut stream = Stream::read(folded::restore(input));
        stream.unit = Unit { objects: stream.unit.objects, ..earlier.stream.unit.clone() };
        let helm = stream.unit.setups.first().cloned();
        self.judge_and_fix(stream, helm, earlier.settings.clone())
    }

    fn judge_and_fix(
        &self,
        stream: Stream,
        helm: Option<WaitSetup>,
        settings: Option<Settings>,
    ) -> miette::Result<PostRendered> {
        let release = Release::new(&stream.unit, settings.as_ref().unwrap_or(self.settings));
        let (mut report, ignored) = stream.judge(&release, self.config);
        let has_unread = !report.remarks.is_empty();
        let meets_own_webhook = report.findings.iter().chain(&ignored).any(|finding| finding.rule.id == WEBHOOK_ORDER);
        let mut overrides = Overrides::default();
        if let Some(helm) = helm.as_ref().filter(|_| self.in_front) {
            overrides = Overrides::of(&release, helm, self.cluster);
            self.drop_what_the_wrapper_cures(&stream, &release, &overrides, &mut report.findings);
            confirm::lower_unconfirmed(&release, helm.operation, &mut report.findings);
        }
        confirm::lower_refuted(&release, &mut report.findings);

        let hook_fix =
            HookFix { release: &release, helm: self.helm, cluster: self.cluster, in_front: self.in_front, has_unread };
        let kept = hook_fix.run(&mut report, self.allowed)?;
        let keeps_hooks = !kept.is_empty();
        // A kind's default is no reason to put a post-renderer into a deploy that has none.
        let least_authority = if self.in_front { Authority::Annotation } else { Authority::Catalogue };
        let mut replacements = stream.fix(&release, &mut report, self.allowed, kept, least_authority)?;
        drop(release);

        // Helm 4 installs a chart that renders nothing, yet refuses a post-renderer that prints nothing.
        let is_empty = !has_unread && stream.text().trim_ascii().is_empty();
        if is_empty && self.helm.is_some_and(|helm| helm.version == HelmVersion::V4) {
            replacements.push((0..stream.text().len(), "# empty\n".to_owned()));
        }
        let certain = helm.as_ref().is_some_and(|helm| self.is_certain(helm, &report.findings));
        let stops_one = |operation| {
            let known = helm.clone().map(|helm| WaitSetup { operation: helm.operation.or(Some(operation)), ..helm });
            known.is_some_and(|helm| self.is_certain(&helm, &report.findings))
        };
        if !certain && !self.in_front && [Operation::Install, Operation::Upgrade].into_iter().any(stops_one) {
            report.remarks.push(EITHER_OPERATION.to_owned());
        }
        Ok(PostRendered {
            stream,
            replacements,
            certain,
            needs_rewrite: keeps_hooks || report.findings.iter().any(Finding::is_fixed),
            report,
            settings,
            overrides,
            meets_own_webhook,
            has_unread,
        })
    }

    /// Unknown where Helm neither installs nor upgrades, or its records may not be read.
    pub(super) fn stored_release(&self) -> Option<StoredRelease> {
        let (cluster, line) = (self.cluster?, &self.helm?.line);
        match line.verb()? {
            Verb::Install => Some(StoredRelease::default()),
            Verb::Upgrade => {
                cluster.stored_release(cluster.namespace(), line.release()?, Driver::from_env().ok()?).ok()
            }
            _ => None,
        }
    }

    /// Helm 3 shows a post-renderer no hooks, so those of the old revision would seem to have been dropped.
    fn forget_unseen_hooks(&self, unit: &mut Unit) {
        if !self.in_front && self.helm.is_some_and(|helm| helm.version == HelmVersion::V3) {
            let previous = unit.previous.iter().flat_map(|objects| objects.iter());
            unit.previous = Some(previous.filter(|old| old.annotation(HOOK_ANNOTATION).is_none()).cloned().collect());
        }
    }

    /// Named waiters come first, but the Helm at hand says best which Helm it is and how it waits.
    fn setups(&self, helm: Option<&WaitSetup>, objects: &[Object]) -> Vec<WaitSetup> {
        let (helms, others): (Vec<Waiter>, Vec<Waiter>) =
            self.waiters.iter().partition(|waiter| waiter.is_plain_helm());
        let Some(helm) = helm.filter(|_| self.waiters.is_empty() || !helms.is_empty() && self.deploys()) else {
            return WaitSetup::choose(self.waiters, objects);
        };
        let others = if others.is_empty() { Vec::new() } else { WaitSetup::choose(&others, objects) };
        std::iter::once(helm.clone()).chain(others).collect()
    }

    fn deploys(&self) -> bool {
        self.helm.is_some_and(|helm| helm.line.deploys())
    }

    /// Of an object that Helm's wait no longer decides on, only what holds without that wait is still true.
    fn drop_what_the_wrapper_cures(
        &self,
        stream: &Stream,
        release: &Release,
        overrides: &Overrides,
        findings: &mut Vec<Finding>,
    ) {
        let is_taken_over = |finding: &Finding| overrides.takes_over(&finding.subject.object);
        if findings.extract_if(.., |finding| is_taken_over(finding)).count() > 0 {
            let setups = stream.unit.setups.iter().map(|setup| WaitSetup { waits: false, ..setup.clone() }).collect();
            let unit = Unit { setups, ..stream.unit.clone() };
            let (unwaited, _) = stream.judge(&Release::new(&unit, release.settings), self.config);
            findings.extend(unwaited.findings.into_iter().filter(is_taken_over));
        }
        findings.retain(|finding| finding.rule.id != WEBHOOK_ORDER);
    }

    fn is_certain(&self, helm: &WaitSetup, findings: &[Finding]) -> bool {
        let stops_it = |finding: &Finding| {
            // `upgrade --install` may be either, and a release that only an install would stick on upgrades fine.
            let applies = finding.only_on.is_none() || finding.only_on == helm.operation;
            applies
                && finding.waiters.contains(&helm.waiter)
                && finding.severity == Severity::Error
                && !finding.is_fixed()
        };
        self.deploys() && findings.iter().any(stops_it)
    }
}
