//! What a cluster says of one deploy: which objects exist, and how the API server answers a dry run of each write.

use foldhash::HashMap;
use serde_json::Value;

use super::{Release, Waiter};
use crate::catalog::group_of;
use crate::manifest::{FieldPath, Fields, Object};

/// An object's group, kind, namespace and name. Its version is left out, as it is the same object under each.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LiveKey([String; 4]);

impl LiveKey {
    /// `namespace` stands in where the object names none, so a kind that has no namespaces needs no look-up.
    pub fn of(object: &Value, namespace: &str) -> Self {
        let metadata = &object["metadata"];
        let namespace = Some(metadata["namespace"].text()).filter(|own| !own.is_empty()).unwrap_or(namespace);
        Self::new(group_of(object), object["kind"].text(), namespace, metadata["name"].text())
    }

    pub fn new(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self([group, kind, namespace, name].map(str::to_owned))
    }
}

#[derive(Clone, Debug, Default)]
pub struct LiveState {
    /// `None` for an object that is known to be absent. An object that could not be read has no entry.
    pub objects: HashMap<LiveKey, Option<Object>>,
    /// A write has no entry if no dry run could be had, or if the deploy itself changes what the answer rests on.
    pub answers: HashMap<LiveKey, DryRunAnswer>,
    /// The deploy tool whose writes were tried, where it is known.
    pub waiter: Option<Waiter>,
    /// The pods and claims that the deploy's workloads have made. They are read only in a namespace with a quota.
    pub quota_holders: Vec<Object>,
}

#[derive(Clone, Debug)]
pub enum DryRunAnswer {
    Accepted,
    Refused(ServerRefusal),
}

#[derive(Clone, Debug)]
pub struct ServerRefusal {
    pub reason: RefusalReason,
    /// The server's own words, fit to print.
    pub message: String,
    pub field: FieldPath,
    /// What has to be so for the real write to be refused too. Follows "if".
    pub condition: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalReason {
    Invalid,
    Immutable,
    /// Another field manager owns a field that server-side apply would change.
    FieldConflict,
    AlreadyExists,
    /// An admission plugin, policy or webhook denies the write.
    Denied,
    Quota,
    /// The live object belongs to another Helm release, or to none.
    NotOwned,
}

impl<'a> Release<'a> {
    pub fn live_key(&self, object: &Object) -> LiveKey {
        LiveKey::of(object.value(), self.unit.namespace.as_deref().unwrap_or_default())
    }

    /// The outer `None` means that the cluster was not asked, and the inner that the object is absent.
    pub fn live_object(&self, object: &Object) -> Option<Option<&'a Object>> {
        self.unit.live.as_ref()?.objects.get(&self.live_key(object)).map(Option::as_ref)
    }

    pub fn dry_run_answer(&self, object: &Object) -> Option<&'a DryRunAnswer> {
        self.unit.live.as_ref()?.answers.get(&self.live_key(object))
    }
}
