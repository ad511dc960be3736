//! The requests that we send, and what their failures mean.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use futures::future::LocalBoxFuture;
use futures::{AsyncBufRead, FutureExt};
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use kube::client::{AuthError, Body};
use kube::{Client, Config};
use serde_json::Value;

use super::credentials::Credential;
use super::error::{Error, one_line};
use super::recent_reads::RecentReads;
use super::resource::{ApiResource, ApiScope, encode};
use crate::manifest::Fields;

const PAGE_SIZE: usize = 500;
/// A single CRD can run to a megabyte.
const CRD_PAGE_SIZE: usize = 50;
const ANSWER_LIMIT: Duration = Duration::from_secs(65);
/// How long to go on asking a server that has never answered, and one that has.
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const LATER_PATIENCE: Duration = Duration::from_secs(30);
/// The least time between two runs of a credential plugin.
const RENEWAL_GAP: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    Whole,
    /// The server sends no `spec`, `status` or `data`.
    Metadata,
}

pub(super) struct Api {
    pub config: Config,
    /// With the credential that it got from a plugin.
    client: RefCell<(Client, Option<Credential>)>,
    renewed: Cell<Instant>,
    reached: Cell<bool>,
    /// Discovery documents, by path.
    pub discovered: RefCell<HashMap<String, Value>>,
    /// Present only while reads may be answered from it.
    pub recent: RefCell<Option<RecentReads>>,
}

pub(super) struct Page {
    pub objects: Vec<Value>,
    /// The token of the page after it.
    pub next: Option<String>,
    version: String,
}

/// What a request is for, in the terms of RBAC.
pub(super) struct Purpose<'a> {
    verb: &'static str,
    resource: String,
    namespace: Option<&'a str>,
}

impl<'a> Purpose<'a> {
    pub fn of(verb: &'static str, scope: &'a ApiScope) -> Self {
        Self { verb, resource: scope.resource.name(), namespace: scope.namespace.as_deref() }
    }
}

impl Api {
    /// Must be called inside the runtime.
    pub fn new(config: Config) -> Result<Self, Error> {
        let client = new_client(&config, None)?;
        Ok(Self {
            config,
            client: RefCell::new(client),
            renewed: Cell::new(Instant::now()),
            reached: Cell::new(false),
            discovered: RefCell::default(),
            recent: RefCell::default(),
        })
    }

    /// Whether the server has ever accepted a request. Until then a failure is more likely a wrong setting than a restart.
    pub fn was_reached(&self) -> bool {
        self.reached.get()
    }

    /// Repeats a request through a brief outage.
    pub async fn patiently<T, F>(&self, mut request: impl FnMut() -> F) -> Result<T, Error>
    where
        F: Future<Output = Result<T, Error>>,
    {
        let (started, mut backoff) = (Instant::now(), Backoff::default());
        loop {
            let error = match request().await {
                Err(error)
                    if error.may_clear() || self.was_reached() && matches!(error, Error::Unauthorized { .. }) =>
                {
                    error
                }
                done => return done,
            };
            let answers = self.was_reached() || error.has_code(429);
            if started.elapsed() > if answers { LATER_PATIENCE } else { FIRST_PATIENCE } {
                return Err(error);
            }
            backoff.pause(Some(&error)).await;
        }
    }

    /// Learns early, and with a plain error, that the server is out of reach or refuses our credentials.
    pub async fn greet(&self) -> Result<(), Error> {
        if !self.was_reached() && self.patiently(|| self.discover("/api")).await?.is_none() {
            return Err(self.unreachable("it does not serve the Kubernetes API"));
        }
        Ok(())
    }

    pub async fn discover(&self, path: &str) -> Result<Option<Value>, Error> {
        let purpose = Purpose { verb: "get", resource: one_line(path), namespace: None };
        unless_absent(self.fetch(path, "application/json", &purpose).await)
    }

