//! Pods, events and storage classes, which explain a blocker. They are watched only while there is one, and the wait
//! does without any that it may not read.

use std::time::{Duration, SystemTime};

use foldhash::{HashMap, HashSet};
use futures::FutureExt;
use futures::future::{AbortHandle, abortable};
use serde_json::Value;

use super::judge::{BlockerCause, WaitState, awaits_binding, has_ttl};
use super::pod::{PodTrouble, reason_and_message};
use super::subject::WaitSubject;
use super::trouble::Trouble;
use super::{EventSender, WaitEvent, WatchTask};
use crate::cluster::Mask;
use crate::cluster::api::{Api, Detail};
use crate::cluster::error::one_line;
use crate::cluster::resource::{ApiResource, ApiScope};
use crate::cluster::watch::{WatchEvent, Watcher};
use crate::manifest::Fields;

/// Blockers in further namespaces get their turn as these clear.
const MAX_WATCHES: usize = 16;
/// A warning that has not been repeated for this long is no longer the cause.
const STALE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Topic {
    Pods(String),
    Events(String),
    StorageClasses,
}

pub struct RelatedUpdate(Topic, Option<WatchEvent<RelatedObject>>);

/// One pod, event or class, cut down to what it says of others.
struct RelatedObject {
    name: String,
    /// What it is filed under: a pod's labels and owners, or the object of an event.
    keys: Vec<String>,
    /// The UID of the pod, or of the event's object.
    uid: String,
    time: Option<SystemTime>,
    reason: String,
    /// What a warning event or a pod's status says is wrong. Empty for anything else.
    complaint: String,
    trouble: Option<Trouble>,
    pod: PodTrouble,
}

/// The objects of one topic, by name and by key.
#[derive(Default)]
struct RelatedIndex {
    by_name: HashMap<String, RelatedObject>,
    by_key: HashMap<String, HashSet<String>>,
}

#[derive(Default)]
pub struct Related {
    /// A topic is here once it has answered, if only to refuse.
    indexes: HashMap<Topic, RelatedIndex>,
    watches: HashMap<Topic, AbortHandle>,
}

