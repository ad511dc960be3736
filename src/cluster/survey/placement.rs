//! What decides whether a pod is admitted and placed: classes, volumes, nodes, namespaces and admission.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{SurveySource, Surveyor};
use crate::cluster::Error;
use crate::manifest::Fields;
use crate::model::change::mutates_pods;
use crate::model::facts::{NamespaceFacts, NodeGroup};

impl Surveyor<'_> {
    pub(super) async fn placement(&mut self) -> Result<(), Error> {
        self.admission().await?;
        self.namespaces().await?;
        self.nodes().await?;
        let class = |volume: Value| Some(volume["spec"]["storageClassName"].text().to_owned());
        let volumes = self.list_kind("", "PersistentVolume", class).await?;
        self.classes(&[
            ("node.k8s.io", "RuntimeClass"),
            ("scheduling.k8s.io", "PriorityClass"),
            ("storage.k8s.io", "StorageClass"),
        ])
        .await?;
        let facts = &mut self.survey.facts;
        // A dump that describes the storage and has no volume says that there is none.
        let is_described = matches!(self.origin, SurveySource::Dump(_)) && facts.classes.contains_key("StorageClass");
        if volumes.is_whole || is_described {
            facts.volume_classes = Some(volumes.objects.into_iter().collect());
        }
        Ok(())
    }

    async fn admission(&mut self) -> Result<(), Error> {
        let keep = |configuration: Value| mutates_pods(&configuration).then_some(());
        let webhooks = self.list_kind("admissionregistration.k8s.io", "MutatingWebhookConfiguration", keep).await?;
        let is_hidden = !webhooks.is_whole && !matches!(self.origin, SurveySource::Dump(_));
        self.survey.facts.mutates_pods = is_hidden || !webhooks.objects.is_empty();
        Ok(())
    }

    async fn namespaces(&mut self) -> Result<(), Error> {
        let mut namespaces: BTreeMap<String, NamespaceFacts> = BTreeMap::new();
        for (group, kind) in
            [("", "Namespace"), ("", "ResourceQuota"), ("", "LimitRange"), ("networking.k8s.io", "NetworkPolicy")]
        {
            for object in self.list_kind(group, kind, Some).await?.objects {
                let metadata = &object["metadata"];
                let name =
                    metadata[if kind == "Namespace" { "name" } else { "namespace" }].as_str().unwrap_or("default");
                namespaces.entry(name.to_owned()).or_default().record(&object);
                // OpenShift fills in each pod's security context without a webhook.
                self.survey.facts.mutates_pods |= metadata["annotations"]["openshift.io/sa.scc.uid-range"].is_string();
            }
        }
        let known = &mut self.survey.facts.namespaces;
        known.extend(namespaces);
        known.retain(|_, namespace| *namespace != NamespaceFacts::default());
        Ok(())
    }

    async fn nodes(&mut self) -> Result<(), Error> {
        let listing = self.list_kind("", "Node", |node| Some((NodeGroup::of(&node), is_provisioned(&node)))).await?;
        if !listing.is_whole {
            return Ok(());
        }
        let facts = &mut self.survey.facts;
        facts.autoscaled |= listing.objects.iter().any(|(_, is_provisioned)| *is_provisioned);
        let mut counts: BTreeMap<NodeGroup, u64> = BTreeMap::new();
        listing.objects.into_iter().for_each(|(node, _)| *counts.entry(node).or_default() += 1);
        facts.nodes = counts.into_iter().map(|(group, count)| NodeGroup { count, ..group }).collect();
        Ok(())
    }
}

/// Whether a provider made the node, and so may make others, even of a pool that is empty today.
fn is_provisioned(node: &Value) -> bool {
    let provider = node["spec"]["providerID"].text().split(':').next().unwrap_or_default();
    !matches!(provider, "" | "kind" | "k3s" | "rke2" | "talos")
        || node["metadata"]["labels"].entries().any(|(key, _)| key.starts_with("karpenter.sh/"))
}
