//! Brings the subjects' changes, with one watch for each kind and namespace.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use futures::FutureExt;
use futures::future::join_all;
use serde_json::Value;

use super::subject::{LiveObject, SubjectId, WaitSubject};
use super::{EventSender, WaitEvent, WatchTask};
use crate::catalog::{self, Entry};
use crate::cluster::Error;
use crate::cluster::api::{Api, Detail};
use crate::cluster::resource::{ApiResource, ApiScope};
use crate::cluster::watch::{Persistence, WatchEvent, Watcher};
use crate::manifest::{Fields, Object};
use crate::model::release::is_built_in;

/// A kind that is spread over more namespaces is watched across the cluster, where that is allowed.
const MAX_NAMESPACES: usize = 8;
/// A spec that changed longer ago has had its chance of a new status.
const RECENT: Duration = Duration::from_secs(60);

pub struct SubjectUpdate {
    /// The subjects that the watch covers.
    about: Rc<[SubjectId]>,
    what: UpdateKind,
}

enum UpdateKind {
    Unserved,
    Resolved { namespaced: bool, meaning: StatusMeaning },
    Changed(WatchEvent<SeenObject>),
}

/// What is known of a kind's status.
#[derive(Clone)]
struct StatusMeaning {
    entry: Option<Arc<Entry>>,
    expects_status: bool,
}

struct SeenObject {
    ids: Vec<SubjectId>,
    object: Rc<Value>,
    status_lags: bool,
}

/// The subjects of one kind and version.
struct KindFeed {
    example: Object,
    entry: Option<Arc<Entry>>,
    crd: Option<Object>,
    has_tests: bool,
    members: Vec<KindMember>,
}

struct KindMember {
    id: SubjectId,
    namespace: String,
    name: String,
}

pub fn start<'a>(api: &'a Api, subjects: &[WaitSubject], post: EventSender) -> WatchTask<'a> {
    let mut kinds = BTreeMap::new();
    for (id, subject) in subjects.iter().enumerate().filter(|(_, subject)| subject.is_watched()) {
        let manifest = &subject.manifest;
        let kind = kinds.entry((manifest.api_version(), manifest.kind())).or_insert_with(|| KindFeed {
            example: manifest.clone(),
            entry: subject.entry.clone(),
            crd: subject.crd.clone(),
            has_tests: false,
            members: Vec::new(),
        });
        kind.has_tests |= subject.has_tests();
        let namespace = subject.namespace.clone().unwrap_or_default();
        kind.members.push(KindMember { id, namespace, name: manifest.name().to_owned() });
    }
    let kinds: Vec<KindFeed> = kinds.into_values().collect();
    async move {
        match api.greet().await {
            // A server that throttles is there, and has until the timeout to relent.
            Err(error) if !error.has_code(429) => post.send(WaitEvent::Fatal(error)),
            _ => {
                join_all(kinds.iter().map(|kind| kind.follow(api, &post))).await;
            }
        }
    }
    .boxed_local()
}

impl KindFeed {
    async fn follow(&self, api: &Api, post: &EventSender) {
        let about: Rc<[SubjectId]> = self.members.iter().map(|member| member.id).collect();
        let tell = |what| post.send(WaitEvent::Subjects(SubjectUpdate { about: about.clone(), what }));
        let resource = match self.resolve(api, &tell).await {
            Ok(resource) => resource,
            Err(error) => return post.send(WaitEvent::Fatal(error)),
        };
        let meaning = self.meaning(api, &resource).await;
        let is_data = meaning.entry.as_ref().is_some_and(|entry| entry.ready.is_none() && !entry.inferred);
        let detail = if is_data && !self.has_tests { Detail::Metadata } else { Detail::Whole };
        tell(UpdateKind::Resolved { namespaced: resource.namespaced, meaning });

        let mut groups: BTreeMap<Option<&str>, Vec<&KindMember>> = BTreeMap::new();
        for member in &self.members {
            groups.entry(resource.namespaced.then_some(member.namespace.as_str())).or_default().push(member);
        }
        if groups.len() > MAX_NAMESPACES && api.may_list(&resource.within(None)).await {
            groups = BTreeMap::from([(None, self.members.iter().collect())]);
        }
        let watches =
            groups.iter().map(|(namespace, members)| watch(api, resource.within(*namespace), detail, members, post));
        join_all(watches).await;
    }

    /// Asks until the kind is served, since its CRD may be on its way.
    async fn resolve(&self, api: &Api, tell: &impl Fn(UpdateKind)) -> Result<ApiResource, Error> {
        let mut persistence = Persistence::default();
        loop {
            match api.resolve(self.example.group(), self.example.version(), self.example.kind()).await {
                Ok(Some(resource)) => return Ok(resource),
                Ok(None) => {
                    tell(UpdateKind::Unserved);
                    persistence.pause().await;
                }
                Err(error) => {
                    tell(UpdateKind::Changed(WatchEvent::Lost(error.to_string())));
                    persistence.retry_or_fail(error).await?;
                }
            }
        }
    }

