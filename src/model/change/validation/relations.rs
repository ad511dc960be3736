//! The API server's rules between fields that `schemas/kinds/rules.yaml` names, and cannot spell out.

use foldhash::HashSet;
use serde_json::Value;

use super::placeholders::holds_placeholder;
use super::{BorrowedStep, Validator, Violation, ViolationKind, is_placeholder, is_stated, is_surely_stated};
use crate::catalog::schema::{Relation, ValueFormat};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::change::resources::{exceeds, quantity};
use crate::model::change::size::MAX_ANNOTATION_BYTES;
use crate::model::release::selector;

const MAX_USER_PRIORITY: i64 = 1_000_000_000;
const DEFAULT_PROGRESS_DEADLINE: i64 = 600;

/// For each type of Secret, the keys that it needs: one of each list.
const SECRET_KEYS: [(&str, &[&[&str]]); 5] = [
    ("kubernetes.io/tls", &[&["tls.crt"], &["tls.key"]]),
    ("kubernetes.io/dockerconfigjson", &[&[".dockerconfigjson"]]),
    ("kubernetes.io/dockercfg", &[&[".dockercfg"]]),
    ("kubernetes.io/basic-auth", &[&["username", "password"]]),
    ("kubernetes.io/ssh-auth", &[&["ssh-privatekey"]]),
];

impl<'v> Validator<'v> {
    pub(super) fn relation(&mut self, value: &'v Value, relation: Relation) {
        match relation {
            Relation::AnnotationSize => self.annotation_size(value),
            Relation::DaemonRollout => self.daemon_rollout(value),
            Relation::Definition => self.definition(value),
            Relation::DeploymentRollout => self.deployment_rollout(value),
            Relation::IngressClass => self.ingress_class(value),
            Relation::IpBlock => self.ip_block(value),
            Relation::LimitRange => self.limit_range(value),
            Relation::LoneWildcard => self.lone_wildcard(value),
            Relation::Pod => self.pod(value),
            Relation::Priority => self.priority(value),
            Relation::Resources => self.resources(value),
            Relation::Secret => self.secret(value),
            Relation::Service => self.service(value),
            Relation::Workload => self.workload(value),
        }
    }

    /// `tail` leads from the value at hand to the field, and `predicate` follows that field's name.
    fn conflict(&mut self, tail: FieldPath, label: &'static str, predicate: &str, help: &str) {
        let place = self.path().join(tail);
        let cause = format!("`{place}` {predicate}");
        self.report(Violation::new(ViolationKind::Value, place, label, cause).help(help));
    }

    fn annotation_size(&mut self, annotations: &Value) {
        let size: usize = annotations.entries().map(|(key, value)| key.len() + value.text().len()).sum();
        if size > MAX_ANNOTATION_BYTES {
            let predicate = format!("holds {size} bytes, and may hold {MAX_ANNOTATION_BYTES}");
            self.conflict(field![], "too large", &predicate, "Move the text to a ConfigMap.");
        }
    }

    fn workload(&mut self, spec: &Value) {
        let (own, labels) = (spec.at("selector"), spec.at("template").at("metadata").at("labels"));
        let label = |key: &str| labels.get(key).map(Fields::text);
        if own.at("matchLabels").entries().next().is_none() && own.at("matchExpressions").items().is_empty() {
            return self.at(BorrowedStep::Key("selector"), |this| this.absent(&["matchLabels", "matchExpressions"]));
        }
        if !selector::matches(own, label) && !holds_placeholder(own) && !holds_placeholder(labels) {
            let cause = "its selector does not match the labels of its own pods".to_owned();
            let kind = if labels.is_object() { ViolationKind::Value } else { ViolationKind::Absence };
            let violation = Violation::new(kind, field!["spec", "selector"], "matches no pod of its own", cause);
            self.report(violation.help("Give the pod template each label that the selector names."));
        }
        let deadline = match spec.at("progressDeadlineSeconds") {
            Value::Null if self.object.kind() == "Deployment" => Some(DEFAULT_PROGRESS_DEADLINE),
            stated => stated.as_i64(),
        };
        if let Some((ready, deadline)) = spec.at("minReadySeconds").as_i64().zip(deadline).filter(|it| it.0 >= it.1) {
            let predicate = format!("is {ready}, and must be less than `progressDeadlineSeconds`, which is {deadline}");
            self.conflict(field!["minReadySeconds"], "too long", &predicate, "Raise `progressDeadlineSeconds`.");
        }
    }

