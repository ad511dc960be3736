//! The last lines that a failed container logged. They are read as soon as it is seen to fail, since a rollback or a
//! hook's delete policy may remove the pod at any moment.

use foldhash::HashMap;
use futures::FutureExt;

use super::subject::{SubjectId, WaitSubject};
use super::{EventSender, WaitEvent, WatchTask};
use crate::cluster::Mask;
use crate::cluster::api::Api;
use crate::cluster::error::cut_short;
use crate::cluster::resource::{ApiResource, encode};

const LINES: usize = 20;
const MOST_BYTES: usize = 256 << 10;
/// More than anyone reads, when every workload of a large release crashes at once.
const MOST_LOGS: usize = 10;

/// One run of one container.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogSource {
    pub namespace: String,
    pub pod: String,
    pub container: String,
    pub restarts: u64,
    /// It is the run before the present one.
    pub previous: bool,
}

/// The text in it is masked, and fit to print.
#[derive(Clone, Debug)]
pub struct Log {
    pub source: LogSource,
    pub lines: Vec<String>,
}

#[derive(Default)]
pub struct Logs {
    asked: HashMap<SubjectId, LogSource>,
    unanswered: usize,
    read: HashMap<SubjectId, Log>,
}

impl Logs {
    /// Asks for each log that explains a blocker and has not been asked for.
    pub fn ask<'a>(
        &mut self,
        api: &'a Api,
        subjects: &[WaitSubject],
        mask: &'a Mask,
        post: &EventSender,
    ) -> Vec<WatchTask<'a>> {
        let blockers = subjects.iter().enumerate().filter(|(_, subject)| subject.status.blocks());
        let wanted = blockers.filter_map(|(id, subject)| Some((id, subject.status.cause.as_ref()?.log.clone()?)));
        let mut tasks = Vec::new();
        for (id, source) in wanted.take(MOST_LOGS) {
            if self.asked.insert(id, source.clone()).as_ref() != Some(&source) {
                let post = post.clone();
                tasks.push(async move { post.send(WaitEvent::Log(id, read(api, source, mask).await)) }.boxed_local());
            }
        }
        self.unanswered += tasks.len();
        tasks
    }

    pub fn receive(&mut self, id: SubjectId, log: Option<Log>) {
        self.unanswered -= 1;
        self.read.extend(log.map(|log| (id, log)));
    }

    pub fn have_answered(&self) -> bool {
        self.unanswered == 0
    }

    pub fn of(&self, id: SubjectId) -> Option<&Log> {
        self.read.get(&id)
    }
}

/// Nothing where the log is empty, is gone, or may not be read.
async fn read(api: &Api, source: LogSource, mask: &Mask) -> Option<Log> {
    let pods = ApiResource::built_in("", "Pod", "pods", true).within(Some(&source.namespace));
    let (pod, container, previous) = (encode(&source.pod), encode(&source.container), source.previous);
    let query = format!("container={container}&previous={previous}&tailLines={LINES}&limitBytes={MOST_BYTES}");
    let text = api.text(&format!("{}/{pod}/log?{query}", pods.path()), &pods).await.ok()?;
    // The limit may have cut a Secret's value in two, and the mask would not know its first half.
    let whole = if text.len() < MOST_BYTES { &text } else { text.rsplit_once('\n')?.0 };
    let lines: Vec<_> = whole.lines().map(|line| cut_short(&mask.apply(line).replace('\t', "    "))).collect();
    (!lines.is_empty()).then_some(Log { source, lines })
}