    pub async fn get(&self, scope: &ApiScope, name: &str, detail: Detail) -> Result<Option<Value>, Error> {
        if name.is_empty() {
            return Ok(None);
        }
        let path = format!("{}/{}", scope.path(), encode(name));
        let found = unless_absent(self.fetch(&path, detail.accept_one(), &Purpose::of("get", scope)).await)?;
        Ok(found.map(|object| typed(object, &scope.resource)))
    }

    /// What `keep` makes of each object, a page at a time, and the resource version to watch from.
    pub async fn list<T>(
        &self,
        scope: &ApiScope,
        detail: Detail,
        keep: impl Fn(Value) -> Option<T>,
    ) -> Result<(Vec<T>, String), Error> {
        let (mut kept, mut next) = (Vec::new(), String::new());
        loop {
            let page = self.page(scope, detail, &next).await?;
            kept.extend(page.objects.into_iter().filter_map(&keep));
            match page.next {
                Some(token) => next = token,
                None => return Ok((kept, page.version)),
            }
        }
    }

    /// The page of a list that `token` names. An empty one names the first.
    pub async fn page(&self, scope: &ApiScope, detail: Detail, token: &str) -> Result<Page, Error> {
        let size = if scope.resource.kind == "CustomResourceDefinition" { CRD_PAGE_SIZE } else { PAGE_SIZE };
        let position = if token.is_empty() { String::new() } else { format!("&continue={}", encode(token)) };
        let path = format!("{}?limit={size}{}{position}", scope.path(), scope.selectors);
        let mut page = self.fetch(&path, detail.accept_list(), &Purpose::of("list", scope)).await?;
        let items = page.get_mut("items").and_then(Value::as_array_mut).map(std::mem::take).unwrap_or_default();
        Ok(Page {
            objects: items.into_iter().map(|item| typed(item, &scope.resource)).collect(),
            next: page["metadata"]["continue"].stated().map(str::to_owned),
            version: page["metadata"]["resourceVersion"].text().to_owned(),
        })
    }

    pub async fn may_list(&self, scope: &ApiScope) -> bool {
        let path = format!("{}?limit=1", scope.path());
        let purpose = Purpose::of("list", scope);
        self.patiently(|| self.fetch(&path, Detail::Metadata.accept_list(), &purpose)).await.is_ok()
    }

    /// The changes after `version`, one JSON event a line, which the server ends after `length`.
    pub async fn watch(
        &self,
        scope: &ApiScope,
        detail: Detail,
        version: &str,
        length: Duration,
    ) -> Result<impl AsyncBufRead + use<>, Error> {
        let path = format!(
            "{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}{}",
            scope.path(),
            length.as_secs(),
            encode(version),
            scope.selectors
        );
        self.client().request_stream(self.request(&path, detail.accept_one())?).await.map_err(|error| match error {
            kube::Error::Api(status) => {
                let seconds = status.details.as_ref().map(|details| u64::from(details.retry_after_seconds));
                self.refusal(&Purpose::of("watch", scope), status.code, &status.message, seconds)
            }
            other => self.failure(&other),
        })
    }

    fn request(&self, path: &str, accept: &str) -> Result<http::Request<Vec<u8>>, Error> {
        let request = http::Request::get(path)
            .header(ACCEPT, accept)
            .header(USER_AGENT, concat!("waitlint/", env!("CARGO_PKG_VERSION")));
        request.body(Vec::new()).map_err(|error| self.unreachable(&error.to_string()))
    }

    pub async fn send(&self, request: http::Request<Body>) -> Result<http::Response<Body>, Error> {
        let response = self.client().send(request).await.map_err(|error| self.failure(&error))?;
        if response.status() == 401 {
            self.renew_credentials();
        }
        Ok(response)
    }

