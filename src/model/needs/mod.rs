//! What each object needs from the others of its release, whoever deploys them.
//!
//! A need is recorded only if the release contains its provider, since anything else may be in the cluster already.
//! There are two exceptions: a claim's first consumer, which must come with the claim, and an obstacle, which is a need
//! with no provider.

mod access;
mod claims;
mod commands;
mod declared;
mod gates;
mod mounts;
mod webhooks;
mod work;
mod writers;

use std::borrow::Cow;

pub use access::RbacIndex;
use declared::CreatedObjects;
use foldhash::HashSet;
pub use gates::{Gate, GateKind};
pub use webhooks::{is_called_for, is_called_for_pods};

use crate::manifest::FieldPath;
use crate::model::change::finalizers::{Finalized, finalized};
use crate::model::change::{Obstacle, ObstacleFinder};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Release};

/// A need with more providers than this is assumed met, since tracking them all takes quadratic time.
const MAX_PROVIDERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    Applied,
    Ready,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NeedCause {
    /// The object names the provider, or something that the provider creates.
    Reference,
    /// The object needs a key or a permission that only this revision of the provider has.
    NewKey,
    /// The object connects to this Service, and the providers are its backends.
    Connection {
        service: Id,
    },
    /// The object needs the result of a Job, which outlasts the Job itself.
    Work,
    /// An obstacle that blocks readiness, as an index into the object's obstacles.
    Obstacle(usize),
    /// A claim binds once a pod mounts it.
    FirstConsumer,
    /// A webhook from this configuration must admit the object's pods.
    PodAdmission {
        configuration: Id,
    },
    DependsOn,
}

/// Something without which an object does not become ready.
#[derive(Clone, Debug)]
pub struct Need {
    pub cause: NeedCause,
    /// The field that creates the need.
    pub field: FieldPath,
    /// Joins the two objects in a sentence: "Deployment/web *mounts* Secret/key".
    pub verb: String,
    /// Any one provider meets the need.
    pub providers: Vec<Id>,
    pub until: Milestone,
    /// An unproven assumption that the need depends on, as a clause to follow "if".
    pub condition: Option<Cow<'static, str>>,
}

impl Need {
    fn ready(field: FieldPath, verb: impl Into<String>, providers: Vec<Id>) -> Self {
        let (cause, until) = (NeedCause::Reference, Milestone::Ready);
        Self { cause, field, verb: verb.into(), providers, until, condition: None }
    }

    fn applied(field: FieldPath, verb: impl Into<String>, providers: Vec<Id>) -> Self {
        Self { until: Milestone::Applied, ..Self::ready(field, verb, providers) }
    }

    fn only_if(self, condition: &'static str) -> Self {
        Self { condition: Some(condition.into()), ..self }
    }

    fn caused_by(self, cause: NeedCause) -> Self {
        Self { cause, ..self }
    }
}

struct ObjectNeeds {
    needs: Vec<Need>,
    gates: Vec<Gate>,
    obstacles: Vec<Obstacle>,
}

pub struct Needs {
    by_object: Vec<ObjectNeeds>,
    needed: HashSet<Id>,
    finalized: Vec<Finalized>,
}

impl Needs {
    pub fn of(release: &Release) -> Self {
        Self::sparing_valid(release, &|_| false)
    }

    /// Does not validate an object again that `is_known_valid`.
    pub fn sparing_valid(release: &Release, is_known_valid: &(dyn Fn(Id) -> bool + Sync)) -> Self {
        let finder = NeedFinder::new(release);
        let obstacle_finder = ObstacleFinder::new(release, &finder, is_known_valid);
        let by_object = release.spread().each(release.objects().len(), |id| finder.all(id, &obstacle_finder));
        let needs = by_object.iter().flat_map(|own| &own.needs).filter(|need| need.cause != NeedCause::FirstConsumer);
        let needed = needs.flat_map(|need| &need.providers).copied().collect();
        Self { by_object, needed, finalized: finalized(release, &finder.access) }
    }

    pub fn to_be_ready(&self, id: Id) -> &[Need] {
        &self.by_object[id].needs
    }

    pub fn to_be_applied(&self, id: Id) -> &[Gate] {
        &self.by_object[id].gates
    }

