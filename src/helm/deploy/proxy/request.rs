//! Tells from a request what Helm is doing.

use std::sync::LazyLock;

use http::Method;
use http::header::ACCEPT;
use http::request::Parts;
use regex::bytes::Regex;

/// The label `status` of a release's record, in protobuf or in JSON. The rest of a record is base64, and cannot match.
static STATUS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?s-u)(?:\x0a\x06status\x12.|"status":")(pending|deployed|superseded|failed|uninstall)"#).ok()
});

#[derive(Debug, PartialEq, Eq)]
pub enum HelmRequest {
    BeginsRevision,
    /// Helm saves a record whose status starts with this text.
    Records(String),
    /// Helm reads or writes one object of the release, to apply it.
    Applies,
    /// One look of Helm 3's wait, which Helm 4 keeps as `legacy`.
    Polls,
    /// The start of Helm 4's wait, or of either Helm's wait for a hook.
    Lists,
    Watches,
    Other,
}

impl HelmRequest {
    pub fn of(request: &Parts, body: &[u8]) -> Self {
        let segments: Vec<&str> = request.uri.path().split('/').skip(1).collect();
        let (is_core, rest) = match segments.as_slice() {
            ["api", _, rest @ ..] => (true, rest),
            ["apis", _, _, rest @ ..] => (false, rest),
            _ => return Self::Other,
        };
        let (plural, is_named) = match rest {
            [plural] | ["namespaces", _, plural] => (*plural, false),
            [plural, _] | ["namespaces", _, plural, _] => (*plural, true),
            _ => return Self::Other,
        };
        // Helm applies and watches with a client that takes plain JSON. It keeps its records and polls with a typed one.
        let is_typed = request.headers.get(ACCEPT).is_none_or(|accept| accept != "application/json");
        let is_store = is_typed && is_core && matches!(plural, "secrets" | "configmaps");
        let status = || Some(String::from_utf8_lossy(STATUS.as_ref()?.captures(body)?.get(1)?.as_bytes()).into_owned());
        let is_watch = request.uri.query().is_some_and(|query| query.split('&').any(|part| part == "watch=true"));
        match request.method {
            Method::POST if is_store => status().map_or(Self::Other, |_| Self::BeginsRevision),
            Method::PUT if is_store => status().map_or(Self::Other, Self::Records),
            Method::GET if is_typed && is_named && !is_store => Self::Polls,
            _ if is_typed => Self::Other,
            Method::GET if is_watch => Self::Watches,
            Method::GET if !is_named => Self::Lists,
            Method::GET | Method::POST | Method::PUT | Method::PATCH => Self::Applies,
            _ => Self::Other,
        }
    }
}
