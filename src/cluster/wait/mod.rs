//! Watches a set of objects until each meets its policy.
//!
//! [`subject`] decides what is asked of each object, [`feed`] brings its changes, [`judge`] says where it stands and
//! [`related`] why. The loop here joins them, on one thread, and ends only when all pass at the same moment.
//! Beside a running Helm it only explains, and ends when Helm does.

mod feed;
mod helm_view;
mod judge;
mod logs;
mod outcome;
mod pod;
mod progress;
mod related;
mod subject;
mod trouble;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
pub use helm_view::{HelmView, PolicyEffect, RunningHelm};
pub use judge::counts_as_observed;
pub use outcome::{WaitEnd, WaitOutcome};
pub use progress::{LineBudget, ProgressMode};
pub use subject::claims_mounted_by;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use self::helm_view::Criterion;
use self::judge::WaitState;
use self::logs::{Log, Logs};
use self::progress::ProgressDisplay;
use self::related::Related;
use self::subject::{SubjectId, WaitSubject};
use super::api::Api;
use super::{ClusterClient, Error, Interrupt, Mask};
use crate::manifest::Object;
use crate::model::release::Settings;

const TICK: Duration = Duration::from_millis(50);
/// How often every blocker's cause is worked out afresh.
const REVIEW_GAP: Duration = Duration::from_millis(500);
/// However short the timeout, the cluster has this long to give its first answers.
const FIRST_LOOK: Duration = Duration::from_secs(10);
/// How long a failure is held back for the pods, events and logs that explain it.
const EXPLANATION_LIMIT: Duration = Duration::from_secs(2);

#[derive(Clone, Default)]
pub struct WaitOptions {
    pub timeout: Duration,
    pub interrupt: Interrupt,
    /// A cause that will not clear counts as a failure.
    pub fail_fast: bool,
    pub logs: bool,
    pub mask: Mask,
    pub progress: ProgressMode,
}

enum WaitEvent {
    Subjects(feed::SubjectUpdate),
    Related(Box<related::RelatedUpdate>),
    Log(SubjectId, Option<Log>),
    RevisionDeployed,
    /// In any other way.
    RevisionEnded,
    Fatal(Error),
}

/// Where the tasks send what they learn. The loop outlives them, so a send cannot fail.
#[derive(Clone)]
struct EventSender(UnboundedSender<WaitEvent>);

impl EventSender {
    fn send(&self, message: WaitEvent) {
        let _ = self.0.send(message);
    }
}

type WatchTask<'a> = LocalBoxFuture<'a, ()>;

struct WaitLoop<'a> {
    options: &'a WaitOptions,
    helm: Option<HelmView<'a>>,
    subjects: Vec<WaitSubject>,
    related: Related,
    logs: Logs,
    display: ProgressDisplay,
    started: Instant,
    reviewed: Instant,
    /// The blockers may have changed since the watches and logs that explain them were last chosen.
    watches_due: bool,
    /// How the wait will end once its blockers are explained, and since when that is known.
    ending: Option<(WaitEnd, Instant)>,
}

impl ClusterClient {
    /// Shows progress on stderr, and leaves the closing summary to the caller.
    pub fn wait(&self, objects: &[Object], settings: &Settings, options: &WaitOptions) -> Result<WaitOutcome, Error> {
        self.run_wait(subject::plan(objects, &self.namespace, settings, None)?, None, options)
    }

    /// Follows a revision for as long as its Helm runs. If Helm is not running, it waits as [`Self::wait`] does.
    pub fn follow(&self, helm: HelmView, settings: &Settings, options: &WaitOptions) -> Result<WaitOutcome, Error> {
        let subjects = subject::plan(&helm.record.readable_objects(), &self.namespace, settings, Some(&helm))?;
        self.run_wait(subjects, Some(helm), options)
    }

    fn run_wait(
        &self,
        subjects: Vec<WaitSubject>,
        helm: Option<HelmView>,
        options: &WaitOptions,
    ) -> Result<WaitOutcome, Error> {
        let is_beside_helm = helm.is_some_and(|helm| helm.running.is_some());
        let wait = WaitLoop {
            options,
            helm,
            display: ProgressDisplay::new(&subjects, &options.progress, is_beside_helm),
            subjects,
            related: Related::default(),
            logs: Logs::default(),
            started: Instant::now(),
            reviewed: Instant::now(),
            watches_due: false,
            ending: None,
        };
        self.runtime.block_on(wait.run(&self.api))
    }
}