    fn pod(&mut self, spec: &Value) {
        let claims = self.object["spec"].at("volumeClaimTemplates").items().iter().map(|claim| claim.at("metadata"));
        let volumes: HashSet<&str> =
            spec.at("volumes").items().iter().chain(claims).map(|volume| volume.at("name").text()).collect();
        let mut names = HashSet::default();
        for list in ["containers", "initContainers"] {
            for (position, container) in spec.at(list).items().iter().enumerate() {
                let name = container.at("name").text();
                if !names.insert(name) {
                    let predicate = format!("is `{name}`, which another container has too");
                    self.conflict(field![list, position, "name"], "repeated", &predicate, "Rename one of the two.");
                }
                for (index, mount) in container.at("volumeMounts").items().iter().enumerate() {
                    let volume = mount.at("name").text();
                    if !volumes.contains(volume) && !volumes.iter().chain([&volume]).any(|it| is_placeholder(it)) {
                        self.unknown_volume(field![list, position, "volumeMounts", index], name, volume);
                    }
                }
                let ports = container.at("ports").items().iter().filter(|_| spec.at("hostNetwork").is_true());
                for (index, port) in ports.enumerate().filter(|_| list == "containers") {
                    let both = port["hostPort"].as_i64().zip(port["containerPort"].as_i64());
                    if both.is_some_and(|(outer, inner)| outer != 0 && outer != inner) {
                        let place = field![list, position, "ports", index, "hostPort"];
                        let predicate = "must equal `containerPort`, since `hostNetwork` is set";
                        self.conflict(place, "not allowed", predicate, "Remove `hostPort`.");
                    }
                }
            }
        }
    }

    fn unknown_volume(&mut self, tail: FieldPath, container: &str, volume: &str) {
        let cause = format!("`{container}` mounts the volume `{volume}`, which the pod does not have");
        let violation = Violation::new(ViolationKind::Absence, self.path().join(tail), "no such volume", cause);
        // Older servers check only the pods of a StatefulSet, and a webhook may add a volume to a pod before that.
        let may_be_added = match self.object.kind() {
            "StatefulSet" => self.kubernetes_minor.is_none_or(|minor| minor < 34),
            kind => kind == "Pod",
        };
        let condition = may_be_added.then_some("no webhook adds that volume");
        self.report(Violation { condition, ..violation }.help("Add the volume, or drop the mount."));
    }

    fn resources(&mut self, resources: &Value) {
        for (name, request) in resources.at("requests").entries() {
            let limit = resources.at("limits").at(name);
            let place = || field!["requests", name.as_str()];
            let is_extended = name.contains('/') && !name.contains("kubernetes.io/") || name.starts_with("hugepages-");
            // A limit that is there with no value is zero.
            let is_blank = resources.at("limits").get(name).is_some_and(Value::is_null);
            // The server rounds each amount up to a thousandth before it compares them.
            let rounded = |value: &Value| quantity(value).map(|amount| (amount * 1000.0 - 1e-6).ceil() / 1000.0);
            match (rounded(request), rounded(limit).or(is_blank.then_some(0.0))) {
                (Some(amount), Some(most)) if exceeds(amount, most) => {
                    let predicate =
                        format!("is {}, which is more than its limit, {}", self.shown(request), self.shown(limit));
                    self.conflict(place(), "above the limit", &predicate, "Lower the request, or raise the limit.");
                }
                (Some(amount), most)
                    if is_extended && (limit.is_null() || most.is_some_and(|it| exceeds(it, amount))) =>
                {
                    let predicate = "needs an equal limit, since that resource cannot be overcommitted";
                    self.conflict(place(), "not allowed", predicate, "Give the same amount under `limits`.");
                }
                _ => {}
            }
        }
    }

    fn deployment_rollout(&mut self, update: &Value) {
        if is_zero(&update["maxSurge"]) && is_zero(&update["maxUnavailable"]) {
            let predicate = "may not be 0 while `maxSurge` is 0";
            self.conflict(field!["maxUnavailable"], "not allowed", predicate, "Raise one of the two.");
        }
    }

    fn daemon_rollout(&mut self, update: &Value) {
        let (surge, unavailable) = (&update["maxSurge"], &update["maxUnavailable"]);
        if !holds_placeholder(update) && (surge.is_null() || is_zero(surge)) == is_zero(unavailable) {
            let predicate = "must have exactly one of `maxSurge` and `maxUnavailable` above 0";
            self.conflict(field![], "not allowed", predicate, "Set both. Their defaults are 0 and 1.");
        }
    }

    fn service(&mut self, spec: &'v Value) {
        let ports = spec.at("ports").items();
        let mut names = HashSet::default();
        for (index, port) in ports.iter().enumerate().filter(|_| ports.len() > 1) {
            let name = port.at("name");
            if !is_stated(name) {
                let place = self.path().join(field!["ports", index]);
                let cause = format!("`{place}` lacks `name`, which each port needs once there are several");
                self.report(Violation::new(ViolationKind::Absence, place, "incomplete", cause).help("Name each port."));
            } else if !names.insert(name) {
                let predicate = format!("is `{}`, which another port has too", name.text());
                self.conflict(field!["ports", index, "name"], "repeated", &predicate, "Rename one of the two.");
            }
        }
    }

