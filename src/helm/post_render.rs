//! The post-renderer's work: manifests in, manifests and a report out.

use std::borrow::Cow;
use std::sync::Arc;

use super::hook_fix::HookFix;
use super::overrides::Overrides;
use super::{HOOK_ANNOTATION, HelmVersion, Invocation, Verb, WEBHOOK_ORDER, adopted, aliased, folded};
use crate::cluster::{ClusterClient, Driver, Record};
use crate::manifest::{Object, Replacement, field};
use crate::model::finding::{Finding, Safety, Severity};
use crate::model::release::{Operation, Release, Settings, Unit, WaitSetup, Waiter};
use crate::pipeline::Report;
use crate::pipeline::config::Config;
use crate::pipeline::render::Stream;

#[derive(Clone, Copy)]
pub struct PostRenderer<'a> {
    pub settings: &'a Settings,
    pub config: &'a Config,
    /// Those that the user named.
    pub waiters: &'a [Waiter],
    pub allowed: Safety,
    /// The Helm that will get the output, where that is known.
    pub helm: Option<&'a Invocation>,
    /// That Helm is run by `waitlint helm`, which holds objects to their policies and gets past a webhook that is not up.
    pub in_front: bool,
    /// Where to read the facts, and the revision that Helm replaces.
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
    /// The rewrite does more than record policies.
    pub(super) needs_rewrite: bool,
}

impl PostRendered {
    /// In parts, to be joined.
    pub fn manifests(&self) -> Vec<Cow<'_, [u8]>> {
        self.stream.manifests(&self.replacements)
    }

    pub(super) fn is_rewritten(&self) -> bool {
        !self.replacements.is_empty()
    }

    /// A remark on each thing that Helm 4 changes under any post-renderer.
    pub(super) fn changes_by_helm4(&self) -> Vec<String> {
        let text = self.stream.text();
        let has_alias = |object: &&Object| {
            let may_have =
                object["metadata"]["annotations"].is_object() && object.text().is_some_and(|it| it.contains('&'));
            let place = may_have.then(|| object.locate(&field!["metadata", "annotations"])).flatten();
            let from_key = place.and_then(|place| text.get(place.span.start..)?.split_once(':'));
            from_key.is_some_and(|(_, value)| value.trim_start().starts_with('*'))
        };
        let aliased = self.stream.unit.objects.iter().filter(has_alias).map(|object| {
            format!(
                "warning: under any post-renderer, Helm 4 drops the annotations of {object}, which are an alias (*). \
                 Write them out."
            )
        });
        aliased.collect()
    }

    /// What Helm 4 has dropped from the input, which cannot be restored.
    pub fn losses(&self, helm: &Invocation) -> Vec<String> {
        aliased::lost_annotations(&self.stream.unit.objects, &helm.line)
    }
}

impl PostRenderer<'_> {
    pub fn run(&self, input: Vec<u8>) -> miette::Result<PostRendered> {
        let is_empty = input.trim_ascii().is_empty();
        let mut stream = Stream::read(folded::restore(input));
        let mut helm = self.helm.map(Invocation::setup);
        stream.unit.previous = self.previous.cloned();
        if let (Some(setup), Some(replaced)) = (&mut helm, self.replaced()) {
            setup.operation = Some(if replaced.is_some() { Operation::Upgrade } else { Operation::Install });
            let stored = replaced.as_ref().is_none_or(|record| record.apply_method.as_deref() == Some("ssa"));
            setup.server_side = setup.server_side.or(Some(stored));
            stream.unit.previous.get_or_insert_with(|| replaced.iter().flat_map(|it| self.comparable(it)).collect());
        }
        stream.unit.setups = self.setups(helm.as_ref(), &stream.unit.objects);
        let connected = self.cluster.map(|cluster| cluster.namespace().to_owned());
        stream.unit.namespace = self.helm.and_then(Invocation::namespace).or(connected);
        let facts = self.cluster.map(|cluster| cluster.snapshot(&stream.unit.objects, self.settings));
        let settings = facts.map(|facts| Settings { facts, ..self.settings.clone() });

        let release = Release::new(&stream.unit, settings.as_ref().unwrap_or(self.settings));
        let (mut report, ignored) = stream.judge(&release, self.config);
        let has_unread = !report.remarks.is_empty();
        let meets_own_webhook = report.findings.iter().chain(&ignored).any(|it| it.rule.id == WEBHOOK_ORDER);
        let mut overrides = Overrides::default();
        if let Some(helm) = helm.as_ref().filter(|_| self.in_front) {
            overrides = Overrides::of(&release, helm, self.cluster);
            self.drop_what_the_wrapper_cures(&stream, &release, &overrides, &mut report.findings);
            report.remarks.extend(overrides.announce(release.objects()));
        }
        if let Some(cluster) = self.cluster {
            adopted::excuse(&release, cluster, &mut report.findings);
        }

        let hook_fix = HookFix { release: &release, helm: self.helm, in_front: self.in_front, has_unread };
        let kept = hook_fix.run(&mut report, self.allowed)?;
        let keeps_hooks = !kept.is_empty();
        let mut replacements = stream.fix(&release, &mut report, self.allowed, kept)?;
        drop(release);

        let is_helm4 = self.helm.is_some_and(|helm| helm.version == HelmVersion::V4);
        // Helm 4 installs a chart that renders nothing, yet refuses a post-renderer that prints nothing.
        replacements.extend((is_helm4 && is_empty).then(|| (0..stream.text().len(), "# empty\n".to_owned())));
        Ok(PostRendered {
            stream,
            replacements,
            certain: helm.is_some_and(|helm| self.is_certain(&helm, &report.findings)),
            needs_rewrite: keeps_hooks || report.findings.iter().any(Finding::is_fixed),
            report,
            settings,
            overrides,
            meets_own_webhook,
        })
    }

    /// The revision that Helm upgrades from, or none for an install. Unknown where it may not be read.
    fn replaced(&self) -> Option<Option<Record>> {
        let (cluster, line) = (self.cluster?, &self.helm?.line);
        match line.verb()? {
            Verb::Install => Some(None),
            Verb::Upgrade => cluster.replaced(line.release()?, Driver::from_env().ok()?).ok(),
            _ => None,
        }
    }

    /// Helm 3 shows a post-renderer no hooks, so those of the old revision would seem to have been dropped.
    fn comparable(&self, record: &Record) -> Vec<Object> {
        let sees_hooks = self.in_front || self.helm.is_some_and(|helm| helm.version == HelmVersion::V4);
        let mut objects = record.readable_objects();
        objects.retain(|object| sees_hooks || object.annotation(HOOK_ANNOTATION).is_none());
        objects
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