    /// Sends a body, and gives the answer whatever its code. Only a request that is throttled is repeated.
    pub async fn submit(
        &self,
        method: http::Method,
        path: &str,
        content_type: &'static str,
        body: &Value,
    ) -> Result<(http::StatusCode, Vec<u8>), Error> {
        let (started, mut backoff) = (Instant::now(), Backoff::default());
        loop {
            let mut request =
                self.request(path, "application/json")?.map(|_| Body::from(body.to_string().into_bytes()));
            *request.method_mut() = method.clone();
            request.headers_mut().insert(CONTENT_TYPE, http::HeaderValue::from_static(content_type));
            let (head, answer) = self.exchange(request).await?;
            if head.status != 429 || started.elapsed() > LATER_PATIENCE {
                return Ok((head.status, answer));
            }
            backoff.pause(None).await;
        }
    }

    async fn exchange(&self, request: http::Request<Body>) -> Result<(http::response::Parts, Vec<u8>), Error> {
        let exchange = async {
            let (head, body) = self.send(request).await?.into_parts();
            Ok((head, body.collect_bytes().await.map_err(|error| self.failure(&error))?.into()))
        };
        let answer = tokio::time::timeout(ANSWER_LIMIT, exchange).await;
        answer.unwrap_or_else(|_| Err(self.unreachable("it does not answer")))
    }

    /// A subresource of one of `scope` that is no JSON, such as a log.
    pub async fn text(&self, path: &str, scope: &ApiScope) -> Result<String, Error> {
        let body = self.fetch_bytes(path, "*/*", &Purpose::of("get", scope)).await?;
        Ok(String::from_utf8_lossy(&body).into_owned())
    }

    /// Boxed, or each caller's future would hold a copy of the whole exchange to compile.
    fn fetch<'a>(
        &'a self,
        path: &'a str,
        accept: &'a str,
        purpose: &'a Purpose,
    ) -> LocalBoxFuture<'a, Result<Value, Error>> {
        let fetch = async {
            let body = self.fetch_bytes(path, accept, purpose).await?;
            let value = serde_json::from_slice(&body).map_err(|_| self.unreachable("its answer is not JSON"))?;
            self.reached.set(true);
            Ok(value)
        };
        fetch.boxed_local()
    }

    async fn fetch_bytes(&self, path: &str, accept: &str, purpose: &Purpose<'_>) -> Result<Vec<u8>, Error> {
        let (key, now) = ([path, accept].map(str::to_owned), Instant::now());
        if let Some(body) = self.recent.borrow().as_ref().and_then(|recent| recent.get(&key, now)) {
            return Ok(body);
        }
        let (head, body) = self.exchange(self.request(path, accept)?.map(Body::from)).await?;
        if head.status.is_success() {
            if let Some(recent) = self.recent.borrow_mut().as_mut() {
                recent.insert(key, now, &body);
            }
            return Ok(body);
        }
        let value = serde_json::from_slice::<Value>(&body);
        let said = match value {
            Ok(status) => status["message"].text().to_owned(),
            Err(_) if body.starts_with(b"<") => {
                "its answer is a web page, which no Kubernetes API server sends".to_owned()
            }
            Err(_) => String::from_utf8_lossy(&body).into(),
        };
        let seconds = head.headers.get(RETRY_AFTER).and_then(|seconds| seconds.to_str().ok()?.parse().ok());
        Err(self.refusal(purpose, head.status.as_u16(), &said, seconds))
    }

    pub fn refusal(&self, purpose: &Purpose, code: u16, said: &str, retry_seconds: Option<u64>) -> Error {
        let (verb, resource, said) = (purpose.verb, one_line(&purpose.resource), one_line(said));
        match code {
            401 => {
                self.renew_credentials();
                Error::Unauthorized { server: self.server() }
            }
            403 => Error::Forbidden { verb, resource, namespace: purpose.namespace.map(one_line), said },
            _ => Error::Refused { verb, resource, code, said, retry_after: retry_seconds.map(Duration::from_secs) },
        }
    }

    fn client(&self) -> Client {
        if self.client.borrow().1.as_ref().is_some_and(Credential::has_expired) {
            self.renew_credentials();
        }
        self.client.borrow().0.clone()
    }

    /// As kubectl does, runs the credential plugin again once what it gave has expired or is refused.
    fn renew_credentials(&self) {
        let lapsed = self.client.borrow().1.clone();
        if lapsed.is_some() && self.renewed.get().elapsed() > RENEWAL_GAP {
            if let Ok(client) = new_client(&self.config, lapsed.as_ref()) {
                self.client.replace(client);
            }
            self.renewed.set(Instant::now());
        }
    }

    fn failure(&self, error: &kube::Error) -> Error {
        let mut cause: &dyn std::error::Error = error;
        loop {
            if let Some(error) = cause.downcast_ref::<AuthError>() {
                return Error::Credentials(one_line(&error.to_string()));
            }
            match cause.source() {
                Some(deeper) => cause = deeper,
                None => return self.unreachable(&cause.to_string()),
            }
        }
    }

    pub fn unreachable(&self, cause: &str) -> Error {
        Error::Unreachable { server: self.server(), cause: one_line(cause) }
    }

    /// Without any password in the URL.
    fn server(&self) -> String {
        let authority = self.config.cluster_url.authority().map_or("", |authority| authority.as_str());
        authority.rsplit('@').next().unwrap_or_default().to_owned()
    }
}

