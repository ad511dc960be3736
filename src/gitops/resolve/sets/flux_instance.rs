//! The source and the Kustomization that the Flux Operator makes for a FluxInstance's `sync`.

use serde_json::json;

use crate::gitops::resolve::Resolver;
use crate::manifest::Fields;
use crate::model::gap::Gap;

impl Resolver<'_> {
    pub(in crate::gitops::resolve) fn flux_instance(&mut self) -> Result<(), Gap> {
        let (sync, namespace) = (&self.owner.spec()["sync"], self.owner.object.namespace().unwrap_or("flux-system"));
        let metadata = json!({"name": sync["name"].as_str().unwrap_or(namespace), "namespace": namespace});
        let source = json!({
            "apiVersion": "source.toolkit.fluxcd.io/v1",
            "kind": sync["kind"],
            "metadata": metadata,
            "spec": {"url": sync["url"], "ref": {"branch": sync["ref"].text().trim_start_matches("refs/heads/")}},
        });
        let kustomization = json!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": metadata,
            "spec": {"interval": "10m", "path": sync["path"], "sourceRef": {"kind": sync["kind"], "name": metadata["name"]}},
        });
        self.resolution.generated.extend([source, kustomization].map(|value| self.owner.object.with_value(value)));
        Ok(())
    }
}
