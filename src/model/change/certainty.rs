//! How sure is it that the API server meets a violation? What is read is not always all that is sent.

use serde_json::Value;

use super::validation::{UNKNOWN_FIELD, Violation, ViolationKind, WRONG_TYPE};
use super::{Obstacle, ObstacleFinder, Occasion, RefusedUnder};
use crate::manifest::{FieldPath, Fields, Object, Step};
use crate::model::needs::plural;
use crate::model::release::Id;
use crate::model::release::pods::Pods;

const ADMISSION: &str = "admissionregistration.k8s.io";

const UNLESS_LOOKED_UP: &str = "`lookup` leaves that so";
const UNLESS_FILLED_IN: &str = "no value fills that in";

/// The kinds that deploy the folders of a repository.
const FOLDER_OWNERS: [(&str, &str); 3] = [
    ("kustomize.toolkit.fluxcd.io", "Kustomization"),
    ("argoproj.io", "Application"),
    ("argoproj.io", "ApplicationSet"),
];

/// YAML 1.1 reads these as booleans, and kustomize as strings.
const WORDS: [&str; 6] = ["y", "n", "yes", "no", "on", "off"];

impl ObstacleFinder<'_, '_> {
    pub(super) fn weigh(&self, id: Id, violation: Violation) -> Option<Obstacle> {
        let (object, is_missing) = (self.release.object(id), violation.kind == ViolationKind::Absence);
        let is_blank = is_missing || violation.field.find(object.value()).is_some_and(Value::is_null);
        let build = self.release.unit.build;
        // A stand-in may be behind any value, and behind the lack of one.
        let is_made_up = !self.release.unit.stand_ins.is_empty() && violation.label != UNKNOWN_FIELD;
        let may_be_filled_in = is_blank && (build.lacks_values || self.is_left_undeployed());
        if build.has_failed || is_made_up || may_be_filled_in || is_missing && self.is_laid_over(object) {
            return None;
        }
        let written = written_at(object, &violation.field);
        // The server lets an object keep much that it would refuse in a new one.
        let is_kept = violation.kind != ViolationKind::Shape
            && self.release.previous(id).is_some_and(|old| is_unchanged(&violation.field, old, object));
        let doubts = [
            (self.is_left_undeployed(), "it is deployed as it stands"),
            (build.lacks_values, "the values that are not in sight leave that so"),
            (is_blank && self.may_get_more_values(object), UNLESS_FILLED_IN),
            (build.looks_up && (is_blank || violation.kind == ViolationKind::Value), UNLESS_LOOKED_UP),
            (self.may_miss_variable(&written), "no variable in the cluster overrides that default"),
            // A strategic merge drops each field of its object that is written with no value.
            (build.is_patched && is_blank && !is_missing && !written.contains(':'), "no patch drops that empty field"),
            (is_missing && self.is_mutated(id), "no mutating webhook mends that"),
            (is_missing && may_be_there_already(object), "the cluster does not have the object already"),
            (self.may_adapt_to_openshift(object, &violation.field), "the chart renders so on OpenShift too"),
        ];
        let doubt = doubts.into_iter().find_map(|(applies, condition)| applies.then_some(condition));
        let obstacle = self.as_kustomize_reads(violation.into_obstacle(), object, &written).perhaps_if(doubt);
        // Whoever installs a chart mends all that its defaults leave blank in one place, its values.
        let lacks_input = matches!(doubt, Some(UNLESS_LOOKED_UP | UNLESS_FILLED_IN));
        let obstacle =
            if lacks_input { obstacle.shared(format!("the values of {}", self.release.unit.name)) } else { obstacle };
        Some(if is_kept { obstacle.on(Occasion::Creation) } else { obstacle })
    }

    /// Whether Flux or Argo CD deploys this repository, and nothing is seen to deploy these files. They may be patches
    /// or test data, or get their values from an owner that could not be followed.
    fn is_left_undeployed(&self) -> bool {
        *self.is_left_undeployed.get_or_init(|| {
            let (release, unit) = (self.release, self.release.unit);
            let is_outside = |owner: &Object| release.find(owner.group(), owner.kind(), owner.name(), None).is_empty();
            let has_owners =
                FOLDER_OWNERS.iter().any(|(group, kind)| unit.other_objects.of_kind(group, kind).any(is_outside));
            has_owners && !unit.has_owner()
        })
    }

    /// Whether it is meant to change a part of an object that is there already.
    fn is_laid_over(&self, object: &Object) -> bool {
        let has = |key: &str, word: &str| object.annotation(key).is_some_and(|it| it.to_lowercase().contains(word));
        // A whole workload that has lost one of these still has the other.
        let is_part_of_workload = object.group() == "apps"
            && object["spec"].entries().next().is_some()
            && object["spec"]["selector"].is_null()
            && Pods::of(object).is_none_or(|pods| pods.labels().is_null());
        let only_marks = self.release.unit.has_owner()
            && object.value().entries().all(|(key, _)| matches!(key.as_str(), "apiVersion" | "kind" | "metadata"))
            && ["labels", "annotations"].iter().any(|key| object["metadata"][key].is_object());
        has("kustomize.toolkit.fluxcd.io/ssa", "merge")
            || has("argocd.argoproj.io/sync-options", "validate=false")
            || (is_part_of_workload || only_marks) && object.template().is_none()
    }

