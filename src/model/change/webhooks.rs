//! Does a webhook that the cluster has already, and that fails closed, have a backend to admit the object or its pods?

use serde_json::Value;

use super::{Obstacle, ObstacleFinder, ObstacleKind, Occasion};
use crate::base::positions;
use crate::manifest::{Fields, field};
use crate::model::facts::ClusterWebhook;
use crate::model::needs::{is_called_for, is_called_for_pods};
use crate::model::release::Id;
use crate::model::release::pods::Pods;

const NAME_LABEL: &str = "kubernetes.io/metadata.name";

impl<'a> ObstacleFinder<'_, 'a> {
    pub(super) fn unserved_webhook(&self, id: Id) -> Option<Obstacle> {
        let mut webhooks = self.cluster_webhooks(self.release.object(id).group());
        let known = webhooks.find(|it| is_called_for(&it.webhook, self.release, id, &self.namespace_labels(id)))?;
        let obstacle = Obstacle::new(ObstacleKind::Validity, field!["kind"], "goes to the webhook", cause(known, "it"));
        Some(self.with_doubts(obstacle, known, id).on(Occasion::Creation))
    }

    pub(super) fn unserved_pod_webhook(&self, id: Id, pods: Pods<'a>) -> Option<Obstacle> {
        let release = self.release;
        let serves = |known: &ClusterWebhook| release.serving(service(known)).1 == [id];
        let is_called =
            |it: &&ClusterWebhook| is_called_for_pods(&it.webhook, release, (id, pods), &self.namespace_labels(id));
        let known = self.cluster_webhooks("").filter(|it| it.unserved || serves(it)).find(is_called)?;
        let obstacle = Obstacle::new(
            ObstacleKind::Admission,
            pods.path(field![]),
            "these pods go to the webhook",
            cause(known, "its pods"),
        );
        if !serves(known) {
            return Some(self.with_doubts(obstacle, known, id));
        }
        // Whatever the facts show, a first install finds none of these pods running.
        let obstacle =
            Obstacle { cause: format!("{}, since these very pods would serve it", obstacle.cause), ..obstacle };
        let obstacle = obstacle.help(help(known)).perhaps_if(self.doubt_of_selector(known, id));
        Some(if known.unserved { obstacle } else { obstacle.on(Occasion::Creation) })
    }

    /// Those with a rule for the API group that the deploy neither replaces nor removes.
    fn cluster_webhooks(&self, group: &str) -> impl Iterator<Item = &'a ClusterWebhook> {
        let (release, facts) = (self.release, &self.release.settings.facts);
        let lists = [group, "*"].into_iter().filter_map(|group| facts.lookup().webhooks_by_group.get(group));
        let webhooks =
            positions::merged(lists.map(Vec::as_slice).collect()).map(|position| &facts.file().webhooks[position]);
        webhooks.filter(move |known| {
            let (kind, name) = known.configuration.split_once('/').unwrap_or_default();
            let group = "admissionregistration.k8s.io";
            release.find(group, kind, name, None).is_empty()
                && release.previous_named(group, kind, name, None).is_empty()
        })
    }

    fn namespace_labels(&self, id: Id) -> Value {
        let object = self.release.object(id);
        let namespace = self.namespace_of(id);
        let own = if object.is("", "Namespace") { Some(object) } else { namespace.own.as_ref().map(|it| &it.object) };
        own.map(|it| it["metadata"]["labels"].clone()).unwrap_or_default()
    }

    fn with_doubts(&self, obstacle: Obstacle, known: &ClusterWebhook, id: Id) -> Obstacle {
        let (name, namespace) = (service(known)["name"].text(), service(known)["namespace"].as_str());
        let may_be_served = !known.unserved || self.release.look_up("", "Service", name, namespace).is_some();
        obstacle
            .help(help(known))
            .shared(known.configuration.clone())
            .perhaps_if(may_be_served.then_some("no pod serves that webhook by then"))
            .perhaps_if(self.doubt_of_selector(known, id))
    }

    fn doubt_of_selector(&self, known: &ClusterWebhook, id: Id) -> Option<&'static str> {
        let (release, terms) = (self.release, known.webhook["namespaceSelector"]["matchExpressions"].items());
        let are_labels_known =
            self.namespace_of(id).own.is_some() || release.settings.facts.file().all_namespaces.is_some();
        let is_seen = |term: &Value| release.namespace(id).is_some() && (are_labels_known || term["key"] == NAME_LABEL);
        (!terms.iter().all(is_seen)).then_some("the webhook does not leave its namespace out")
    }
}

fn service(known: &ClusterWebhook) -> &Value {
    &known.webhook["clientConfig"]["service"]
}

fn cause(known: &ClusterWebhook, what: &str) -> String {
    let name = known.webhook["name"].text();
    format!("the cluster's webhook `{name}` must admit {what} and fails closed, and the facts show no backend for it")
}

fn help(known: &ClusterWebhook) -> String {
    let (name, namespace) = (service(known)["name"].text(), service(known)["namespace"].text());
    format!("Delete {} if it is left over, or bring up the pods behind `{name}` in `{namespace}`.", known.configuration)
}
