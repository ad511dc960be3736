//! A HelmRelease or Kustomization as these rules read it.

use serde_json::Value;

use crate::catalog::expr::Expr;
use crate::catalog::group_of;
use crate::manifest::{FieldPath, Fields, Object, field};
use crate::model::finding::{Finding, Label, Rule};
use crate::model::release::{Release, WaitSetup, Waiter};
use crate::waiter::flux::{Controller, is_applied_early};

/// The example of a rule: a Kustomization with `wait: true`, whose `spec` goes on with the given lines.
macro_rules! waiting_kustomization {
    ($rest:literal) => {
        $crate::model::finding::Example {
            waiter: $crate::model::release::Waiter::FluxKustomize,
            manifest: concat!(
                "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  wait: true",
                $rest
            ),
        }
    };
}
pub(super) use waiting_kustomization;

#[derive(Clone, Copy)]
pub struct FluxObject<'a> {
    pub object: &'a Object,
    pub waiter: Waiter,
}

/// An entry of `healthCheckExprs`.
#[derive(Clone, Copy)]
pub struct HealthEntry<'a> {
    pub subject: FluxObject<'a>,
    pub index: usize,
    pub value: &'a Value,
}

/// The HelmReleases and Kustomizations in a release, plus an owner that no deploy contains, as with `--flux-object`.
pub fn subjects<'a>(release: &Release<'a>) -> impl Iterator<Item = FluxObject<'a>> + use<'a> {
    let owners = release.unit.setups.iter().filter_map(|setup| setup.owner.as_ref());
    let apart: Vec<&Object> =
        owners.filter(|it| release.look_up(it.group(), it.kind(), it.name(), it.namespace()).is_none()).collect();
    release.objects().iter().chain(apart).filter_map(|object| {
        let waiter = WaitSetup::owned_by(object)?.waiter;
        matches!(waiter, Waiter::FluxHelm | Waiter::FluxKustomize).then_some(FluxObject { object, waiter })
    })
}

/// The expression in a field, unless it is absent or holds an unsubstituted `${variable}`.
pub fn expression(field: &Value) -> Option<Expr> {
    field.as_str().filter(|text| !text.is_empty() && !text.contains("${")).map(Expr::from)
}

/// The entries that Flux evaluates.
pub fn entries_in_use<'a>(release: &Release<'a>) -> Vec<HealthEntry<'a>> {
    subjects(release).flat_map(FluxObject::entries).filter(|entry| entry.why_unused(release).is_none()).collect()
}

impl<'a> FluxObject<'a> {
    pub fn entries(self) -> impl Iterator<Item = HealthEntry<'a>> {
        let listed = self.object["spec"]["healthCheckExprs"].items().iter().enumerate();
        listed.map(move |(index, value)| HealthEntry { subject: self, index, value })
    }

    /// A finding at a field, with the rule's own severity.
    pub fn finding(self, rule: &'static Rule, field: FieldPath, note: &str, message: String) -> Finding {
        let finding = Finding::new(rule, rule.severity, Label::new(self.object, field, note), message);
        Finding { waiters: vec![self.waiter], ..finding }
    }
}

impl<'a> HealthEntry<'a> {
    pub fn group(self) -> &'a str {
        group_of(self.value)
    }

    /// Empty if the entry covers its whole API group.
    pub fn kind(self) -> &'a str {
        self.value["kind"].text()
    }

    /// The kind that the entry covers, or else its API version, for messages.
    pub fn covered(self) -> &'a str {
        if self.kind().is_empty() { self.value["apiVersion"].text() } else { self.kind() }
    }

    pub fn field(self, key: &str) -> FieldPath {
        field!["spec", "healthCheckExprs", self.index, key]
    }

    pub fn test(self, key: &str) -> Option<Expr> {
        expression(&self.value[key])
    }

    pub fn tests(self) -> impl Iterator<Item = (&'static str, Expr)> + use<'a> {
        ["inProgress", "failed", "current"].into_iter().filter_map(move |key| Some((key, self.test(key)?)))
    }

    /// If Flux never evaluates this entry, the reason as a clause, and the advice.
    pub fn why_unused(self, release: &Release) -> Option<(&'static str, &'static str)> {
        let (object, spec) = (self.subject.object, &self.subject.object["spec"]);
        if self.subject.waiter == Waiter::FluxHelm {
            let cause = Controller::near(release, Waiter::FluxHelm, Some(object)).legacy_cause(spec)?;
            return Some((cause, "Set `waitStrategy.name: poller`, under helm-controller 1.5 or later."));
        }
        let covers =
            |check: &Value| group_of(check) == self.group() && (self.kind().is_empty() || check["kind"] == self.kind());
        let acts_as_other = !spec["serviceAccountName"].is_null() || !spec["kubeConfig"].is_null();
        let is_waited = spec["wait"].is_true() || is_applied_early(self.kind());
        if !is_waited && !spec["healthChecks"].items().iter().any(covers) {
            Some(("it waits for no such object", "Set `wait: true`, or name the object in `healthChecks`."))
        } else if (self.group(), self.kind()) == ("batch", "Job") && !acts_as_other {
            Some((
                "Flux's own reader for Jobs outranks it",
                "Remove the entry, and choose the Jobs to wait for with `healthChecks`.",
            ))
        } else {
            None
        }
    }
}