    /// Whether it is of a chart that was rendered here, and that whoever installs it may give more values.
    fn may_get_more_values(&self, object: &Object) -> bool {
        let unit = self.release.unit;
        object.template().is_some() && unit.release.is_some() && !unit.has_owner()
    }

    /// Whether a variable's default was taken, where the cluster may hold variables that are not in sight.
    fn may_miss_variable(&self, written: &str) -> bool {
        let has_default = written.split("${").skip(1).any(|rest| rest.contains('=') || rest.contains(":-"));
        let mut setups = self.release.unit.setups.iter();
        has_default && setups.any(|setup| setup.owner_spec()["postBuild"]["substituteFrom"].is_array())
    }

    /// Many charts leave parts of a security context out where they find OpenShift's APIs.
    fn may_adapt_to_openshift(&self, object: &Object, field: &FieldPath) -> bool {
        let kinds = [("route.openshift.io", "Route"), ("security.openshift.io", "SecurityContextConstraints")];
        object.template().is_some()
            && field.0.contains(&Step::from("securityContext"))
            && kinds.iter().any(|(group, kind)| self.release.all_known(group, kind).next().is_some())
    }

    /// Weighs a number or a boolean where a string must be, which kustomize may well have made a string.
    fn as_kustomize_reads(&self, obstacle: Obstacle, object: &Object, line: &str) -> Obstacle {
        let value = obstacle.field.find(object.value()).filter(|value| value.is_boolean() || value.is_number());
        let Some(value) = value.filter(|_| obstacle.label == WRONG_TYPE) else { return obstacle };
        let written = line.rsplit([' ', ':']).next().unwrap_or_default().to_lowercase();
        if value.is_boolean() && obstacle.cause.ends_with("a string") && WORDS.contains(&written.as_str()) {
            let help = format!("Put it in quotes, since YAML reads `{written}` as a boolean.");
            return Obstacle { refused_under: RefusedUnder::UnquotedWord, ..obstacle }.help(help);
        }
        // A patch's value takes the quotes of the one that it replaces, and kustomize reads its words as strings too.
        let is_written_here = line.contains("${") || written.parse::<Value>().is_ok_and(|it| it == *value);
        let has_quoted = |key: &String| {
            object.text().is_some_and(|text| ["\"", "'"].iter().any(|quote| text.contains(&format!("{key}: {quote}"))))
        };
        let may_be_quoted =
            value.is_boolean() || matches!(obstacle.field.0.last(), Some(Step::Key(key)) if has_quoted(key));
        let is_in_doubt = self.release.unit.build.is_patched && !is_written_here && may_be_quoted;
        obstacle.perhaps_if(is_in_doubt.then_some("kustomize does not quote the value as it patches it"))
    }

    /// Whether a mutating webhook or policy in sight takes objects of this kind.
    fn is_mutated(&self, id: Id) -> bool {
        let (release, object) = (self.release, self.release.object(id));
        let resource = plural(release, id);
        let takes = |rule: &Value| {
            rule["apiGroups"].texts().any(|group| group == "*" || group == object.group())
                && rule["resources"].texts().any(|listed| matches!(listed, "*" | "*/*") || listed == resource)
        };
        let webhook_takes = |webhook: &Value| {
            let filled_in = release.settings.catalog.webhook_rules(webhook["name"].text()).unwrap_or_default();
            webhook["rules"].items().iter().chain(filled_in.items()).any(takes)
        };
        let mut configurations = release.all_known(ADMISSION, "MutatingWebhookConfiguration");
        let mut policies = release.all_known(ADMISSION, "MutatingAdmissionPolicy");
        configurations.any(|it| it["webhooks"].items().iter().any(webhook_takes))
            || policies.any(|it| it["spec"]["matchConstraints"]["resourceRules"].items().iter().any(takes))
            || object.is("", "Pod") && self.unless_mutated().is_some()
    }
}

/// The text of a field: its key, with its value if that is a scalar on the same line.
fn written_at(object: &Object, field: &FieldPath) -> String {
    let place = object.locate(field);
    place.and_then(|place| Some(place.source.text().get(place.span.clone())?.to_owned())).unwrap_or_default()
}

/// What a cluster comes with is often changed by applying a part of it.
fn may_be_there_already(object: &Object) -> bool {
    let key = "kustomize.toolkit.fluxcd.io/prune";
    object.template().is_none()
        && (object.namespace() == Some("kube-system") || object.annotation(key).or(object.label(key)).is_some())
}

/// Whether both revisions have the same value at `field`, or where they lack it, around it.
fn is_unchanged(field: &FieldPath, old: &Object, new: &Object) -> bool {
    let mut prefixes = (0..=field.0.len()).rev().map(|length| FieldPath(field.0[..length].to_vec()));
    let present = prefixes.find_map(|path| Some((path.find(new.value())?, path.find(old.value()))));
    present.is_some_and(|(now, before)| before == Some(now))
}
