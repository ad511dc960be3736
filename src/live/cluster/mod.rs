//! Reads a live cluster, and never writes to one: [`api`] can send nothing but GET.
//!
//! The interface blocks. Each [`Cluster`] has a runtime of its own on the calling thread, so a command that never
//! connects pays nothing for this module.

mod api;
mod error;
mod interrupt;
mod record;
mod resource;
mod snapshot;
mod survey;
mod target;
mod wait;
mod watch;

use std::mem::ManuallyDrop;

pub use error::Error;
pub use interrupt::Interrupt;
pub use record::{Driver, Hook, Record, Revision};
pub use survey::Survey;
pub use target::Target;
use tokio::runtime::Runtime;
pub use wait::{End, Jobs, Outcome, WaitOptions};

use self::api::{Api, Detail};
use crate::manifest::Object;

pub struct Cluster {
    api: Api,
    namespace: String,
    /// Never dropped: that would wait for its blocking work, and a name lookup or a credential plugin may not end.
    runtime: ManuallyDrop<Runtime>,
}

#[derive(Clone, Debug)]
pub enum Lookup {
    Found(Object),
    Absent,
    UnknownKind,
}

impl Cluster {
    /// Reads the kubeconfig and runs its credential plugin, if any. No request is sent yet.
    pub fn connect(target: &Target) -> Result<Self, Error> {
        let config = target.config()?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Runtime)?;
        let namespace = config.default_namespace.clone();
        let api = runtime.block_on(async { Api::new(config) })?;
        Ok(Self { api, namespace, runtime: ManuallyDrop::new(runtime) })
    }

    /// The namespace of objects that name none.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The live counterpart of `object`, with its `managedFields`.
    pub fn get(&self, object: &Object) -> Result<Lookup, Error> {
        self.runtime.block_on(async {
            let found =
                self.api.patiently(|| self.api.resolve(object.group(), object.version(), object.kind())).await?;
            let Some(resource) = found else { return Ok(Lookup::UnknownKind) };
            let scope = resource.within(Some(object.namespace().unwrap_or(&self.namespace)));
            let live = self.api.patiently(|| self.api.get(&scope, object.name(), Detail::Whole)).await?;
            Ok(live.map_or(Lookup::Absent, |live| Lookup::Found(Object::from_value(live))))
        })
    }
}
