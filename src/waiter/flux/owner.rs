//! The Flux object behind a deploy: its health expressions, and the edits that go to it.

use serde_json::{Value, json};

use super::controller::{Controller, EXPRESSIONS_SINCE, last_to_serve};
use super::expression::{self, DefaultTests, HealthCheck};
use crate::base::memo::Memo;
use crate::manifest::{Edit, FieldChange, Object, field, to_yaml};
use crate::model::finding::Safety;
use crate::model::release::{Id, Release, WaitSetup, Waiter};
use crate::waiter::Remedy;
use crate::waiter::readiness::{HealthExprs, Judgement};

pub struct FluxOwner<'r> {
    pub release: &'r Release<'r>,
    waiter: Waiter,
    object: Option<&'r Object>,
    /// Null if no owner is known.
    pub spec: &'r Value,
    expressions: HealthExprs,
    pub controller: Controller,
    /// Generated `healthCheckExprs` entries, keyed by the first object of a kind.
    checks: Memo<(Id, DefaultTests), Result<HealthCheck, String>>,
}

/// Whether a HelmRelease needs `waitStrategy: poller` added for expressions to apply, and how safe adding it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Poller {
    InPlace,
    Add(Safety),
}

impl<'r> FluxOwner<'r> {
    pub fn new(release: &'r Release<'r>, setup: &'r WaitSetup) -> Self {
        let object = setup.owner.as_ref();
        let mut controller = Controller::near(release, setup.waiter, object);
        controller.version = setup.controller.clone().or(controller.version);
        Self {
            release,
            waiter: setup.waiter,
            object,
            spec: setup.owner_spec(),
            expressions: HealthExprs::new(&setup.owner_spec()["healthCheckExprs"]),
            controller,
            checks: Memo::default(),
        }
    }

    /// The verdict of the expression for the object's kind, or else of `otherwise`.
    pub fn judge(&self, object: &Value, otherwise: impl FnOnce() -> Judgement) -> Option<Judgement> {
        match self.expressions.judge(object).filter(|_| !self.controller.is_before(EXPRESSIONS_SINCE)) {
            Some(judgement) => judgement.ok(),
            None => Some(otherwise()),
        }
    }

    pub fn governs(&self, id: Id) -> bool {
        let object = self.release.object(id);
        self.expressions.position(object.group(), object.kind()).is_some()
    }

    /// Adds the expression for the object's kind, unless `standard` is `None`, and the poller strategy.
    pub fn remedy(&self, id: Id, standard: Option<DefaultTests>, poller: Poller) -> Remedy {
        let kind = if self.waiter == Waiter::FluxHelm { "HelmRelease" } else { "Kustomization" };
        if self.controller.is_before(EXPRESSIONS_SINCE) {
            return Remedy::advice(format!(
                "This controller is older than 1.5, so a {kind} has no `healthCheckExprs`. Upgrade Flux, or deploy the \
                 object from a {kind} that does not wait."
            ));
        }
        if let Some(owner) = self.object.filter(|owner| last_to_serve(owner).is_some()) {
            return Remedy::advice(format!(
                "A {kind} of `{}` has no `healthCheckExprs`. Move {owner} to the stable API version, or deploy the \
                 object from a {kind} that does not wait.",
                owner.api_version()
            ));
        }
        let check = match standard.map(|standard| self.check(id, standard)).transpose() {
            Ok(check) => check,
            Err(why) => {
                let other_way = format!(" Deploy the object from a {kind} that does not wait.");
                let other_way = if standard == Some(DefaultTests::Catalogue) { "" } else { &other_way };
                return Remedy::advice(format!("No expression is offered, because {why}.{other_way}"));
            }
        };
        let mut spec = json!({});
        if poller != Poller::InPlace {
            spec["waitStrategy"] = json!({"name": "poller"});
        }
        if let Some(check) = &check {
            spec["healthCheckExprs"] = json!([check.entry]);
        }
        let snippet = to_yaml(&json!({"spec": spec}));
        if check.is_some() && self.governs(id) && poller != Poller::Add(Safety::Unsafe) {
            let help = format!(
                "The {kind} has an expression for this kind already, and waitlint never overwrites one. Work these fields into it."
            );
            return Remedy { snippet: Some(snippet), ..Remedy::advice(help) };
        }
        let Some(owner) = self.object else {
            let help = format!(
                "Add these fields to the {kind} that deploys it. `waitlint check --fix --flux-object FILE` does that."
            );
            return Remedy { snippet: Some(snippet), ..Remedy::advice(help) };
        };

        let (mut edits, mut fields, mut safety) = (Vec::new(), Vec::new(), Safety::Safe);
        if let Poller::Add(risk) = poller {
            edits.push(Edit::set(owner, field!["spec", "waitStrategy", "name"], "poller".into()));
            fields.push("`waitStrategy: poller`".to_owned());
            safety = risk;
        }
        if let Some(check) = check.filter(|_| !self.governs(id)) {
            edits.push(Edit {
                object: owner.clone(),
                field: field!["spec", "healthCheckExprs"],
                change: FieldChange::Append(check.entry),
            });
            fields.push(format!("a health expression for {}", self.release.object(id).kind()));
            safety = safety.max(check.safety);
        }
        let remedy = Remedy { snippet: Some(snippet), ..Remedy::advice(format!("Add these fields to {owner}.")) };
        remedy.with_fix(format!("give {owner} {}", fields.join(" and ")), safety, edits)
    }

    fn check(&self, id: Id, standard: DefaultTests) -> Result<HealthCheck, String> {
        let first = self.release.first_of_kind(id);
        self.checks.get(&(first, standard), || expression::for_kind(self.release, self.waiter, first, standard))
    }
}
