//! Stays beside a running Helm: explains what it waits for, and answers the proxy's questions.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use serde_json::Value;

use super::ReleaseAccess;
use super::launch::{Launch, RewriteStep};
use super::proxy::{Proxy, ProxyPlan, ProxyQuestion, WEBHOOK_DOWN};
use super::readiness::{ReadinessCheck, WaitOwner};
use crate::cluster::ProgressMode;
use crate::cluster::{Error, HelmView, LiveLookup, Mask, Record, RunningHelm, WaitEnd, WaitOptions};
use crate::helm::overrides::Overrides;
use crate::helm::{Invocation, is_long_running, say, show};
use crate::manifest::{Fields, Object};
use crate::model::release::{Id, Release, Settings, Unit};

/// How often to ask whether Helm has begun a revision.
const LOOK_GAP: Duration = Duration::from_millis(200);

pub struct Supervisor<'a> {
    pub access: &'a ReleaseAccess,
    pub name: &'a str,
    pub helm: &'a Invocation,
    pub launch: &'a Launch<'a>,
    pub proxy: Option<&'a Proxy>,
    pub plan: &'a ProxyPlan,
    /// The manifests were known before Helm started.
    pub was_judged: bool,
    pub wait_owner: WaitOwner,
    pub settings: &'a Settings,
    pub options: &'a WaitOptions,
}

#[derive(Default)]
struct SupervisorState {
    /// The last revision that needs no more explaining.
    explained: u64,
    /// Whether each set of webhook backends came up.
    backends: HashMap<BTreeSet<Id>, bool>,
    /// Why a policy went unchecked.
    trouble: Option<Error>,
}

impl RunningHelm for Supervisor<'_> {
    fn needs_attention(&self) -> bool {
        self.launch.child.poll().is_some() || self.proxy.is_some_and(Proxy::has_question)
    }

    fn awaits(&self, live: &Value) -> bool {
        self.proxy.is_some_and(|proxy| proxy.awaits(live))
    }
}

