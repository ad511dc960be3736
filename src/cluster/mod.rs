//! Reads a live cluster, and tries writes on it as dry runs. The only real writes are Helm's own, which an [`Upstream`]
//! passes on.
//!
//! The interface blocks. Each [`ClusterClient`] has a runtime of its own on the calling thread, so a command that never
//! connects pays nothing for this module.

mod api;
mod counterparts;
mod credentials;
mod dry_run;
mod error;
mod http_proxy;
mod interrupt;
mod live_state;
mod mask;
mod recent_reads;
mod record;
mod resource;
mod survey;
mod target;
mod wait;
mod watch;

use std::mem::ManuallyDrop;

pub use dry_run::WriteFlags;
pub use error::{Error, one_line};
use futures::future::join_all;
pub use interrupt::Interrupt;
use kube::client::Body;
pub use live_state::StoredRelease;
pub use mask::Mask;
pub use record::{Driver, Record, ReleaseRevision};
pub use survey::Survey;
pub use target::ClusterTarget;
use tokio::runtime::Runtime;
pub use wait::{
    HelmView, LineBudget, PolicyEffect, ProgressMode, RunningHelm, WaitEnd, WaitOptions, WaitOutcome,
    claims_mounted_by, counts_as_observed,
};

/// Marks an object that the hook fix turned into a hook. It belongs to its release, though not to the manifest.
pub const CONVERTED_ANNOTATION: &str = "waitlint/converted";

const MAX_REQUESTS_AT_ONCE: usize = 16;

use self::api::{Api, Detail};
use self::recent_reads::RecentReads;
use crate::manifest::{Fields, Object};

pub struct ClusterClient {
    api: Api,
    namespace: String,
    /// Never dropped: that would wait for its blocking work, and a name lookup or a credential plugin may not end.
    runtime: ManuallyDrop<Runtime>,
}

#[derive(Clone, Debug)]
pub enum LiveLookup {
    Found(Object),
    Absent,
    UnknownKind,
}

/// A second connection to a cluster, for another thread.
pub struct Upstream(Api);

impl Upstream {
    /// Sends a request as it is, with our credentials.
    pub async fn send(&self, request: http::Request<Body>) -> Result<http::Response<Body>, Error> {
        self.0.send(request).await
    }

    /// Opens connections for the burst of watches with which a wait begins, so that it spends no time on handshakes.
    pub async fn open_connections(&self) {
        join_all((0..MAX_REQUESTS_AT_ONCE).map(|_| self.0.discover("/version"))).await;
    }
}

impl ClusterClient {
    /// Reads the kubeconfig and runs its credential plugin, if any. No request is sent yet.
    pub fn connect(target: &ClusterTarget) -> Result<Self, Error> {
        let config = target.config()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Runtime)?;
        let namespace = config.default_namespace.clone();
        let api = runtime.block_on(async { Api::new(config) })?;
        Ok(Self { api, namespace, runtime: ManuallyDrop::new(runtime) })
    }

    /// The result must be called inside the runtime that is to drive the connection.
    pub fn upstream(&self) -> impl FnOnce() -> Result<Upstream, Error> + Send + use<> {
        let config = self.api.config.clone();
        move || Api::new(config).map(Upstream)
    }

    /// During `work`, a read that succeeded a moment ago is not sent again.
    pub fn reusing_reads<T>(&self, work: impl FnOnce() -> T) -> T {
        self.api.recent.replace(Some(RecentReads::default()));
        let result = work();
        self.api.recent.take();
        result
    }

    /// The cluster's version, and each API version that it serves.
    pub fn capabilities(&self) -> Result<(String, Vec<String>), Error> {
        let read = |path| self.runtime.block_on(self.api.patiently(|| self.api.discover(path)));
        let (version, served) = (read("/version")?.unwrap_or_default(), read("/apis")?.unwrap_or_default());
        let versions = served["groups"].items().iter().flat_map(|group| group["versions"].items());
        let versions = versions.map(|version| version["groupVersion"].text().to_owned());
        Ok((version["gitVersion"].text().to_owned(), versions.collect()))
    }

    /// The namespace of objects that name none.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The live counterpart of `object`, with its `managedFields`.
    pub fn get(&self, object: &Object) -> Result<LiveLookup, Error> {
        self.runtime.block_on(async {
            let found =
                self.api.patiently(|| self.api.resolve(object.group(), object.version(), object.kind())).await?;
            let Some(resource) = found else { return Ok(LiveLookup::UnknownKind) };
            let scope = resource.within(Some(object.namespace().unwrap_or(&self.namespace)));
            let live = self.api.patiently(|| self.api.get(&scope, object.name(), Detail::Whole)).await?;
            Ok(live.map_or(LiveLookup::Absent, |live| LiveLookup::Found(Object::from_value(live))))
        })
    }
}