impl Related {
    /// Starts the watches that the present blockers call for, and stops the others.
    pub fn update_watches<'a>(
        &mut self,
        api: &'a Api,
        subjects: &[WaitSubject],
        post: &EventSender,
    ) -> Vec<WatchTask<'a>> {
        let with = |state| subjects.iter().filter(move |subject| subject.status.state == state);
        let mut wanted = Vec::new();
        for subject in with(WaitState::Failed).chain(with(WaitState::Waiting)) {
            if subject.present().is_none() && (!has_ttl(subject) || subject.is_unread()) {
                continue;
            }
            let has_pods = subject.namespace.is_some() && !subject.is("", "PersistentVolumeClaim");
            let pods = has_pods.then(|| Topic::Pods(home(subject)));
            let classes = awaits_binding(subject).then_some(Topic::StorageClasses);
            for topic in [Some(Topic::Events(home(subject))), pods, classes].into_iter().flatten() {
                if !wanted.contains(&topic) {
                    wanted.push(topic);
                }
            }
            if wanted.len() >= MAX_WATCHES {
                break;
            }
        }
        for (_, watch) in self.watches.extract_if(|topic, _| !wanted.contains(topic)) {
            watch.abort();
        }
        wanted.retain(|topic| !self.watches.contains_key(topic));
        let start = |topic: Topic| {
            let (task, handle) = abortable(topic.clone().follow(api, post.clone()));
            self.watches.insert(topic, handle);
            task.map(drop).boxed_local()
        };
        wanted.into_iter().map(start).collect()
    }

    /// Returns whether this is the topic's first answer, which the wait may be holding on for.
    pub fn receive(&mut self, RelatedUpdate(topic, change): RelatedUpdate) -> bool {
        let is_first = !self.indexes.contains_key(&topic);
        let index = self.indexes.entry(topic).or_default();
        match change {
            Some(WatchEvent::Listed(all)) => {
                *index = RelatedIndex::default();
                all.into_iter().for_each(|related| index.insert(related));
            }
            Some(WatchEvent::Applied(related)) => index.insert(related),
            Some(WatchEvent::Deleted(related)) => index.remove(&related.name),
            Some(WatchEvent::Lost(_)) | None => {}
        }
        is_first
    }

    pub fn have_answered(&self) -> bool {
        self.watches.keys().all(|topic| self.indexes.contains_key(topic))
    }

    pub fn has_read_events_of(&self, subject: &WaitSubject) -> bool {
        self.indexes.contains_key(&Topic::Events(home(subject)))
    }

    /// By its class, or, for those who may not read classes, by the event that the volume controller leaves.
    pub fn waits_for_consumer(&self, subject: &WaitSubject, claim: &Value) -> bool {
        let classes = self.indexes.get(&Topic::StorageClasses);
        match classes.and_then(|classes| classes.by_name.get(claim["spec"]["storageClassName"].text())) {
            Some(class) => class.reason == "WaitForFirstConsumer",
            None => {
                let events = self.events_of(subject, claim["metadata"]["uid"].as_str());
                events.max_by_key(|event| event.time).is_some_and(|event| event.reason == "WaitForFirstConsumer")
            }
        }
    }

    /// How the latest run of a Job ended, by the Job controller's events.
    pub fn job_ending(&self, job: &WaitSubject, uid: Option<&str>) -> Option<Result<(), &str>> {
        const FAILURES: [&str; 5] = [
            "BackoffLimitExceeded",
            "DeadlineExceeded",
            "PodFailurePolicy",
            "MaxFailedIndexesExceeded",
            "FailedIndexes",
        ];
        let is_ending =
            |event: &&RelatedObject| event.reason == "Completed" || FAILURES.contains(&event.reason.as_str());
        let last = self.events_of(job, uid).filter(is_ending).max_by_key(|event| (event.time, &event.name))?;
        Some(if last.reason == "Completed" { Ok(()) } else { Err(&last.complaint) })
    }

    /// What a blocker's conditions, pods and events add to `reason`.
    pub fn cause(&self, subject: &WaitSubject, reason: &str, mask: &Mask) -> Option<BlockerCause> {
        let object = &subject.last_seen()?.object;
        let warning = self.latest_warning(self.events_of(subject, object["metadata"]["uid"].as_str()));
        // An event about a Secret is free text from whichever controller handled its values.
        let warning = warning.filter(|_| !subject.is("", "Secret"));
        let pod = self.troubled_pod(subject, object);
        let trouble = pod.and_then(|(_, source)| source.trouble).or(warning.and_then(|event| event.trouble));
        let warning = warning.map(|event| mask.apply(&event.complaint));
        let of_pod = pod.map(|(pod, source)| format!("Pod/{}: {}", pod.name, mask.apply(&source.complaint)));
        let mut causes: Vec<String> = Vec::new();
        for cause in [failing_condition(object, reason), of_pod, warning].into_iter().flatten() {
            let cause = one_line(&cause);
            let gist = cause.split_once(": ").map_or(cause.as_str(), |(_, message)| message);
            if !reason.contains(gist) && !causes.iter().any(|earlier| earlier.contains(gist)) {
                causes.push(cause);
            }
        }
        let pod = pod.map(|(related, _)| &related.pod);
        (pod.is_some() || !causes.is_empty()).then(|| BlockerCause {
            text: causes.join("; "),
            trouble,
            is_of_earlier_rollout: pod.is_some_and(|pod| !pod.is_of_present_rollout(object)),
            restarts: pod.map_or(0, |pod| pod.restarts),
            log: pod.and_then(|pod| pod.log.clone()),
        })
    }

    fn events_of<'a>(
        &'a self,
        subject: &WaitSubject,
        uid: Option<&str>,
    ) -> impl Iterator<Item = &'a RelatedObject> + use<'a> {
        self.events(home(subject), subject.manifest.kind(), subject.manifest.name(), uid)
    }

    fn events<'a>(
        &'a self,
        namespace: String,
        kind: &str,
        name: &str,
        uid: Option<&str>,
    ) -> impl Iterator<Item = &'a RelatedObject> + use<'a> {
        let all = self.indexes.get(&Topic::Events(namespace)).map(|index| index.under(&format!("{kind}/{name}")));
        let uid = uid.map(str::to_owned);
        all.into_iter()
            .flatten()
            .filter(move |event| event.uid.is_empty() || uid.as_ref().is_none_or(|uid| *uid == event.uid))
    }

    fn latest_warning<'a>(&self, events: impl Iterator<Item = &'a RelatedObject>) -> Option<&'a RelatedObject> {
        let is_fresh = |time: SystemTime| time.elapsed().unwrap_or_default() < STALE;
        let warnings = events.filter(|event| !event.complaint.is_empty() && event.time.is_none_or(is_fresh));
        warnings.max_by_key(|event| (event.time, &event.name))
    }

    /// The newest of the object's pods that has something wrong with it, and the pod or event that says what.
    fn troubled_pod<'a>(
        &'a self,
        subject: &WaitSubject,
        object: &Value,
    ) -> Option<(&'a RelatedObject, &'a RelatedObject)> {
        let pods = self.indexes.get(&Topic::Pods(home(subject)))?;
        let selector = &object["spec"]["selector"];
        let labels = selector.get("matchLabels").unwrap_or(selector).entries();
        let labels: Vec<String> =
            labels.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?))).collect();
        let rarest = labels.iter().min_by_key(|label| pods.by_key.get(*label).map_or(0, HashSet::len));
        let selected = rarest.into_iter().flat_map(|label| pods.under(label));
        let selected = selected.filter(|pod| labels.iter().all(|label| pod.keys.contains(label)));
        let explain = |pod: &'a RelatedObject| {
            let warning = || self.latest_warning(self.events(home(subject), "Pod", &pod.name, Some(&pod.uid)));
            Some((pod, if pod.complaint.is_empty() { warning()? } else { pod }))
        };
        // A Service selects pods too, but does not wait for them.
        let selected = selected.filter(|_| !subject.is("", "Service"));
        let troubled = pods.under(object["metadata"]["uid"].text()).chain(selected).filter_map(explain);
        troubled.max_by_key(|(related, _)| (related.pod.is_of_present_rollout(object), related.time, &related.name))
    }
}