    /// By the catalogue, or else the live CRD, or else a CRD in sight and what discovery tells every user.
    async fn meaning(&self, api: &Api, resource: &ApiResource) -> StatusMeaning {
        if self.entry.as_ref().is_some_and(|entry| !entry.inferred) || is_built_in(&resource.group) {
            return StatusMeaning { entry: self.entry.clone(), expects_status: false };
        }
        let (crds, name) = (ApiResource::crds().within(None), resource.name());
        let live = api.patiently(|| api.get(&crds, &name, Detail::Whole)).await.ok().flatten().map(Object::from_value);
        let crd = live.or_else(|| self.crd.clone());
        StatusMeaning {
            entry: crd.as_ref().and_then(|crd| catalog::infer(crd, &resource.version)).map(Arc::new),
            expects_status: resource.has_status && crd.is_none_or(|crd| has_room_for_status(&crd, &resource.version)),
        }
    }
}

/// Scaffolding tools give every kind a status subresource, and those that report nothing leave its schema empty.
fn has_room_for_status(crd: &Object, version: &str) -> bool {
    let served = crd.full_value()["spec"]["versions"].items().iter().find(|served| served["name"] == version);
    let Some(root) = served.map(|served| &served["schema"]["openAPIV3Schema"]) else { return true };
    let is_open = |schema: &Value| schema["x-kubernetes-preserve-unknown-fields"].is_true();
    match root["properties"].get("status") {
        Some(status) => is_open(status) || status["properties"].entries().next().is_some(),
        None => is_open(root),
    }
}

async fn watch(api: &Api, scope: ApiScope, detail: Detail, members: &[&KindMember], post: &EventSender) {
    let namespaced = scope.resource.namespaced;
    let mut wanted: HashMap<(String, String), Vec<SubjectId>> = HashMap::default();
    for member in members {
        let namespace = if namespaced { member.namespace.clone() } else { String::new() };
        wanted.entry((namespace, member.name.clone())).or_default().push(member.id);
    }
    // This spares the server, and suits a role that grants the object by name.
    let scope = match members {
        [only] => scope.named(&only.name),
        _ => scope,
    };
    let keep = |mut object: Value| {
        let metadata = object.get_mut("metadata")?.as_object_mut()?;
        let text = |key| metadata.get(key).map_or("", Fields::text).to_owned();
        let ids = wanted.get(&(text("namespace"), text("name")))?.clone();
        let status_lags = metadata.get("managedFields").is_some_and(|managers| status_lags(managers.items()));
        // Managed fields are most of an object's size, and are later needed only to tell who set a finalizer.
        if !metadata.contains_key("deletionTimestamp") {
            metadata.remove("managedFields");
        }
        Some(SeenObject { ids, object: Rc::new(object), status_lags })
    };
    let about: Rc<[SubjectId]> = members.iter().map(|member| member.id).collect();
    let report = |change| {
        post.send(WaitEvent::Subjects(SubjectUpdate { about: about.clone(), what: UpdateKind::Changed(change) }))
    };
    let error = Watcher { api, scope, detail, keep, report }.run().await;
    report(WatchEvent::Lost(error.to_string()));
    post.send(WaitEvent::Fatal(error));
}

/// Whether the spec changed a moment ago, and the status has not been written since.
fn status_lags(managers: &[Value]) -> bool {
    let last_write = |field: &str| {
        let writers = managers.iter().filter(|manager| manager["fieldsV1"].get(field).is_some());
        writers.filter_map(|manager| humantime::parse_rfc3339(manager["time"].text()).ok()).max()
    };
    let (Some(spec), Some(status)) = (last_write("f:spec"), last_write("f:status")) else { return false };
    status < spec && SystemTime::now().duration_since(spec).unwrap_or_default() < RECENT
}

impl SubjectUpdate {
    /// Whether it tells of a change, and not of a first look.
    pub fn is_update(&self) -> bool {
        matches!(self.what, UpdateKind::Changed(WatchEvent::Applied(_) | WatchEvent::Deleted(_)))
    }

    pub fn apply(self, subjects: &mut [WaitSubject], changed: &mut BTreeSet<SubjectId>) {
        let mut each = |ids: &[SubjectId], update: &dyn Fn(&mut WaitSubject)| {
            for id in ids {
                if let Some(subject) = subjects.get_mut(*id) {
                    update(subject);
                    changed.insert(*id);
                }
            }
        };
        match self.what {
            UpdateKind::Unserved => {
                each(&self.about, &|subject| (subject.live, subject.lost) = (LiveObject::Unserved, None))
            }
            UpdateKind::Resolved { namespaced, meaning } => each(&self.about, &|subject| {
                StatusMeaning { entry: subject.entry, expects_status: subject.expects_status } = meaning.clone();
                subject.namespace.take_if(|_| !namespaced);
            }),
            UpdateKind::Changed(WatchEvent::Lost(why)) => {
                each(&self.about, &|subject| subject.lost = Some(why.clone()))
            }
            UpdateKind::Changed(WatchEvent::Applied(seen)) => each(&seen.ids, &|subject| seen.show(subject)),
            UpdateKind::Changed(WatchEvent::Deleted(seen)) => each(&seen.ids, &|subject| {
                seen.show(subject);
                subject.miss();
            }),
            UpdateKind::Changed(WatchEvent::Listed(all)) => {
                let found: BTreeSet<SubjectId> = all.iter().flat_map(|seen| &seen.ids).copied().collect();
                let missing: Vec<SubjectId> = self.about.iter().copied().filter(|id| !found.contains(id)).collect();
                each(&self.about, &|subject| subject.lost = None);
                each(&missing, &WaitSubject::miss);
                for seen in all {
                    each(&seen.ids, &|subject| seen.show(subject));
                }
            }
        }
    }
}

impl SeenObject {
    fn show(&self, subject: &mut WaitSubject) {
        subject.see(self.object.clone(), self.status_lags);
    }
}
