//! The objects of a Flux Operator's ResourceSet.

use foldhash::HashSet;
use serde_json::{Value, json};

use super::generator::merged;
use super::template::{TemplateDialect, fill};
use super::within_limit;
use crate::gitops::owner::ObjectName;
use crate::gitops::resolve::Resolver;
use crate::manifest::{Fields, Object};
use crate::model::gap::Gap;
use crate::model::release::selector;
use crate::source::embedded;

const PROVIDER: &str = "ResourceSetInputProvider";

impl Resolver<'_> {
    pub(in crate::gitops::resolve) fn resource_set(&mut self) -> Result<(), Gap> {
        let spec = self.owner.spec();
        let inputs = self.inputs()?;
        if self.is_waiting() {
            return Ok(());
        }
        // With a line break, a text is never read as a value of its own.
        let step = |step: &Value| json!([step["resources"], format!("{}\n", step["resourcesTemplate"].text())]);
        let steps: Value = spec["steps"].items().iter().chain([spec]).map(step).collect();
        let malformed = |cause| Gap::malformed(format!("its `resourcesTemplate` gives malformed YAML: {cause}"));
        let mut seen = HashSet::default();
        for step in fill(self.context, TemplateDialect::FluxOperator, &steps, &inputs)?.iter().flat_map(Fields::items) {
            for value in step[0].items().iter().cloned().chain(embedded(step[1].text()).map_err(malformed)?) {
                let object = self.owner.object.with_value(value);
                let is_off = object.annotation("fluxcd.controlplane.io/reconcile") == Some("disabled");
                if !object.kind().is_empty() && !is_off && seen.insert(ObjectName::of(&object, None)) {
                    self.resolution.generated.push(object);
                }
            }
        }
        Ok(())
    }

    fn inputs(&mut self) -> Result<Vec<Value>, Gap> {
        let spec = self.owner.spec();
        if spec["inputs"].items().is_empty() && spec["inputsFrom"].items().is_empty() {
            // A template that reads inputs makes nothing without any.
            let reads_inputs = ["resources", "resourcesTemplate", "steps"]
                .iter()
                .any(|field| spec[field].to_string().contains("inputs."));
            return Ok(if reads_inputs { Vec::new() } else { vec![json!({})] });
        }
        let mut providers = vec![(self.owner.object.clone(), spec["inputs"].items().to_vec())];
        for provider in self.providers() {
            match &provider["spec"] {
                own if own["type"] == "Static" => {
                    providers.push((provider.clone(), vec![own["defaultValues"].clone()]))
                }
                _ => self
                    .resolution
                    .gaps
                    .push(Gap::remote(format!("its inputs come from a service, through {provider}"))),
            }
        }
        providers.retain(|(_, inputs)| !inputs.is_empty());
        let mut all: Vec<Value> = Vec::new();
        for (provider, inputs) in providers {
            let name = provider.name();
            let about = json!({
                "apiVersion": provider.api_version(),
                "kind": provider.kind(),
                "name": name,
                "namespace": provider.namespace().unwrap_or(&self.owner.key.namespace),
            });
            let numbered = inputs.iter().zip(all.len()..);
            let inputs = numbered.map(|(input, id)| merged(&json!({"id": id.to_string(), "provider": about}), input));
            if spec["inputStrategy"]["name"] == "Permute" {
                let scope = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let scoped: Vec<Value> = inputs.map(|input| json!({"id": input["id"], &scope: input})).collect();
                let combine = |one: &Value, other: &Value| {
                    merged(&merged(one, other), &json!({"id": format!("{}{}", one["id"].text(), other["id"].text())}))
                };
                within_limit(all.len().saturating_mul(scoped.len()))?;
                let product = all.iter().flat_map(|one| scoped.iter().map(|other| combine(one, other)));
                all = if all.is_empty() { scoped } else { product.collect() };
            } else {
                all.append(&mut inputs.collect());
            }
        }
        within_limit(all.len()).map(|()| all)
    }

    fn providers(&mut self) -> Vec<Object> {
        let mut providers = Vec::new();
        for reference in self.owner.spec()["inputsFrom"].items() {
            let key = ObjectName::new(PROVIDER, &self.owner.key.namespace, reference["name"].text());
            let is_selected = |provider: &Object| selector::matches(&reference["selector"], |key| provider.label(key));
            let found: Vec<Object> = match key.name.as_str() {
                "" => self.all_of(PROVIDER, is_selected),
                _ => self.look_up(&key).into_iter().collect(),
            };
            if found.is_empty() {
                self.resolution.missing.push(key);
                self.resolution
                    .gaps
                    .push(Gap::remote(format!("a {PROVIDER} of its `inputsFrom` is not in this checkout")));
            }
            providers.extend(found);
        }
        providers
    }
}