/// The events of an object with no namespace are kept in `default`.
fn home(subject: &WaitSubject) -> String {
    subject.namespace.clone().unwrap_or_else(|| "default".to_owned())
}

/// The first condition that tells of trouble in words that `reason` lacks.
fn failing_condition(object: &Value, reason: &str) -> Option<String> {
    object["status"]["conditions"].items().iter().find_map(|condition| {
        let (kind, status, message) =
            (condition["type"].text(), condition["status"].text(), condition["message"].text());
        let is_bad_news = ["Fail", "Error", "Degraded", "Stalled"].iter().any(|word| kind.contains(word));
        let is_good_news =
            kind.ends_with("Ready") || ["Accepted", "Programmed", "ResolvedRefs", "Synced"].contains(&kind);
        let is_trouble = is_bad_news && status == "True" || is_good_news && status == "False";
        let is_new = !message.is_empty() && !reason.contains(&one_line(message));
        (is_trouble && is_new).then(|| format!("{kind}={status}: {message}"))
    })
}

impl Topic {
    async fn follow(self, api: &Api, post: EventSender) {
        let core = |kind, plural, namespace| ApiResource::built_in("", kind, plural, true).within(Some(namespace));
        let (scope, related): (ApiScope, fn(&Value) -> RelatedObject) = match &self {
            Self::Pods(namespace) => (core("Pod", "pods", namespace), RelatedObject::of_pod),
            Self::Events(namespace) => (core("Event", "events", namespace), RelatedObject::of_event),
            Self::StorageClasses => (ApiResource::storage_classes().within(None), RelatedObject::of_class),
        };
        let tell = |change| post.send(WaitEvent::Related(Box::new(RelatedUpdate(self.clone(), change))));
        let keep = |object: Value| Some(related(&object));
        Watcher { api, scope, detail: Detail::Whole, keep, report: |change| tell(Some(change)) }.run().await;
        tell(None);
    }
}

impl RelatedIndex {
    fn insert(&mut self, related: RelatedObject) {
        self.remove(&related.name);
        for key in &related.keys {
            self.by_key.entry(key.clone()).or_default().insert(related.name.clone());
        }
        self.by_name.insert(related.name.clone(), related);
    }

    fn remove(&mut self, name: &str) {
        for key in self.by_name.remove(name).into_iter().flat_map(|old| old.keys) {
            self.by_key.entry(key).or_default().remove(name);
        }
    }

    fn under<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a RelatedObject> + use<'a> {
        self.by_key.get(key).into_iter().flatten().filter_map(|name| self.by_name.get(name))
    }
}

impl RelatedObject {
    fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        Self {
            name: metadata["name"].text().to_owned(),
            keys: Vec::new(),
            uid: metadata["uid"].text().to_owned(),
            time: time(&metadata["creationTimestamp"]),
            reason: String::new(),
            complaint: String::new(),
            trouble: None,
            pod: PodTrouble::default(),
        }
    }

    fn of_class(class: &Value) -> Self {
        Self { reason: class["volumeBindingMode"].text().to_owned(), ..Self::of(class) }
    }

    fn of_event(event: &Value) -> Self {
        let about = &event["involvedObject"];
        let times = [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
        let own = Self::of(event);
        Self {
            keys: vec![format!("{}/{}", about["kind"].text(), about["name"].text())],
            uid: about["uid"].text().to_owned(),
            time: times.into_iter().find_map(time).or(own.time),
            reason: event["reason"].text().to_owned(),
            // The API server sends `ClusterIPNotAllocated` when its own cache lags behind a new Service, and mends that.
            complaint: if event["type"] == "Warning" && event["reason"] != "ClusterIPNotAllocated" {
                reason_and_message(event)
            } else {
                String::new()
            },
            trouble: Trouble::reported_in(event),
            ..own
        }
    }

    /// A pod that is well, or on its way out, is filed under nothing.
    fn of_pod(pod: &Value) -> Self {
        let (metadata, status) = (&pod["metadata"], &pod["status"]);
        let is_ready =
            status["conditions"].items().iter().any(|each| each["type"] == "Ready" && each["status"] == "True");
        if is_ready || status["phase"] == "Succeeded" || metadata["deletionTimestamp"].is_string() {
            return Self::of(pod);
        }
        let labels = metadata["labels"].entries().map(|(key, value)| format!("{key}={}", value.text()));
        let owners =
            metadata["ownerReferences"].items().iter().chain([metadata]).map(|owner| owner["uid"].text().to_owned());
        let state = PodTrouble::of(pod);
        let (complaint, trouble) = (state.complaint.clone(), state.trouble);
        Self { keys: labels.chain(owners).collect(), complaint, trouble, pod: state, ..Self::of(pod) }
    }
}

pub fn time(value: &Value) -> Option<SystemTime> {
    humantime::parse_rfc3339(value.as_str()?).ok()
}
