//! What each object needs from the others of its release, whoever deploys them.
//!
//! A need is recorded only where the release itself holds what would meet it: anything else may well be in the
//! cluster already. The one exception is a claim's first consumer, which has to come with the claim.

mod access;
mod claims;
mod commands;
mod declared;
mod gates;
mod mounts;
mod webhooks;

use std::collections::HashMap;

pub use gates::{Gate, GateKind};

use crate::manifest::FieldPath;
use crate::model::release::pods::Pods;
use crate::model::release::{Id, Release};

/// With more providers than this, one of them will surely do, and tracking them all would cost time by the square.
const MOST_PROVIDERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Milestone {
    Applied,
    Ready,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It names the provider, or something that the provider creates.
    Reference,
    /// A claim binds once a pod mounts it.
    FirstConsumer,
    /// A webhook, registered by this configuration, must admit its pods.
    PodAdmission {
        configuration: Id,
    },
    DependsOn,
}

/// Something without which an object does not become ready.
#[derive(Clone, Debug)]
pub struct Need {
    pub cause: Cause,
    /// Where the object asks for it.
    pub field: FieldPath,
    /// Joins the two objects in a sentence: "Deployment/web *mounts* Secret/key".
    pub verb: String,
    /// Any one of them will do.
    pub providers: Vec<Id>,
    pub until: Milestone,
    /// What has to be so for the need to be real, where the manifests do not prove it. Follows "if".
    pub condition: Option<&'static str>,
}

impl Need {
    fn new(field: FieldPath, verb: impl Into<String>, providers: Vec<Id>, until: Milestone) -> Self {
        Self { cause: Cause::Reference, field, verb: verb.into(), providers, until, condition: None }
    }

    fn only_if(self, condition: &'static str) -> Self {
        Self { condition: Some(condition), ..self }
    }
}

pub struct Needs {
    by_object: Vec<Vec<Need>>,
    gates: Vec<Vec<Gate>>,
}

impl Needs {
    pub fn of(release: &Release) -> Self {
        let finder = Finder::new(release);
        let mut needs = Self { by_object: Vec::new(), gates: Vec::new() };
        let mut definitions = HashMap::new();
        for (id, object) in release.each() {
            let mut found = finder.declared(id);
            if let Some(pods) = Pods::of(object).filter(|pods| pods.start_at_once()) {
                found.extend(finder.mounts(id, pods));
                found.extend(finder.commands(id, pods));
                found.extend(finder.rights(id, pods));
                found.extend(finder.webhooks.on_pods(release, id, pods));
            }
            found.extend(finder.role(id));
            found.extend(finder.controller(id));
            found.retain(|need| (1..=MOST_PROVIDERS).contains(&need.providers.len()));
            found.extend(finder.first_consumer(id));
            needs.by_object.push(found);
            needs.gates.push(finder.gates(id, &mut definitions));
        }
        needs
    }

    pub fn to_be_ready(&self, id: Id) -> &[Need] {
        &self.by_object[id]
    }

    pub fn to_be_applied(&self, id: Id) -> &[Gate] {
        &self.gates[id]
    }
}

/// The release's indexes of who provides what. Each file of this module adds one source of needs to it.
struct Finder<'r, 'a> {
    release: &'r Release<'a>,
    products: declared::Products,
    access: access::Access<'a>,
    consumers: claims::Consumers<'a>,
    webhooks: webhooks::Webhooks<'a>,
}

impl<'r, 'a> Finder<'r, 'a> {
    fn new(release: &'r Release<'a>) -> Self {
        Self {
            release,
            products: declared::Products::of(release),
            access: access::Access::of(release),
            consumers: claims::Consumers::of(release),
            webhooks: webhooks::Webhooks::of(release),
        }
    }

    /// A need for a named object, met by that object or by one whose controller creates it.
    fn named(
        &self,
        field: FieldPath,
        verb: &str,
        group: &str,
        kind: &str,
        name: &str,
        namespace: Option<&str>,
    ) -> Need {
        let direct = self.release.find(group, kind, name, namespace);
        if !direct.is_empty() {
            return Need::new(field, verb, direct, Milestone::Ready);
        }
        let makers = self.products.makers(kind, name, namespace);
        let verb = if makers.is_empty() { String::new() } else { format!("{verb} {kind}/{name}, which comes from") };
        Need::new(field, verb, makers, Milestone::Ready)
    }
}

/// The resource name of an object's kind, as RBAC and admission rules spell it.
fn plural(release: &Release, id: Id) -> String {
    if let Some(entry) = release.meaning(id) {
        return entry.plural.clone();
    }
    let kind = release.object(id).kind().to_lowercase();
    match kind.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if ["s", "x", "ch", "sh"].iter().any(|ending| kind.ends_with(ending)) => format!("{kind}es"),
        _ => format!("{kind}s"),
    }
}
