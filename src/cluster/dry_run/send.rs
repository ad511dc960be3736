//! Sends a planned write with `dryRun=All`, so that the server checks all of it and stores nothing.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use http::Method;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::patch::{PatchSchema, three_way};
use super::plan::{PlannedWrite, WriteRequest, field_manager};
use super::status;
use crate::cluster::api::Api;
use crate::cluster::resource::{ApiResource, encode};
use crate::manifest::Fields;
use crate::model::release::{RefusalReason, Waiter, is_built_in};

const JSON: &str = "application/json";

pub enum ServerReply {
    Accepted,
    /// With the server's `Status`.
    Refused(RefusalReason, Value),
}

pub struct DryRunSender<'a> {
    api: &'a Api,
    waiter: Waiter,
    /// OpenAPI documents by path. Each is fetched once, however many writes need it at the same moment.
    documents: RefCell<HashMap<String, Rc<OnceCell<Option<Value>>>>>,
}

/// One write, and where it goes.
struct AddressedWrite<'a> {
    write: &'a PlannedWrite<'a>,
    resource: ApiResource,
    body: Value,
}

impl<'a> DryRunSender<'a> {
    pub fn new(api: &'a Api, waiter: Waiter) -> Self {
        Self { api, waiter, documents: RefCell::default() }
    }

    /// `None` where the server gives no answer about the object itself.
    pub async fn send(&self, write: &PlannedWrite<'_>) -> Option<ServerReply> {
        let (request, object) = (write.request?, write.object);
        let resource = self.api.resolve(object.group(), object.version(), object.kind()).await.ok()??;
        if resource.version != object.version() {
            return None;
        }
        let mut body = write.body.clone();
        let namespace = resource.namespaced.then_some(write.namespace);
        json_patch::merge(&mut body, &json!({"metadata": {"namespace": namespace}}));
        let target = AddressedWrite { write, resource, body };
        match request {
            WriteRequest::Create => self.create(&target).await,
            WriteRequest::Recreate => match self.create(&target).await? {
                ServerReply::Refused(RefusalReason::AlreadyExists, _) => Some(ServerReply::Accepted),
                // The live object still holds its share of a quota, and a Service its address and ports.
                ServerReply::Refused(reason, _) if reason == RefusalReason::Quota || object.is("", "Service") => None,
                reply => Some(reply),
            },
            WriteRequest::Apply { force } => self.apply(&target, force).await,
            WriteRequest::Patch => self.patch(&target).await,
            WriteRequest::Replace => self.replace(&target).await,
            WriteRequest::MigrateAndApply { force } => match self.apply(&target, force).await? {
                ServerReply::Refused(RefusalReason::FieldConflict, status)
                    if !status::conflicts_with_others(&status, field_manager(self.waiter)) =>
                {
                    self.apply_unless_whole_is_accepted(&target).await
                }
                conflict @ ServerReply::Refused(RefusalReason::FieldConflict, _) => Some(conflict),
                _ => self.apply_unless_whole_is_accepted(&target).await,
            },
            WriteRequest::Unknown => self.apply_unless_whole_is_accepted(&target).await,
        }
    }

    /// A forced apply keeps the fields of other managers, which the real write may remove. So its refusal counts only
    /// if the object is refused without those fields too.
    async fn apply_unless_whole_is_accepted(&self, target: &AddressedWrite<'_>) -> Option<ServerReply> {
        let applied = self.apply(target, true).await?;
        if matches!(applied, ServerReply::Accepted) {
            return Some(applied);
        }
        let whole = if target.write.live.is_some() { self.replace(target).await } else { self.create(target).await };
        matches!(whole?, ServerReply::Refused(..)).then_some(applied)
    }

    async fn create(&self, target: &AddressedWrite<'_>) -> Option<ServerReply> {
        self.request(Method::POST, target, "", JSON, &target.body).await
    }

    async fn apply(&self, target: &AddressedWrite<'_>, force: bool) -> Option<ServerReply> {
        let options = format!("&fieldValidation=Strict&force={force}");
        self.request(Method::PATCH, target, &options, "application/apply-patch+yaml", &target.body).await
    }

    async fn replace(&self, target: &AddressedWrite<'_>) -> Option<ServerReply> {
        let mut body = target.body.clone();
        let version = &target.write.live?["metadata"]["resourceVersion"];
        json_patch::merge(&mut body, &json!({"metadata": {"resourceVersion": version}}));
        self.request(Method::PUT, target, "", JSON, &body).await
    }

    async fn patch(&self, target: &AddressedWrite<'_>) -> Option<ServerReply> {
        let AddressedWrite { write, resource, body } = target;
        if !write.changes {
            return Some(ServerReply::Accepted);
        }
        // Helm takes an object that it adopts to have been applied as it is now written.
        let mut original = write.original.as_ref().unwrap_or(body).clone();
        json_patch::merge(&mut original, &json!({"metadata": {"namespace": body["metadata"]["namespace"]}}));
        let live = write.live?.value();
        let (patch, content_type) = if is_built_in(&resource.group) && resource.kind != "APIService" {
            let path = format!("/openapi/v3{}", resource.root());
            let cell = self.documents.borrow_mut().entry(path.clone()).or_default().clone();
            let document = cell.get_or_init(async || self.api.discover(&path).await.ok().flatten()).await;
            let schema = PatchSchema::of_kind(document.as_ref()?, &resource.group, &resource.kind)?;
            (three_way(&original, body, live, schema)?, "application/strategic-merge-patch+json")
        } else {
            // For a custom resource Helm compares the two manifests, and kubectl the live object as well.
            let current = if self.waiter == Waiter::Argocd { live } else { &original };
            (three_way(&original, body, current, PatchSchema::NONE)?, "application/merge-patch+json")
        };
        if patch.entries().next().is_none() {
            return Some(ServerReply::Accepted);
        }
        self.request(Method::PATCH, target, "", content_type, &patch).await
    }

    async fn request(
        &self,
        method: Method,
        target: &AddressedWrite<'_>,
        options: &str,
        content_type: &'static str,
        body: &Value,
    ) -> Option<ServerReply> {
        let mut path = target.resource.within(Some(target.write.namespace)).path();
        if method != Method::POST {
            path = format!("{path}/{}", encode(target.write.object.name()));
        }
        let path = format!("{path}?dryRun=All&fieldManager={}{options}", field_manager(self.waiter));
        let (code, answer) = self.api.submit(method, &path, content_type, body).await.ok()?;
        if code.is_success() {
            return Some(ServerReply::Accepted);
        }
        let answer: Value = serde_json::from_slice(&answer).ok()?;
        Some(ServerReply::Refused(status::reason(&answer)?, answer))
    }
}
