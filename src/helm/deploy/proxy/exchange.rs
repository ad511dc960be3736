//! Passes one of Helm's requests on, and brings the answer back.

use std::convert::Infallible;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use http::header::{
    ACCEPT, ACCEPT_ENCODING, AUTHORIZATION, CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, HOST, TRANSFER_ENCODING,
};
use http::request::Parts;
use http::{HeaderValue, Request, Response, StatusCode};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use kube::client::Body;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::request::HelmRequest;
use super::state::{HelmPhase, ProxyShared};
use super::{ProxyQuestion, WEBHOOK_DOWN, disguise};
use crate::cluster::Upstream;
use crate::manifest::Fields;

/// A Service routes to a pod a moment after its workload says that it is ready.
const ROUTING_LAG: Duration = Duration::from_millis(500);
const MAX_RETRIES: usize = 30;

type ProxyError = Box<dyn std::error::Error + Send + Sync>;
type Chunks = LocalBoxStream<'static, Result<Bytes, ProxyError>>;
type ProxyResponse = Response<StreamBody<LocalBoxStream<'static, Result<Frame<Bytes>, ProxyError>>>>;

pub struct Exchange {
    pub upstream: Upstream,
    pub shared: Arc<ProxyShared>,
    /// The header that Helm must send.
    pub authorization: String,
}

impl Exchange {
    pub async fn answer(self: Rc<Self>, request: Request<Incoming>) -> Result<ProxyResponse, Infallible> {
        let given = request.headers().get(AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes);
        // The time that it takes to compare two digests says nothing of the password.
        let response = if Sha256::digest(given) == Sha256::digest(&self.authorization) {
            // Helm's wait bears a 503 as it would bear the outage itself.
            self.pass_on(request)
                .await
                .unwrap_or_else(|error| refusal(StatusCode::SERVICE_UNAVAILABLE, &error.to_string()))
        } else {
            refusal(StatusCode::UNAUTHORIZED, "this proxy serves only the Helm that waitlint started")
        };
        let (mut head, chunks) = response.into_parts();
        for name in [CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING] {
            head.headers.remove(name);
        }
        head.version = http::Version::HTTP_11;
        Ok(Response::from_parts(head, StreamBody::new(chunks.map_ok(Frame::data).boxed_local())))
    }

    async fn pass_on(&self, request: Request<Incoming>) -> Result<Response<Chunks>, ProxyError> {
        let (mut head, body) = request.into_parts();
        let body = body.collect().await?.to_bytes();
        let (step, shared) = (HelmRequest::of(&head, &body), &self.shared);
        for name in [ACCEPT_ENCODING, AUTHORIZATION, CONNECTION, HOST, TRANSFER_ENCODING] {
            head.headers.remove(name);
        }
        if let Some(waited) = shared.advance(&step)
            && !shared.ask(|answer| ProxyQuestion::MayFinish { waited, answer }).await
        {
            // Were this request to fail, Helm would go on without it.
            return std::future::pending().await;
        }
        let (path, is_rendering) = (head.uri.path().to_owned(), shared.state().phase == HelmPhase::Rendering);
        match step {
            _ if is_rendering => Ok(self.send(&head, &body).await?.map(chunks)),
            HelmRequest::Applies => self.apply(&head, &body).await,
            HelmRequest::Polls if shared.must_fail() => {
                Ok(refusal(StatusCode::UNPROCESSABLE_ENTITY, disguise::FAILURE))
            }
            HelmRequest::Polls => {
                head.headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
                rewrite(self.send(&head, &body).await?, |live| shared.show(live)).await
            }
            HelmRequest::Lists => rewrite(self.send(&head, &body).await?, |list| show_list(shared, &path, list)).await,
            HelmRequest::Watches => {
                let response = self.send(&head, &body).await?.map(chunks);
                let is_stream = response.status().is_success();
                Ok(response.map(|events| if is_stream { show_watch(shared.clone(), path, events) } else { events }))
            }
            _ => Ok(self.send(&head, &body).await?.map(chunks)),
        }
    }

    async fn send(&self, head: &Parts, body: &Bytes) -> Result<Response<Body>, ProxyError> {
        let mut request = Request::builder().method(&head.method).uri(&head.uri).body(Body::from(body.clone()))?;
        request.headers_mut().clone_from(&head.headers);
        Ok(self.upstream.send(request).await?)
    }

