//! Which of the release's own fail-closed webhooks the API server would call for an object, or for its pods.
//!
//! Rules are matched by group and resource and never by version, since the API server converts between versions.

use foldhash::HashMap;
use serde_json::{Value, json};

use super::{Gate, GateKind, Need, NeedCause, plural};
use crate::catalog::expr::Expr;
use crate::manifest::{Fields, field};
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Release, selector};

const GROUP: &str = "admissionregistration.k8s.io";
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// The most webhooks tracked for one object. More would slow the run without improving the report.
const MAX_PER_REQUEST: usize = 8;

/// A fail-closed webhook whose backend is in the release.
struct OwnWebhook<'a> {
    configuration: Id,
    position: usize,
    definition: &'a Value,
    conditions: Vec<Expr>,
    services: Vec<Id>,
    backends: Vec<Id>,
}

/// An index key: a label that a webhook's selectors require, so that a request is not tested against every webhook.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum WebhookKey<'a> {
    Any,
    ObjectLabel(&'a str, &'a str),
    NamespaceLabel(&'a str, &'a str),
    /// Matches any namespace label, for a request whose namespace is unknown.
    SomeNamespaceLabel,
}

#[derive(Default)]
pub(super) struct Webhooks<'a> {
    all: Vec<OwnWebhook<'a>>,
    /// By `GROUP/RESOURCE`, either of which may be `*`, and by whether the resource is cluster-scoped.
    index: HashMap<(String, bool), HashMap<WebhookKey<'a>, Vec<usize>>>,
}

struct AdmissionRequest<'r> {
    group: &'r str,
    resource: &'r str,
    object: &'r Value,
    labels: &'r Value,
    cluster_scoped: bool,
    /// For a Namespace object, its own name.
    namespace: Option<&'r str>,
}

impl<'r> AdmissionRequest<'r> {
    fn for_object(release: &Release<'r>, id: Id, resource: &'r str) -> Self {
        let (object, cluster_scoped) = (release.object(id), release.is_cluster_scoped(id));
        Self {
            group: object.group(),
            resource,
            object: object.value(),
            labels: object["metadata"].at("labels"),
            cluster_scoped,
            namespace: if object.is("", "Namespace") {
                Some(object.name())
            } else {
                release.namespace(id).filter(|_| !cluster_scoped)
            },
        }
    }

    fn for_pods(release: &Release<'r>, id: Id, pods: Pods<'r>) -> Self {
        Self {
            group: "",
            resource: "pods",
            object: &release.object(id)["spec"]["template"],
            labels: pods.labels(),
            cluster_scoped: false,
            namespace: release.namespace(id),
        }
    }

    fn is_taken_by(&self, definition: &Value, namespace_labels: &Value) -> bool {
        let conditions = definition["matchConditions"].items().iter().map(|it| it["expression"].text().into());
        let webhook = OwnWebhook {
            configuration: 0,
            position: 0,
            definition,
            conditions: conditions.collect(),
            services: Vec::new(),
            backends: Vec::new(),
        };
        let mut index = Webhooks::default();
        index.add(webhook, &definition["rules"]);
        let names = [self.group, "*"].map(|group| [self.resource, "*"].map(|resource| format!("{group}/{resource}")));
        self.group != GROUP
            && names.into_iter().flatten().any(|name| index.index.contains_key(&(name, self.cluster_scoped)))
            && index.all.iter().any(|webhook| webhook.takes(self, namespace_labels))
    }
}

/// Whether the API server calls a webhook that is not of the release as the object is created.
pub fn is_called_for(definition: &Value, release: &Release, id: Id, namespace_labels: &Value) -> bool {
    AdmissionRequest::for_object(release, id, &plural(release, id)).is_taken_by(definition, namespace_labels)
}

/// As [`is_called_for`], for the pods that the object makes.
pub fn is_called_for_pods<'a>(
    definition: &Value,
    release: &Release<'a>,
    (id, pods): (Id, Pods<'a>),
    namespace_labels: &Value,
) -> bool {
    AdmissionRequest::for_pods(release, id, pods).is_taken_by(definition, namespace_labels)
}

impl<'a> Webhooks<'a> {
    pub(super) fn of(release: &Release<'a>) -> Self {
        let mut webhooks = Self::default();
        let configurations = release
            .of_kind(GROUP, "MutatingWebhookConfiguration")
            .chain(release.of_kind(GROUP, "ValidatingWebhookConfiguration"));
        for (configuration, object) in configurations {
            for (position, definition) in object["webhooks"].items().iter().enumerate() {
                let default = if object.version() == "v1beta1" { "Ignore" } else { "Fail" };
                let (services, backends) = release.serving(&definition["clientConfig"]["service"]);
                if definition["failurePolicy"].as_str().unwrap_or(default) != "Fail" || backends.is_empty() {
                    continue;
                }
                let conditions = definition["matchConditions"].items().iter();
                let conditions = conditions.map(|condition| condition["expression"].text().to_owned().into()).collect();
                let is_blank = definition["rules"].items().is_empty();
                let filled_in =
                    is_blank.then(|| release.settings.catalog.webhook_rules(definition["name"].text())).flatten();
                let webhook = OwnWebhook { configuration, position, definition, conditions, services, backends };
                webhooks.add(webhook, filled_in.as_ref().unwrap_or(&definition["rules"]));
            }
        }
        webhooks
    }