    fn ingress_class(&mut self, ingress: &Value) {
        let (class, annotated) =
            (&ingress["spec"]["ingressClassName"], &ingress["metadata"]["annotations"]["kubernetes.io/ingress.class"]);
        if is_surely_stated(class) && is_surely_stated(annotated) && class != annotated {
            let predicate = "differs from the annotation `kubernetes.io/ingress.class`";
            self.conflict(field!["spec", "ingressClassName"], "not allowed", predicate, "Remove the annotation.");
        }
    }

    fn ip_block(&mut self, block: &Value) {
        let Some(whole) = ValueFormat::network(block["cidr"].text()) else { return };
        for (index, part) in block["except"].items().iter().enumerate() {
            let is_outside =
                |part: ipnet::IpNet| !whole.contains(&part.network()) || part.prefix_len() <= whole.prefix_len();
            if ValueFormat::network(part.text()).is_some_and(is_outside) {
                let predicate = format!("is `{}`, and must be a part of `{whole}`", part.text());
                self.conflict(field!["except", index], "not allowed", &predicate, "Remove it, or widen `cidr`.");
            }
        }
    }

    fn limit_range(&mut self, item: &Value) {
        let order = ["min", "defaultRequest", "default", "max"];
        for (position, lower) in order.iter().enumerate() {
            for (name, amount) in item[lower].entries() {
                let is_less = |upper: &&&str| {
                    quantity(amount).zip(quantity(&item[upper][name])).is_some_and(|(own, most)| exceeds(own, most))
                };
                if let Some(upper) = order[position + 1..].iter().find(is_less) {
                    let predicate = format!("is more than that under `{upper}`");
                    self.conflict(field![*lower, name.as_str()], "too large", &predicate, "Correct one of the two.");
                }
            }
        }
    }

    fn lone_wildcard(&mut self, list: &Value) {
        if list.items().len() > 1 && list.texts().any(|item| item == "*") {
            self.conflict(field![], "not allowed", "may have nothing beside `*`", "Remove the other items.");
        }
    }

    fn priority(&mut self, class: &Value) {
        if class["value"].as_i64() > Some(MAX_USER_PRIORITY) && !self.object.name().starts_with("system-") {
            let predicate = format!("is {}, and must be at most {MAX_USER_PRIORITY}", class["value"]);
            self.conflict(field!["value"], "too large", &predicate, "Lower it.");
        }
    }

    fn secret(&mut self, secret: &Value) {
        let keys = || secret["data"].entries().chain(secret["stringData"].entries()).map(|(key, _)| key.as_str());
        let needed = SECRET_KEYS.iter().filter(|(name, _)| secret["type"] == *name).flat_map(|(_, needed)| *needed);
        let earlier = self.found.len();
        for choices in needed.filter(|choices| !keys().any(|key| choices.contains(&key) || is_placeholder(key))) {
            self.at(BorrowedStep::Key("data"), |this| this.absent(choices));
        }
        let account = "kubernetes.io/service-account.name";
        if secret["type"] == "kubernetes.io/service-account-token"
            && !is_stated(&secret["metadata"]["annotations"][account])
        {
            let annotations =
                |this: &mut Self| this.at(BorrowedStep::Key("annotations"), |this| this.absent(&[account]));
            self.at(BorrowedStep::Key("metadata"), annotations);
        }
        for violation in self.found.iter_mut().skip(earlier) {
            violation.cause += &format!(", since `type` is `{}`", secret["type"].text());
        }
    }

    fn definition(&mut self, crd: &Value) {
        let spec = &crd["spec"];
        let name = format!("{}.{}", spec["names"]["plural"].text(), spec["group"].text());
        if name != self.object.name() && !is_placeholder(&name) && !is_placeholder(self.object.name()) {
            let predicate = format!("must be `{name}`, after its plural and its group");
            self.conflict(field!["metadata", "name"], "not allowed", &predicate, "Correct one of the three.");
        }
        let stored = spec["versions"].items().iter().filter(|version| version["storage"].is_true()).count();
        if stored != 1 && !spec["versions"].items().iter().any(|version| version["storage"].is_string()) {
            let predicate = format!("has {stored} versions with `storage: true`, and must have one");
            self.conflict(field!["spec", "versions"], "not allowed", &predicate, "Mark just the version to store.");
        }
    }
}

fn is_zero(count_or_percent: &Value) -> bool {
    *count_or_percent == 0
        || count_or_percent.text().strip_suffix('%').is_some_and(|digits| digits.parse() == Ok(0_u32))
}