fn new_client(config: &Config, lapsed: Option<&Credential>) -> Result<(Client, Option<Credential>), Error> {
    let mut config = config.clone();
    let plugin = config.auth_info.exec.as_ref();
    let credential = plugin.map(|plugin| Credential::from_plugin(plugin, lapsed)).transpose()?;
    if let Some(credential) = &credential {
        credential.give_to(&mut config.auth_info);
    }
    let client = Client::try_from(config).map_err(|error| match error {
        kube::Error::Auth(error) => Error::Credentials(one_line(&error.to_string())),
        other => Error::Kubeconfig(one_line(&other.to_string())),
    })?;
    Ok((client, credential))
}

fn unless_absent(result: Result<Value, Error>) -> Result<Option<Value>, Error> {
    match result {
        Err(error) if error.has_code(404) => Ok(None),
        other => other.map(Some),
    }
}

/// The items of a built-in list have no kind, and metadata comes as a kind of its own.
pub(super) fn typed(mut object: Value, resource: &ApiResource) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.insert("apiVersion".to_owned(), resource.api_version().into());
        fields.insert("kind".to_owned(), resource.kind.as_str().into());
    }
    object
}

impl Detail {
    fn accept_one(self) -> &'static str {
        match self {
            Self::Whole => "application/json",
            Self::Metadata => "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
        }
    }

    fn accept_list(self) -> &'static str {
        match self {
            Self::Whole => "application/json",
            Self::Metadata => "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
        }
    }
}

/// Pauses that double up to a ceiling, or as long as a throttling server asks.
#[derive(Default)]
pub(super) struct Backoff {
    last: Duration,
}

impl Backoff {
    const MIN_PAUSE: Duration = Duration::from_millis(100);
    const MAX_PAUSE: Duration = Duration::from_secs(2);
    const MAX_ASKED_PAUSE: Duration = Duration::from_secs(30);

    pub async fn pause(&mut self, error: Option<&Error>) {
        self.last = (self.last * 2).clamp(Self::MIN_PAUSE, Self::MAX_PAUSE);
        let asked = match error {
            Some(Error::Refused { retry_after: Some(asked), .. }) if !asked.is_zero() => *asked,
            Some(Error::Refused { code: 429, .. }) => Duration::from_secs(1),
            _ => Duration::ZERO,
        };
        tokio::time::sleep(self.last.max(asked.min(Self::MAX_ASKED_PAUSE))).await;
    }
}