impl Supervisor<'_> {
    /// Whether Helm succeeded and every policy was met. It returns only once Helm has ended, whatever goes wrong here.
    pub fn run(&self, rewrite: RewriteStep) -> miette::Result<bool> {
        let (mut progress, mut looked) =
            (SupervisorState { explained: self.last_before(), ..SupervisorState::default() }, Instant::now());
        let succeeded = self.launch.child.finish(|| {
            self.launch.serve(rewrite);
            while let Some(question) = self.proxy.and_then(Proxy::next_question) {
                self.answer(question, &mut progress);
            }
            if looked.elapsed() > LOOK_GAP {
                self.explain(&mut progress);
                looked = Instant::now();
            }
        });
        if !succeeded {
            self.explain(&mut progress);
        }
        match progress.trouble {
            _ if !succeeded => Ok(false),
            Some(error) => {
                Err(miette::Report::new(error)
                    .wrap_err("Helm has deployed the release, but its policies went unchecked"))
            }
            None => self.check_afterwards(),
        }
    }

    fn last_before(&self) -> u64 {
        self.access.before.last().map_or(0, |latest| latest.number)
    }

    /// The first revision after `known`.
    fn record_after(&self, known: u64) -> Result<Option<Record>, Error> {
        let ReleaseAccess { cluster, driver, .. } = self.access;
        match cluster.history(self.name, *driver)?.iter().find(|revision| revision.number > known) {
            Some(next) => cluster.revision(self.name, next.number, *driver),
            None => Ok(None),
        }
    }

    fn own_record(&self) -> Result<Record, Error> {
        let gone = || Error::Record { release: self.name.to_owned(), cause: "its new revision is gone".to_owned() };
        self.record_after(self.last_before())?.ok_or_else(gone)
    }

    /// Follows the next revision, if there is one, until it ends or Helm needs us.
    fn explain(&self, progress: &mut SupervisorState) {
        let Ok(Some(record)) = self.record_after(progress.explained) else { return };
        let (operation, overrides) = match self.plan {
            plan if progress.explained > self.last_before() => ("rollback", &plan.for_undo),
            plan if !plan.can_hold => ("rollback", &plan.overrides),
            plan => (if plan.is_install { "install" } else { "upgrade" }, &plan.overrides),
        };
        let policy_effect = |object: &Object| overrides.effect_on(object);
        let setup = self.helm.setup();
        let view =
            HelmView { record: &record, operation, setup: &setup, policy_effect: &policy_effect, running: Some(self) };
        let ReleaseAccess { cluster, driver, .. } = self.access;
        // A pod of the old revision may be the one that crashes, with the old Secrets in its log.
        let replaced = cluster.replaced(self.name, *driver).ok().flatten().map(|old| old.readable_objects());
        let options = WaitOptions {
            mask: Mask::of(record.readable_objects().iter().chain(replaced.iter().flatten())),
            ..self.options.clone()
        };
        let Ok(outcome) = cluster.follow(view, self.settings, &options) else { return };
        let history = cluster.history(self.name, *driver).unwrap_or_default();
        let status = history.iter().find(|revision| revision.number == record.revision).map_or("", |own| &own.status);
        let (blockers, number) = (outcome.present_blockers(), record.revision);
        if let Some(proxy) = self.proxy.filter(|_| outcome.end == WaitEnd::Failed) {
            show(&format!("waitlint: ending the wait for revision {number}. {}", outcome.to_text()));
            proxy.fail_wait();
        } else if status.starts_with("pending") && self.launch.child.poll().is_none() {
            return;
        } else if !blockers.is_empty() && !matches!(status, "deployed" | "superseded") {
            show(&format!("waitlint: not ready in revision {number}:\n{blockers}\n"));
        }
        progress.explained = number;
    }

    fn answer(&self, question: ProxyQuestion, progress: &mut SupervisorState) {
        match question {
            ProxyQuestion::MayFinish { waited, answer } => {
                let is_failing = self.proxy.is_some_and(Proxy::is_failing);
                match (!is_failing).then(|| self.hold(waited)) {
                    None | Some(Ok(false)) => {
                        progress.explained = progress.explained.max(self.last_before() + 1);
                        self.launch.child.cancel();
                    }
                    // Trouble of our own is no reason to undo a deploy.
                    Some(held) => {
                        progress.trouble = held.err();
                        let _ = answer.send(());
                    }
                }
            }
            ProxyQuestion::MayRetry { complaint, answer } => {
                if self.wait_for_webhook(&complaint, progress).unwrap_or(false) {
                    let _ = answer.send(());
                }
            }
        }
    }

    /// Helm's own wait is over after `waited`. What is left of the timeout goes to the objects with a stated `ready`.
    fn hold(&self, waited: Duration) -> Result<bool, Error> {
        let is_held = |object: &Object| self.plan.overrides.holds(object.value());
        self.wait_for(&self.own_record()?, &is_held, self.options.timeout.saturating_sub(waited))
    }

    fn wait_for(&self, record: &Record, wanted: &dyn Fn(&Object) -> bool, timeout: Duration) -> Result<bool, Error> {
        let mut objects = record.readable_objects();
        objects.retain(wanted);
        if objects.is_empty() {
            return Ok(true);
        }
        let outcome = self.readiness().wait(record, &objects, timeout)?;
        if outcome.end != WaitEnd::Ready {
            show(&format!("waitlint: {}", outcome.to_text()));
        }
        Ok(outcome.end == WaitEnd::Ready)
    }

    /// True if the webhook that Helm's write was refused for is this release's own, and is up now.
    fn wait_for_webhook(&self, complaint: &str, progress: &mut SupervisorState) -> Result<bool, Error> {
        let (cluster, record) = (&self.access.cluster, self.own_record()?);
        let namespace = Some(cluster.namespace().to_owned());
        let unit = Unit { objects: record.readable_objects(), namespace, ..Unit::default() };
        let release = Release::new(&unit, self.settings);
        let webhooks = unit.objects.iter().flat_map(|object| object["webhooks"].items());
        let ids: BTreeSet<Id> = webhooks
            .filter(|webhook| complaint.contains(&format!("{WEBHOOK_DOWN} \"{}\"", webhook["name"].text())))
            .flat_map(|webhook| release.serving(&webhook["clientConfig"]["service"]).1)
            .filter(|id| is_long_running(release.object(*id)))
            .collect();
        if let Some(known) = progress.backends.get(&ids) {
            return Ok(*known);
        }
        let backends: Vec<&Object> = ids.iter().map(|id| release.object(*id)).collect();
        // Helm applies nothing more until it has its answer, so a backend that is not there yet will not come.
        let mut is_up = !backends.is_empty();
        for backend in &backends {
            is_up &= matches!(cluster.get(backend)?, LiveLookup::Found(_));
        }
        if is_up {
            let names: Vec<_> = backends.iter().map(ToString::to_string).collect();
            self.tell(&format!("a webhook of this release is not up yet: holding Helm back for {}", names.join(", ")));
            let is_backend = |object: &Object| backends.iter().any(|backend| backend.reference() == object.reference());
            is_up = self.wait_for(&record, &is_backend, self.options.timeout)?;
        }
        progress.backends.insert(ids, is_up);
        Ok(is_up)
    }

    fn readiness(&self) -> ReadinessCheck<'_> {
        ReadinessCheck { access: self.access, settings: self.settings, options: self.options }
    }

    fn tell(&self, line: &str) {
        match &self.options.progress {
            ProgressMode::Brief(budget) => budget.say(line, 0),
            _ => say(line),
        }
    }

    /// Once Helm has succeeded: waits for what Helm did not, and says what is not ready yet.
    fn check_afterwards(&self) -> miette::Result<bool> {
        if !self.was_judged {
            self.tell("Helm could not render this revision beforehand, so it was not checked before it was applied");
        }
        if self.wait_owner == WaitOwner::Nobody {
            return Ok(true);
        }
        let Some(record) = self.record_after(self.last_before())? else { return Ok(true) };
        let unchecked = if !self.was_judged {
            Overrides::of_stored(record.readable_objects(), &self.access.cluster, self.settings, &self.helm.setup())
        } else if self.plan.can_hold {
            Overrides::default()
        } else {
            self.plan.overrides.clone()
        };
        self.readiness().finish(&record, self.wait_owner, &unchecked)
    }
}