    /// Whether any object needs this one to get ready.
    pub fn is_needed(&self, id: Id) -> bool {
        self.needed.contains(&id)
    }

    /// The resources that need an operator of the release in order to be deleted.
    pub fn finalized(&self) -> &[Finalized] {
        &self.finalized
    }

    pub fn obstacles(&self, id: Id) -> &[Obstacle] {
        &self.by_object[id].obstacles
    }
}

/// The indexes for finding needs. Each file of this module adds methods for one source of needs.
pub struct NeedFinder<'r, 'a> {
    release: &'r Release<'a>,
    /// What the controllers of the release's resources create.
    pub products: CreatedObjects,
    /// The Secrets and ConfigMaps that the release's Jobs write.
    writers: CreatedObjects,
    setup_jobs: work::SetupJobs<'a>,
    pub access: RbacIndex<'a>,
    consumers: claims::Consumers<'a>,
    webhooks: webhooks::Webhooks<'a>,
}

impl<'r, 'a> NeedFinder<'r, 'a> {
    fn new(release: &'r Release<'a>) -> Self {
        let ((products, writers, setup_jobs), (access, consumers, webhooks)) = release.spread().both(
            || (CreatedObjects::of(release), writers::of(release), work::setup_jobs(release)),
            || (RbacIndex::of(release), claims::Consumers::of(release), webhooks::Webhooks::of(release)),
        );
        Self { release, products, writers, setup_jobs, access, consumers, webhooks }
    }

    /// Whether a controller or a Job is known to write this object.
    pub fn write(&self, kind: &str, name: &str, namespace: Option<&str>) -> bool {
        [&self.products, &self.writers].iter().any(|created| !created.makers(kind, name, namespace).is_empty())
    }

    fn all(&self, id: Id, obstacle_finder: &ObstacleFinder<'_, 'a>) -> ObjectNeeds {
        let mut needs = self.declared(id);
        if let Some(pods) = Pods::of(self.release.object(id)).filter(|pods| pods.start_at_once()) {
            needs.extend(self.mounts(id, pods));
            needs.extend(self.commands(id, pods));
            needs.extend(self.awaited_work(id, pods));
            needs.extend(self.rights(id, pods));
            needs.extend(self.new_right(id, pods));
            needs.extend(self.webhooks.on_pods(self.release, id, pods));
        }
        needs.extend(self.role(id));
        needs.extend(self.controller(id));
        needs.retain(|need| (1..=MAX_PROVIDERS).contains(&need.providers.len()));
        needs.extend(self.first_consumer(id));
        let obstacles = obstacle_finder.obstacles(id, &needs);
        let unready = obstacles.iter().enumerate().filter(|(_, obstacle)| !obstacle.kind.refuses_write());
        needs.extend(unready.map(|(position, obstacle)| Need {
            cause: NeedCause::Obstacle(position),
            condition: obstacle.condition.clone().map(Cow::Owned),
            ..Need::ready(obstacle.field.clone(), "", Vec::new())
        }));
        if let Some(condition) = obstacle_finder.daemon_set_condition(id) {
            for need in &mut needs {
                need.condition.get_or_insert(condition.into());
            }
        }
        ObjectNeeds { needs, gates: self.gates(id), obstacles }
    }

    /// A need for a named object, met by that object or by one whose controller creates it.
    fn named(
        &self,
        field: FieldPath,
        verb: &str,
        group: &str,
        kind: &str,
        name: &str,
        namespace: Option<&str>,
    ) -> Need {
        let direct = self.release.find(group, kind, name, namespace);
        if !direct.is_empty() {
            return Need::ready(field, verb, direct);
        }
        let makers = self.products.makers(kind, name, namespace);
        let verb = if makers.is_empty() { String::new() } else { format!("{verb} {kind}/{name}, which comes from") };
        Need::ready(field, verb, makers)
    }
}

/// The resource name of an object's kind, as RBAC and admission rules spell it.
pub fn plural(release: &Release, id: Id) -> String {
    if let Some(entry) = release.entry(id) {
        return entry.plural.clone();
    }
    let kind = release.object(id).kind().to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|ending| kind.ends_with(ending)) => format!("{kind}es"),
        _ => format!("{kind}s"),
    }
}
