//! Reads the records that Helm keeps of a release: one Secret or ConfigMap a revision, holding gzipped JSON in base64.

use std::io::Read;
use std::sync::Arc;
use std::time::SystemTime;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::Value;

use super::api::Detail;
use super::error::one_line;
use super::resource::{ApiResource, ApiScope};
use super::{ClusterClient, Error};
use crate::base::order::Order;
use crate::manifest::{self, Fields, Object, Source};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// A record is at most 1 MiB when packed, and real ones unpack to a few tens.
const MAX_RECORD_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    Secret,
    ConfigMap,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReleaseRevision {
    pub number: u64,
    pub status: String,
}

/// A record has no `Debug`, since a manifest may hold Secrets.
#[derive(Clone)]
pub struct Record {
    pub name: String,
    pub revision: u64,
    /// `deployed`, `failed`, `pending-upgrade` and so on.
    pub status: String,
    /// Helm's own account of how it ended.
    pub description: String,
    /// By the API server's clock.
    pub created: Option<SystemTime>,
    /// `ssa` or `csa`. Helm 3 records none, and applies client-side.
    pub apply_method: Option<String>,
    pub manifest: String,
    pub hooks: Vec<StoredHook>,
    /// Where to watch it.
    pub(super) stored: ApiScope,
}

#[derive(Clone)]
pub struct StoredHook {
    pub name: String,
    pub kind: String,
    /// `Running`, `Succeeded` or `Failed`, once it has been started in this revision.
    pub phase: String,
    pub manifest: String,
}

impl ReleaseRevision {
    /// The one that an upgrade starts from, in a history that is oldest first. With none, Helm installs.
    pub fn replaced(history: &[Self]) -> Option<&Self> {
        let latest = history.last().filter(|latest| latest.status != "uninstalled")?;
        Some(history.iter().rfind(|revision| revision.status == "deployed").unwrap_or(latest))
    }
}

impl Driver {
    pub fn from_env() -> Result<Self, Error> {
        match std::env::var("HELM_DRIVER").unwrap_or_default().as_str() {
            "" | "secret" | "secrets" => Ok(Self::Secret),
            "configmap" | "configmaps" => Ok(Self::ConfigMap),
            other => Err(Error::Driver(one_line(other))),
        }
    }

    fn records(self, namespace: &str) -> ApiScope {
        let (kind, plural) = if self == Self::Secret { ("Secret", "secrets") } else { ("ConfigMap", "configmaps") };
        ApiResource::built_in("", kind, plural, true).within(Some(namespace))
    }

    fn unpack(self, stored: &Value) -> Result<Value, &'static str> {
        let decode = |text: &[u8]| BASE64.decode(text).map_err(|_| "its record is not base64");
        let mut bytes = decode(stored["data"]["release"].text().as_bytes())?;
        if self == Self::Secret {
            bytes = decode(&bytes)?;
        }
        if bytes.starts_with(&GZIP_MAGIC) {
            let mut unpacked = Vec::new();
            let mut reader = flate2::read::GzDecoder::new(bytes.as_slice()).take(MAX_RECORD_BYTES);
            reader.read_to_end(&mut unpacked).map_err(|_| "its record is not valid gzip")?;
            if reader.limit() == 0 {
                return Err("its record unpacks to more than 256 MiB");
            }
            bytes = unpacked;
        }
        serde_json::from_slice(&bytes).map_err(|_| "its record is not JSON")
    }
}

impl ClusterClient {
    /// The revision that an upgrade would replace.
    pub fn replaced(&self, name: &str, driver: Driver) -> Result<Option<Record>, Error> {
        match ReleaseRevision::replaced(&self.history(name, driver)?) {
            Some(replaced) => self.revision(name, replaced.number, driver),
            None => Ok(None),
        }
    }

    /// Oldest first. It is read from labels, so no record is downloaded.
    pub fn history(&self, name: &str, driver: Driver) -> Result<Vec<ReleaseRevision>, Error> {
        self.history_in(&self.namespace, name, driver)
    }