impl<'a> WaitLoop<'a> {
    fn running_helm(&self) -> Option<&'a dyn RunningHelm> {
        self.helm?.running
    }

    async fn run(mut self, api: &'a Api) -> Result<WaitOutcome, Error> {
        let (sender, mut inbox) = unbounded_channel();
        let post = EventSender(sender);
        let mut tasks = FuturesUnordered::from_iter([feed::start(api, &self.subjects, post.clone())]);
        tasks.extend(self.helm.and_then(|helm| helm.follow_record(api, post.clone())));
        let (mut ticks, mut surveyed) = (tokio::time::interval(TICK), Instant::now());
        let end = loop {
            if let Some(end) = self.end(api)? {
                break end;
            }
            let first = tokio::select! {
                message = inbox.recv() => message,
                Some(()) = tasks.next() => None,
                _ = ticks.tick() => None,
            };
            let (mut changed, mut review) = (BTreeSet::new(), self.reviewed.elapsed() > REVIEW_GAP);
            for message in first.into_iter().chain(std::iter::from_fn(|| inbox.try_recv().ok())) {
                match message {
                    // What changes once Helm has given up is the undoing of the deploy, and would hide why it failed.
                    WaitEvent::Subjects(news) if self.is_ending(WaitEnd::Overtaken) && news.is_update() => {}
                    WaitEvent::Subjects(news) => news.apply(&mut self.subjects, &mut changed),
                    WaitEvent::Related(news) => review |= self.related.receive(*news),
                    WaitEvent::Log(id, log) => self.logs.receive(id, log),
                    // Nothing is left to explain.
                    WaitEvent::RevisionDeployed => return Ok(self.outcome(WaitEnd::Overtaken)),
                    WaitEvent::RevisionEnded => review |= self.begin_to_end(WaitEnd::Overtaken),
                    // Helm does not need us, and the objects concerned are shown as out of touch.
                    WaitEvent::Fatal(_) if self.running_helm().is_some() => {}
                    WaitEvent::Fatal(error) => return Err(error),
                }
            }
            if self.running_helm().is_some_and(RunningHelm::needs_attention) {
                review |= self.begin_to_end(WaitEnd::Overtaken);
            }
            if review {
                changed.extend(0..self.subjects.len());
                self.reviewed = Instant::now();
            }
            self.watches_due |= !changed.is_empty();
            self.judge(changed);
            // These look at every subject, so a flood of changes must not run them for each.
            if surveyed.elapsed() >= TICK {
                surveyed = Instant::now();
                if std::mem::take(&mut self.watches_due) {
                    tasks.extend(self.related.update_watches(api, &self.subjects, &post));
                    if self.options.logs {
                        tasks.extend(self.logs.ask(api, &self.subjects, &self.options.mask, &post));
                    }
                }
                self.display.tick(&self.subjects);
            }
        };
        Ok(self.outcome(end))
    }

    fn outcome(&self, end: WaitEnd) -> WaitOutcome {
        WaitOutcome::new(end, self.started.elapsed(), &self.subjects, &self.logs)
    }

    /// False if the wait is ending already.
    fn begin_to_end(&mut self, end: WaitEnd) -> bool {
        let is_first = self.ending.is_none();
        self.ending.get_or_insert_with(|| (end, Instant::now()));
        is_first
    }

    fn is_ending(&self, end: WaitEnd) -> bool {
        self.ending.is_some_and(|(own, _)| own == end)
    }

    fn judge(&mut self, ids: BTreeSet<SubjectId>) {
        let helm = self.running_helm();
        for id in ids {
            let (is_final, is_over) = (self.is_ending(WaitEnd::Failed), self.ending.is_some());
            let Some(subject) = self.subjects.get_mut(id) else { continue };
            // The failure that ends the wait is final, though what explains it may still be on its way.
            let mut status = match subject.status.state {
                WaitState::Failed if is_final => subject.status.clone(),
                _ => judge::judge(subject, &self.related),
            };
            if status.blocks() {
                // The pods that showed the cause may have been deleted with their hook, or by a rollback.
                let is_past = is_over || status.state == WaitState::Failed || subject.is_hook();
                let earlier = || subject.status.cause.clone().filter(|_| is_past);
                status.cause = self.related.cause(subject, &status.reason, &self.options.mask).or_else(earlier);
            }
            if status.trouble() != subject.status.trouble() {
                subject.troubled_since = Instant::now();
            }
            subject.status = status;
            // Beside Helm, waitlint ends the wait only on request, or on a failure that Helm cannot read. Unless the user
            // has stated `ready`, that failure must name the generation that it is about.
            let has_policy = match subject.criterion {
                Criterion::Helm { is_relaxed, .. } => {
                    is_relaxed && subject.present().is_some_and(|now| judge::names_generation(&now.object))
                }
                criterion => criterion == Criterion::Policy,
            };
            let is_ours = helm.is_none_or(|helm| {
                (self.options.fail_fast || has_policy) && subject.present().is_some_and(|now| helm.awaits(&now.object))
            });
            if is_ours && self.options.fail_fast && judge::is_hopeless(subject) {
                subject.status.state = WaitState::Failed;
            }
            self.display.show(id, subject);
            if is_ours && subject.status.state == WaitState::Failed {
                self.begin_to_end(WaitEnd::Failed);
            }
        }
    }

    fn end(&self, api: &Api) -> Result<Option<WaitEnd>, Error> {
        let is_informed = || {
            !self.watches_due
                && self.related.have_answered()
                && self.logs.have_answered()
                && !self.subjects.iter().any(WaitSubject::is_unread)
        };
        let explained =
            |(end, since): (WaitEnd, Instant)| (is_informed() || since.elapsed() > EXPLANATION_LIMIT).then_some(end);
        if self.running_helm().is_some() {
            return Ok(self.ending.and_then(explained));
        }
        if !self.subjects.iter().any(|subject| subject.status.blocks()) {
            return Ok(Some(WaitEnd::Ready));
        }
        if self.options.interrupt.is_raised() {
            return Ok(Some(WaitEnd::Interrupted));
        }
        let elapsed = self.started.elapsed();
        Ok(match self.ending {
            Some(ending) => explained(ending),
            None if elapsed < self.options.timeout || elapsed < FIRST_LOOK && !is_informed() => None,
            None if !api.was_reached() => return Err(api.unreachable("it has not answered within the timeout")),
            None => Some(WaitEnd::TimedOut),
        })
    }
}