    fn add(&mut self, webhook: OwnWebhook<'a>, rules: &Value) {
        let demanded = |name: &str, key: fn(&'a str, &'a str) -> WebhookKey<'a>| {
            let labels = selector::demands(&webhook.definition[name]).next()?;
            Some(labels.into_iter().map(|(label, value)| key(label, value)).collect::<Vec<WebhookKey>>())
        };
        let keys = demanded("objectSelector", WebhookKey::ObjectLabel)
            .or_else(|| {
                demanded("namespaceSelector", WebhookKey::NamespaceLabel)
                    .map(|keys| [keys, vec![WebhookKey::SomeNamespaceLabel]].concat())
            })
            .unwrap_or_else(|| vec![WebhookKey::Any]);
        let on_create = |rule: &&Value| rule["operations"].texts().any(|operation| matches!(operation, "CREATE" | "*"));
        for rule in rules.items().iter().filter(on_create) {
            let resources = || rule["resources"].texts().map(|resource| resource.trim_end_matches("/*"));
            for name in rule["apiGroups"]
                .texts()
                .flat_map(|group| resources().map(move |resource| format!("{group}/{resource}")))
            {
                for is_global in [false, true] {
                    if rule["scope"] != if is_global { "Namespaced" } else { "Cluster" } {
                        let by_key = self.index.entry((name.clone(), is_global)).or_default();
                        keys.iter().for_each(|&key| by_key.entry(key).or_default().push(self.all.len()));
                    }
                }
            }
        }
        self.all.push(webhook);
    }

    pub(super) fn on_object(&self, release: &Release, id: Id) -> Vec<Gate> {
        let object = release.object(id);
        // The API server never sends webhook configurations to a webhook, so that a broken one can be removed.
        if self.all.is_empty() || object.group() == GROUP {
            return Vec::new();
        }
        let resource = plural(release, id);
        let request = AdmissionRequest::for_object(release, id, &resource);
        let gate = |webhook: &OwnWebhook| Gate {
            kind: GateKind::Webhook(webhook.definition["name"].text().to_owned()),
            prerequisite: webhook.configuration,
            field: field!["webhooks", webhook.position],
            services: webhook.services.clone(),
            backends: webhook.backends.clone(),
        };
        self.called(release, &request).into_iter().map(gate).collect()
    }

    pub(super) fn on_pods(&self, release: &Release, id: Id, pods: Pods) -> Vec<Need> {
        if self.all.is_empty() || release.object(id).kind() == "Pod" {
            return Vec::new();
        }
        let request = AdmissionRequest::for_pods(release, id, pods);
        let need = |webhook: &OwnWebhook| {
            let verb =
                format!("has its pods checked by webhook {}, which is served by", webhook.definition["name"].text());
            Need::ready(field!["spec", "template"], verb, webhook.backends.clone())
                .caused_by(NeedCause::PodAdmission { configuration: webhook.configuration })
        };
        self.called(release, &request).into_iter().map(need).collect()
    }

    fn called(&self, release: &Release, request: &AdmissionRequest) -> Vec<&OwnWebhook<'a>> {
        let namespace = request.namespace.and_then(|name| release.look_up("", "Namespace", name, None));
        let namespace_labels = namespace.map_or(&Value::Null, |namespace| &namespace["metadata"]["labels"]);
        let mut keys = vec![WebhookKey::Any];
        keys.extend(request.labels.entries().map(|(label, value)| WebhookKey::ObjectLabel(label, value.text())));
        keys.extend(namespace_labels.entries().map(|(label, value)| WebhookKey::NamespaceLabel(label, value.text())));
        let by_name = request.namespace.map(|name| WebhookKey::NamespaceLabel(NAME_LABEL, name));
        keys.push(by_name.unwrap_or(WebhookKey::SomeNamespaceLabel));

        let mut called = Vec::new();
        for (group, resource) in
            [(request.group, request.resource), (request.group, "*"), ("*", request.resource), ("*", "*")]
        {
            let Some(by_key) = self.index.get(&(format!("{group}/{resource}"), request.cluster_scoped)) else {
                continue;
            };
            for list in keys.iter().filter_map(|key| by_key.get(key)) {
                let taken = list.iter().filter(|&&index| self.all[index].takes(request, namespace_labels));
                called.extend(taken.take(MAX_PER_REQUEST));
            }
        }
        called.sort_unstable();
        called.dedup();
        called.into_iter().take(MAX_PER_REQUEST).map(|index: usize| &self.all[index]).collect()
    }
}

impl OwnWebhook<'_> {
    fn takes(&self, request: &AdmissionRequest, namespace_labels: &Value) -> bool {
        // An object with no namespace is assumed to go to the namespace of the webhook's Service.
        let namespace =
            request.namespace.unwrap_or(self.definition.at("clientConfig").at("service").at("namespace").text());
        let namespace_label =
            |key: &str| if key == NAME_LABEL { Some(namespace) } else { namespace_labels.at(key).as_str() };
        let has_no_namespace = request.cluster_scoped && request.namespace.is_none();
        selector::matches(self.definition.at("objectSelector"), |key| request.labels.at(key).as_str())
            && (has_no_namespace || selector::matches(self.definition.at("namespaceSelector"), namespace_label))
            && self.conditions.iter().all(|condition| holds(condition, request, namespace))
    }
}

/// Evaluates a `matchConditions` entry. One that reads what no manifest shows, such as the user, counts as false.
fn holds(condition: &Expr, request: &AdmissionRequest, namespace: &str) -> bool {
    let attributes = json!({
        "operation": "CREATE",
        "namespace": namespace,
        "resource": {"group": request.group, "resource": request.resource},
    });
    let variables = [("object", request.object), ("request", &attributes)];
    condition.evaluate(&Value::Null, &variables).is_ok_and(|result| result.is_true())
}
