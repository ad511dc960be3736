//! Takes an object out of Helm 4's own wait, by making it a hook.
//!
//! Helm deletes whatever leaves the manifest, unless the live object says `keep`. So an object is converted only when it
//! is absent or pinned, and one that has been converted is never put back while a rollback could then delete it.
//! `docs/helm.md` says what it costs, and when it is refused.

mod live;
mod ownership;
mod recipe;

use foldhash::HashMap;
use indexmap::IndexMap;
use miette::bail;

use self::live::{Convertibility, LiveRelease};
use super::{HelmVersion, Invocation, Verb, WEBHOOK_ORDER, WaitStrategy};
use crate::base::text::printable;
use crate::cluster::{ClusterClient, Error};
use crate::lint;
use crate::manifest::{Edit, Object, OriginKey};
use crate::model::finding::{Finding, Fix, Safety, Severity};
use crate::model::policy::Policy;
use crate::model::release::{Id, Release, Unit, WaitSetup};
use crate::pipeline::Report;

const OFFER: &str = "As a last resort, `--post-renderer-args=--unsafe-fixes` makes it a hook, which Helm 4 does not \
    wait for. Helm will then no longer remove it.";
const COST: &str =
    "Helm will no longer remove it: not when the chart drops it, not on a rollback and not on uninstall.";

pub struct HookFix<'a> {
    pub release: &'a Release<'a>,
    pub helm: Option<&'a Invocation>,
    /// A connection to that Helm's cluster, where one is open.
    pub cluster: Option<&'a ClusterClient>,
    pub in_front: bool,
    /// The input has a document that could not be read.
    pub has_unread: bool,
}

/// An object that Helm's wait or a webhook would stick on.
struct HookCandidate {
    object: Object,
    /// Positions in the report.
    findings: Vec<usize>,
}

impl HookCandidate {
    fn note(&self, report: &mut Report, line: &str) {
        for index in &self.findings {
            report.findings[*index].details.push(line.to_owned());
        }
    }

    fn refuse(&self, report: &mut Report, why: &str) {
        self.note(report, &format!("It was not made a hook: {why}"));
    }

    fn fix(&self, report: &mut Report, edits: &[Edit]) {
        for index in &self.findings {
            let title = "make it a hook, which Helm 4 applies and does not wait for".to_owned();
            let fix = Fix { title, safety: Safety::Unsafe, edits: edits.to_vec(), cures: true, applied: false };
            report.findings[*index].fixes = vec![fix];
        }
        self.note(report, COST);
    }
}

