//! Keeps track of the objects in one scope: lists them, watches from there, and lists again after any break.

use std::pin::pin;
use std::time::{Duration, Instant};

use futures::{AsyncBufReadExt, StreamExt};
use serde_json::Value;

use super::Error;
use super::api::{Api, Backoff, Detail, Purpose, typed};
use super::resource::ApiScope;
use crate::manifest::Fields;

/// A watch is renewed this often, so that a connection that died in silence is noticed.
const WATCH_LENGTH: Duration = Duration::from_secs(30);
const WATCH_OVERRUN: Duration = Duration::from_secs(10);
/// An API server that is starting refuses everyone until it has loaded its roles, and a token may need renewing.
const RIGHTS_PATIENCE: Duration = Duration::from_secs(20);

pub(super) enum WatchEvent<T> {
    /// All that there is now. It replaces what was known.
    Listed(Vec<T>),
    Applied(T),
    /// The object as it last was.
    Deleted(T),
    /// What was known may be out of date until the next `Listed`.
    Lost(String),
}

/// Paces the attempts at a request that must go on for as long as the wait, and tells when to give up.
#[derive(Default)]
pub(super) struct Persistence {
    backoff: Backoff,
    /// The rights were there once, or the server was down, so a refusal may be part of a restart.
    doubts_refusals: bool,
    refused_since: Option<Instant>,
}

impl Persistence {
    pub async fn retry_or_fail(&mut self, error: Error) -> Result<(), Error> {
        if error.is_about_rights() {
            let doubts = self.doubts_refusals || matches!(error, Error::Unauthorized { .. });
            if !doubts || self.refused_since.get_or_insert_with(Instant::now).elapsed() > RIGHTS_PATIENCE {
                return Err(error);
            }
        } else if error.may_clear() || error.has_code(404) {
            self.doubts_refusals |= matches!(error, Error::Unreachable { .. });
            self.refused_since = None;
        } else {
            return Err(error);
        }
        self.backoff.pause(Some(&error)).await;
        Ok(())
    }

    pub async fn pause(&mut self) {
        self.backoff.pause(None).await;
    }
}

pub(super) struct Watcher<'a, K, R> {
    pub api: &'a Api,
    pub scope: ApiScope,
    pub detail: Detail,
    /// Cuts an object down to what is needed, or drops it.
    pub keep: K,
    pub report: R,
}

impl<T, K: Fn(Value) -> Option<T>, R: Fn(WatchEvent<T>)> Watcher<'_, K, R> {
    /// Runs until it is dropped, or meets an error that will not clear.
    pub async fn run(self) -> Error {
        let mut persistence = Persistence::default();
        loop {
            let error = match self.api.list(&self.scope, self.detail, &self.keep).await {
                Ok((objects, version)) => {
                    (self.report)(WatchEvent::Listed(objects));
                    self.follow(version, &mut persistence).await
                }
                Err(error) => {
                    // A kind goes with its CRD, and takes its objects along.
                    let gone = error.has_code(404);
                    (self.report)(if gone {
                        WatchEvent::Listed(Vec::new())
                    } else {
                        WatchEvent::Lost(error.to_string())
                    });
                    error
                }
            };
            if let Err(error) = persistence.retry_or_fail(error).await {
                return error;
            }
        }
    }

    async fn follow(&self, mut version: String, persistence: &mut Persistence) -> Error {
        loop {
            let started = Instant::now();
            let one_watch = self.read_events(&mut version, persistence);
            match tokio::time::timeout(WATCH_LENGTH + WATCH_OVERRUN, one_watch).await {
                Err(_) => return self.api.unreachable("a watch fell silent"),
                Ok(Err(error)) => return error,
                Ok(Ok(())) if started.elapsed() < Duration::from_secs(1) => persistence.pause().await,
                Ok(Ok(())) => persistence.backoff = Backoff::default(),
            }
        }
    }

    async fn read_events(&self, version: &mut String, persistence: &mut Persistence) -> Result<(), Error> {
        let mut lines = pin!(self.api.watch(&self.scope, self.detail, version, WATCH_LENGTH).await?.lines());
        (persistence.doubts_refusals, persistence.refused_since) = (true, None);
        while let Some(line) = lines.next().await {
            let line = line.map_err(|error| self.api.unreachable(&error.to_string()))?;
            let mut event: Value =
                serde_json::from_str(&line).map_err(|_| self.api.unreachable("a watch broke off"))?;
            let object = event.get_mut("object").map(Value::take).unwrap_or_default();
            let change: fn(T) -> WatchEvent<T> = match event["type"].text() {
                "ERROR" => return Err(self.error_in(&object)),
                "DELETED" => WatchEvent::Deleted,
                _ => WatchEvent::Applied,
            };
            if let Some(reached) = object["metadata"]["resourceVersion"].as_str() {
                reached.clone_into(version);
            }
            if event["type"] != "BOOKMARK"
                && let Some(kept) = (self.keep)(typed(object, &self.scope.resource))
            {
                (self.report)(change(kept));
            }
        }
        Ok(())
    }

    fn error_in(&self, status: &Value) -> Error {
        let code = status["code"].as_u64().and_then(|code| code.try_into().ok()).unwrap_or(500);
        let seconds = status["details"]["retryAfterSeconds"].as_u64();
        self.api.refusal(&Purpose::of("watch", &self.scope), code, status["message"].text(), seconds)
    }
}
