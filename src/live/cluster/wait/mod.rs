//! Watches a set of objects until each meets its policy.
//!
//! [`subject`] decides what is asked of each object, [`feed`] brings its changes, [`judge`] says where it stands and
//! [`witnesses`] why. The loop here joins them, on one thread, and ends only when all pass at the same moment.

mod feed;
mod judge;
mod outcome;
mod progress;
mod subject;
mod witnesses;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
pub use outcome::{End, Outcome};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};

use self::judge::Stand;
use self::progress::Display;
use self::subject::{Id, Subject};
use self::witnesses::Witnesses;
use super::api::Api;
use super::{Cluster, Error, Interrupt};
use crate::manifest::Object;
use crate::model::release::Settings;

const TICK: Duration = Duration::from_millis(50);
/// How often every blocker's cause is worked out afresh.
const REVIEW_GAP: Duration = Duration::from_millis(500);
/// However short the timeout, the cluster has this long to give its first answers.
const FIRST_LOOK: Duration = Duration::from_secs(10);
/// How long a failure is held back for the pods and events that explain it.
const INQUEST: Duration = Duration::from_secs(2);

#[derive(Clone, Debug)]
pub struct WaitOptions {
    pub timeout: Duration,
    pub jobs: Jobs,
    pub interrupt: Interrupt,
}

/// What is asked of a Job that has no policy or test of the user's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jobs {
    Complete,
    /// As Helm without `--wait-for-jobs`. A Job that is seen to fail still fails the wait.
    Exist,
}

impl Default for WaitOptions {
    fn default() -> Self {
        let timeout = Duration::from_secs(300);
        Self { timeout, jobs: Jobs::Complete, interrupt: Interrupt::default() }
    }
}

enum Message {
    Subjects(feed::News),
    Witnesses(witnesses::News),
    Fatal(Error),
}

/// Where the tasks send what they learn. The loop outlives them, so a send cannot fail.
#[derive(Clone)]
struct Post(UnboundedSender<Message>);

impl Post {
    fn send(&self, message: Message) {
        let _ = self.0.send(message);
    }
}

type Task<'a> = LocalBoxFuture<'a, ()>;

struct Wait<'a> {
    options: &'a WaitOptions,
    subjects: Vec<Subject>,
    witnesses: Witnesses,
    display: Display,
    started: Instant,
    reviewed: Instant,
    /// The blockers may have changed since the witnesses were last chosen.
    summons_due: bool,
    failed: Option<Instant>,
}

impl Cluster {
    /// Shows progress on stderr, and leaves the closing summary to the caller.
    pub fn wait(&self, objects: &[Object], settings: &Settings, options: &WaitOptions) -> Result<Outcome, Error> {
        let subjects = subject::plan(objects, &self.namespace, settings, options.jobs)?;
        let wait = Wait {
            options,
            display: Display::new(&subjects),
            subjects,
            witnesses: Witnesses::default(),
            started: Instant::now(),
            reviewed: Instant::now(),
            summons_due: false,
            failed: None,
        };
        self.runtime.block_on(wait.run(&self.api))
    }
}

impl Wait<'_> {
    async fn run(mut self, api: &Api) -> Result<Outcome, Error> {
        let (sender, mut inbox) = unbounded_channel();
        let post = Post(sender);
        let mut tasks = FuturesUnordered::from_iter([feed::start(api, &self.subjects, post.clone())]);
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
                    Message::Subjects(news) => news.apply(&mut self.subjects, &mut changed),
                    Message::Witnesses(news) => review |= self.witnesses.hear(news),
                    Message::Fatal(error) => return Err(error),
                }
            }
            if review {
                changed.extend(0..self.subjects.len());
                self.reviewed = Instant::now();
            }
            self.summons_due |= !changed.is_empty();
            self.judge(changed);
            // These look at every subject, so a flood of changes must not run them for each.
            if surveyed.elapsed() >= TICK {
                surveyed = Instant::now();
                if std::mem::take(&mut self.summons_due) {
                    tasks.extend(self.witnesses.summon(api, &self.subjects, &post));
                }
                self.display.tick(&self.subjects);
            }
        };
        Ok(Outcome::new(end, self.started.elapsed(), &self.subjects))
    }

    fn judge(&mut self, ids: BTreeSet<Id>) {
        for id in ids {
            let Some(subject) = self.subjects.get_mut(id) else { continue };
            // The first failure is final, though what explains it may still be on its way.
            let mut standing = match subject.standing.stand {
                Stand::Failed => subject.standing.clone(),
                _ => judge::judge(subject, &self.witnesses),
            };
            if standing.blocks() {
                standing.cause = self.witnesses.cause(subject, &standing.reason);
            }
            if standing.stand == Stand::Failed {
                self.failed.get_or_insert_with(Instant::now);
            }
            subject.standing = standing;
            self.display.show(id, subject);
        }
    }

    fn end(&self, api: &Api) -> Result<Option<End>, Error> {
        if !self.subjects.iter().any(|subject| subject.standing.blocks()) {
            return Ok(Some(End::Ready));
        }
        if self.options.interrupt.is_raised() {
            return Ok(Some(End::Interrupted));
        }
        let elapsed = self.started.elapsed();
        if self.failed.is_none() && elapsed < self.options.timeout {
            return Ok(None);
        }
        let informed =
            !self.summons_due && self.witnesses.have_answered() && !self.subjects.iter().any(Subject::is_unread);
        Ok(match self.failed {
            Some(failed) => (informed || failed.elapsed() > INQUEST).then_some(End::Failed),
            None if !informed && elapsed < FIRST_LOOK => None,
            None if !api.was_reached() => return Err(api.unreachable("it has not answered within the timeout")),
            None => Some(End::TimedOut),
        })
    }
}