impl HookFix<'_> {
    /// Adds the fix, its refusal or its offer to each finding that it bears on.
    ///
    /// Returns the edits that keep converted objects converted, which must be made whatever the findings are.
    pub fn run(&self, report: &mut Report, allowed: Safety) -> miette::Result<Vec<Edit>> {
        let mut candidates = if self.in_front { Vec::new() } else { self.candidates(&report.findings) };
        if allowed == Safety::Safe && !self.in_front {
            let is_helm4 = self.helm.is_some_and(|helm| helm.version == HelmVersion::V4);
            let offered =
                candidates.iter().filter(|candidate| is_helm4 && recipe::unsuitable(&candidate.object).is_none());
            offered.for_each(|candidate| candidate.note(report, OFFER));
            return Ok(Vec::new());
        }
        let mut own_connection = None;
        let live = match self.read_release(&mut own_connection)? {
            Ok(live) => live,
            Err(why) => {
                candidates.iter().for_each(|candidate| candidate.refuse(report, &why));
                return Ok(Vec::new());
            }
        };
        if let Some(missing) = self.has_unread.then(|| live.converted_but_not_in(self.release.objects())).flatten() {
            bail!(
                help = "Mend that document: `helm template … | waitlint check -` says what is wrong with it.",
                "{} was converted to a hook, and may be the document that cannot be read. Passed on as it is, it \
                 would be an ordinary object again, which a rollback could delete",
                printable(&missing.to_string())
            );
        }
        for object in self.release.objects().iter().filter(|object| live.lists_as_converted(object)) {
            if !candidates.iter().any(|candidate| candidate.object.same_origin(object)) {
                candidates.push(HookCandidate { object: object.clone(), findings: Vec::new() });
            }
        }

        let mut kept = Vec::new();
        let mut new = Vec::new();
        for candidate in candidates {
            let object = &candidate.object;
            if let Some(why) = recipe::unsuitable(object) {
                candidate.refuse(report, why);
                continue;
            }
            let edits = recipe::edits(object, self.release.objects(), &live.name, live.namespace());
            match live.convertibility(object)? {
                Convertibility::Converted { pinned } => {
                    candidate.fix(report, &edits);
                    kept.extend(edits);
                    report.remarks.extend(live.remarks_on_converted(object, pinned));
                }
                Convertibility::Refused(why) if candidate.findings.is_empty() => {
                    report.remarks.push(format!("{object} is no longer made a hook: {why}"));
                }
                Convertibility::Refused(why) => candidate.refuse(report, &why),
                Convertibility::Convertible { .. } if candidate.findings.is_empty() => kept.extend(edits),
                Convertibility::Convertible { pinned } => new.push((candidate, edits, pinned)),
            }
        }
        self.convert(new, &kept, &live, report);
        Ok(kept)
    }

    fn candidates(&self, findings: &[Finding]) -> Vec<HookCandidate> {
        let open = |finding: &Finding| {
            finding.severity > Severity::Note
                && matches!(finding.waiters[..], [waiter] if waiter.is_plain_helm())
                && !finding.fixes.iter().any(|fix| fix.cures)
        };
        let ids: HashMap<OriginKey, Id> = self.release.each().map(|(id, object)| (object.origin_key(), id)).collect();
        let mut by_object: IndexMap<Id, Vec<usize>> = IndexMap::new();
        for (index, finding) in findings.iter().enumerate().filter(|(_, finding)| open(finding)) {
            let Some(&id) = ids.get(&finding.subject.object.origin_key()) else { continue };
            if finding.rule.id == WEBHOOK_ORDER || self.release.policy(id).policy != Policy::Ready {
                by_object.entry(id).or_default().push(index);
            }
        }
        let candidate = |(id, findings)| HookCandidate { object: self.release.object(id).clone(), findings };
        by_object.into_iter().map(candidate).collect()
    }

    /// The inner error is a reason to convert nothing, and the outer one a reason to stop the deploy.
    fn read_release<'s>(
        &'s self,
        own_connection: &'s mut Option<ClusterClient>,
    ) -> miette::Result<Result<LiveRelease<'s>, String>> {
        let Some(helm) = self.helm else {
            return Ok(Err("the release is unknown, since Helm 4 did not run waitlint as its post-renderer.".into()));
        };
        let name = match (helm.version, helm.line.verb(), helm.line.release()) {
            (HelmVersion::V3, ..) if !self.in_front => Err(live::HELM_3),
            (_, Some(Verb::Template), _) => Err("`helm template` says nothing of the live object."),
            (.., None) => Err("Helm's command line does not give the release's name."),
            (.., Some(name)) => Ok(name),
        };
        let name = match name {
            Ok(name) => name,
            Err(why) => return Ok(Err(why.to_owned())),
        };
        let cluster = match self.cluster {
            Some(cluster) => Ok(cluster),
            None => ClusterClient::connect(&helm.line.target()).map(|cluster| &*own_connection.insert(cluster)),
        };
        match cluster.and_then(|cluster| LiveRelease::read(helm, name, cluster)) {
            Ok(live) => Ok(Ok(live)),
            // Under a storage driver that we cannot read, nothing was ever converted.
            Err(error) if helm.line.undoes_failure() && !matches!(error, Error::Driver(_)) => bail!(
                "cannot tell which objects of this release were converted to hooks, and a rollback could delete them: {error}"
            ),
            Err(error) => Ok(Err(format!("the release cannot be read: {error}."))),
        }
    }

    /// Converts those for which the model finds that it helps and does no harm.
    fn convert(
        &self,
        new: Vec<(HookCandidate, Vec<Edit>, bool)>,
        kept: &[Edit],
        live: &LiveRelease,
        report: &mut Report,
    ) {
        if new.is_empty() {
            return;
        }
        let before = self.trial(kept, live.helm);
        let harm = |after: &[Finding]| {
            after
                .iter()
                .find(|finding| !before.iter().any(|old| is_repeat(finding, old)))
                .map(|new| new.message.clone())
        };
        let all: Vec<Edit> = kept.iter().chain(new.iter().flat_map(|(_, edits, _)| edits)).cloned().collect();
        let together = Some(self.trial(&all, live.helm)).filter(|after| harm(after).is_none());
        let mut made = kept.to_vec();
        for (mut candidate, edits, pinned) in new {
            let alone = together.is_none().then(|| self.trial(&[&made, edits.as_slice()].concat(), live.helm));
            let after = together.as_deref().or(alone.as_deref()).unwrap_or_default();
            let remains = |index: &usize| after.iter().any(|finding| is_repeat(finding, &report.findings[*index]));
            if let Some(message) = harm(after) {
                candidate.refuse(report, &format!("as a hook it would come too late. {message}"));
            } else if live.helm.line.wait() == WaitStrategy::Nothing {
                candidate.refuse(report, "without --wait, Helm runs hooks before anything is ready.");
            } else if candidate.findings.iter().all(remains) {
                candidate.refuse(report, "that would not cure this.");
            } else {
                candidate.findings.retain(|index| !remains(index));
                candidate.fix(report, &edits);
                if !pinned {
                    candidate.note(report, &live.pin_advice("Once it exists, pin it", &candidate.object));
                }
                made.extend(edits);
            }
        }
    }

    /// The errors and warnings with `edits` made, on an install as well as an upgrade: the same recipe serves both.
    fn trial(&self, edits: &[Edit], helm: &Invocation) -> Vec<Finding> {
        let edited = |object: &Object| {
            let mut own = edits.iter().filter(|edit| edit.object.same_origin(object)).peekable();
            if own.peek().is_none() {
                return object.clone();
            }
            let mut value = object.value().clone();
            for edit in own {
                edit.apply_to(&mut value);
            }
            object.with_value(value)
        };
        let unit = Unit {
            objects: self.release.objects().iter().map(edited).collect(),
            setups: vec![WaitSetup { operation: None, ..helm.setup() }],
            ..self.release.unit.clone()
        };
        let mut findings = lint::run(&Release::new(&unit, self.release.settings));
        findings.retain(|finding| finding.severity > Severity::Note);
        findings
    }
}

/// Whether two runs of the model found the same fault.
fn is_repeat(finding: &Finding, other: &Finding) -> bool {
    finding.rule.id == other.rule.id && finding.subject.object.same_origin(&other.subject.object)
}