    pub(super) fn history_in(
        &self,
        namespace: &str,
        name: &str,
        driver: Driver,
    ) -> Result<Vec<ReleaseRevision>, Error> {
        // A name that no label can hold would make the selector malformed, and no release has it.
        if name.len() > 63 || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte)) {
            return Ok(Vec::new());
        }
        let scope = driver.records(namespace).labelled(&format!("owner=helm,name={name}"));
        let keep = |stored: Value| {
            let labels = &stored["metadata"]["labels"];
            Some(ReleaseRevision {
                number: labels["version"].text().parse().ok()?,
                status: labels["status"].text().to_owned(),
            })
        };
        let (mut history, _) =
            self.runtime.block_on(self.api.patiently(|| self.api.list(&scope, Detail::Metadata, keep)))?;
        history.order_by_key(|revision| revision.number);
        Ok(history)
    }

    pub fn revision(&self, name: &str, number: u64, driver: Driver) -> Result<Option<Record>, Error> {
        self.revision_in(&self.namespace, name, number, driver)
    }

    pub(super) fn revision_in(
        &self,
        namespace: &str,
        name: &str,
        number: u64,
        driver: Driver,
    ) -> Result<Option<Record>, Error> {
        let (scope, key) = (driver.records(namespace), format!("sh.helm.release.v1.{name}.v{number}"));
        let stored = self.runtime.block_on(self.api.patiently(|| self.api.get(&scope, &key, Detail::Whole)))?;
        let Some(stored) = stored else { return Ok(None) };
        let release = driver
            .unpack(&stored)
            .map_err(|cause| Error::Record { release: one_line(name), cause: cause.to_owned() })?;
        let text = |value: &Value| value.text().to_owned();
        let hook = |hook: &Value| StoredHook {
            name: text(&hook["name"]),
            kind: text(&hook["kind"]),
            phase: text(&hook["last_run"]["phase"]),
            manifest: text(&hook["manifest"]),
        };
        Ok(Some(Record {
            name: name.to_owned(),
            revision: number,
            status: text(&release["info"]["status"]),
            description: text(&release["info"]["description"]),
            created: humantime::parse_rfc3339(stored["metadata"]["creationTimestamp"].text()).ok(),
            stored: scope.named(&key),
            apply_method: release["apply_method"].as_str().filter(|method| !method.is_empty()).map(str::to_owned),
            manifest: text(&release["manifest"]),
            hooks: release["hooks"].items().iter().map(hook).collect(),
        }))
    }
}

impl Record {
    pub fn is_server_side(&self) -> bool {
        self.apply_method.as_deref() == Some("ssa")
    }

    /// The objects of the manifest, which holds no hooks.
    pub fn objects(&self) -> Result<Vec<Object>, Error> {
        self.parse(&self.manifest)
    }

    pub fn hook_objects(&self) -> Result<Vec<Object>, Error> {
        let hooks = self.hooks.iter().map(|hook| self.parse(&hook.manifest));
        Ok(hooks.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Every object and hook that can be read. Helm accepts a few documents that we cannot.
    pub fn readable_objects(&self) -> Vec<Object> {
        let texts = std::iter::once(&self.manifest).chain(self.hooks.iter().map(|hook| &hook.manifest));
        texts.flat_map(|text| manifest::parse(&self.source(text)).objects).collect()
    }

    fn source(&self, text: &str) -> Arc<Source> {
        Source::new(format!("release {}", self.name), text.to_owned())
    }

    fn parse(&self, text: &str) -> Result<Vec<Object>, Error> {
        let source = self.source(text);
        let manifest = manifest::parse(&source);
        let Some(problem) = manifest.problems.first() else { return Ok(manifest.objects) };
        let (line, _) = source.position(problem.location.span.start);
        let cause = one_line(&format!("line {line} of its manifest: {}", problem.message));
        Err(Error::Record { release: one_line(&self.name), cause })
    }
}