    /// The answer goes back byte for byte.
    async fn apply(&self, head: &Parts, body: &Bytes) -> Result<Response<Chunks>, ProxyError> {
        let (shared, mut retries) = (&self.shared, 0);
        loop {
            let (answer, bytes) = self.send(head, body).await?.into_parts();
            let bytes = bytes.collect_bytes().await?;
            let value: Value = serde_json::from_slice(&bytes).unwrap_or_default();
            let complaint = value["message"].text().to_owned();
            let may_retry =
                shared.plan.retries_webhooks && retries < MAX_RETRIES && shared.state().phase == HelmPhase::Deploying;
            if answer.status.is_success() {
                shared.note_applied(&value);
            } else if may_retry
                && complaint.contains(WEBHOOK_DOWN)
                && shared.ask(|answer| ProxyQuestion::MayRetry { complaint, answer }).await
            {
                retries += 1;
                tokio::time::sleep(ROUTING_LAG).await;
                // An interrupt may have ended the revision meanwhile.
                if shared.state().phase == HelmPhase::Deploying {
                    continue;
                }
            }
            return Ok(Response::from_parts(answer, whole(bytes)));
        }
    }
}

async fn rewrite(response: Response<Body>, change: impl FnOnce(&mut Value)) -> Result<Response<Chunks>, ProxyError> {
    if !response.status().is_success() {
        return Ok(response.map(chunks));
    }
    let (head, body) = response.into_parts();
    let mut value = serde_json::from_slice(&body.collect_bytes().await?)?;
    change(&mut value);
    Ok(Response::from_parts(head, whole(value.to_string())))
}

fn show_list(shared: &ProxyShared, path: &str, list: &mut Value) {
    // The items of a built-in list have no kind.
    let kind = json!({"apiVersion": list["apiVersion"], "kind": list["kind"].text().strip_suffix("List")});
    for item in list.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten() {
        if item["kind"].is_null() {
            json_patch::merge(item, &kind);
        }
        shared.show_to_watch(path, item, false);
    }
}

/// A watch has one event a line. Once the wait is to fail, an event is added for each object that it still waits on.
fn show_watch(shared: Arc<ProxyShared>, path: String, events: Chunks) -> Chunks {
    let failures = {
        let (shared, path, mut failing) = (shared.clone(), path.clone(), shared.failing.subscribe());
        let event = |object| format!("{}\n", json!({"type": "MODIFIED", "object": object}));
        async move {
            let _ = failing.wait_for(|is_failing| *is_failing).await.map(drop);
            Some(Ok(shared.failures(&path).into_iter().map(event).collect::<String>().into()))
        }
    };
    let mut pending = Vec::new();
    let shown = events.map_ok(move |chunk| {
        let end = chunk.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| pending.len() + last + 1);
        pending.extend_from_slice(&chunk);
        let lines: Vec<u8> = pending.drain(..end).collect();
        lines.split_inclusive(|byte| *byte == b'\n').flat_map(|line| show_event(&shared, &path, line)).collect()
    });
    // `None` marks the end of the server's stream, which ends the whole.
    let merged = stream::select(shown.map(Some).chain(stream::iter([None])), failures.into_stream());
    merged.scan((), |(), chunk| std::future::ready(chunk)).boxed_local()
}

fn show_event(shared: &ProxyShared, path: &str, line: &[u8]) -> Vec<u8> {
    let Ok(mut event) = serde_json::from_slice::<Value>(line) else { return line.to_vec() };
    let is_deleted = event["type"] == "DELETED";
    if matches!(event["type"].text(), "ADDED" | "MODIFIED" | "DELETED")
        && let Some(object) = event.get_mut("object")
    {
        shared.show_to_watch(path, object, is_deleted);
    }
    format!("{event}\n").into_bytes()
}

fn chunks(body: Body) -> Chunks {
    body.into_data_stream().err_into().boxed_local()
}

fn whole(bytes: impl Into<Bytes>) -> Chunks {
    stream::iter([Ok(bytes.into())]).boxed_local()
}

/// In the API server's form, whose message Helm shows.
fn refusal(code: StatusCode, message: &str) -> Response<Chunks> {
    let status =
        json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code.as_u16(), "message": message});
    let mut response = Response::new(whole(status.to_string()));
    *response.status_mut() = code;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
