//! Deploys that look refused or stuck and are not, each beside a twin that is.

use serde_json::{Value, json};

use super::{Change, after, flow, hook, namespace, node, on, quota, running};
use crate::harness::{Build, HOOK, NONE, deployment, faults, job, object, secret, widget, workload};

const REFUSED: [&str; 1] = ["error refused-pod Deployment/web"];
const STUCK: [&str; 1] = ["error stuck-rollout Deployment/web"];
const UNPLACED: [&str; 1] = ["error unplaced-pod Deployment/web"];

/// A Deployment whose pods each request this much CPU.
fn web(replicas: u64, cpu: &str) -> Value {
    running(deployment("web"), &format!("resources: {{requests: {{cpu: {cpu}}}}}"))
        .with("spec.replicas", replicas.into())
}

fn recreated(workload: Value) -> Value {
    workload.with("spec.strategy.type", "Recreate".into())
}

fn range(item: &str) -> Value {
    object("v1", "LimitRange", "range").with("spec.limits", json!([flow(item)]))
}

fn anti_affinity(workload: Value, fields: &str) -> Value {
    let term = flow(&format!(
        "{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: web}}}}, {fields}}}"
    ));
    workload.pod("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", json!([term]))
}

#[test]
fn a_default_that_is_written_out_is_no_change() {
    let binding = |group: &str| {
        object("rbac.authorization.k8s.io/v1", "RoleBinding", "b")
            .with("roleRef", json!({"apiGroup": group, "kind": "Role", "name": "view"}))
    };
    let probe = |fields: &str| running(job("seed"), &format!("livenessProbe: {{httpGet: {{port: 80}}, {fields}}}"));
    let frozen = |key: &str, value: &str| secret("key").with("immutable", true.into()).with(key, flow(value));
    for (old, new) in [
        (binding(""), binding("rbac.authorization.k8s.io")),
        (secret("key").with("type", "".into()), secret("key").with("type", "Opaque".into())),
        (job("seed").pod("serviceAccount", "web".into()), job("seed").pod("serviceAccountName", "web".into())),
        (probe(""), probe("periodSeconds: 10, initialDelaySeconds: 0")),
        (running(job("seed"), ""), running(job("seed"), "tty: false")),
        (frozen("data", "{a: eA==, b: eg==}"), frozen("data", "{a: eA==}").with("stringData.b", "z".into())),
        (frozen("stringData", "{a: x, b: z}"), frozen("stringData", "{a: x}")),
    ] {
        assert_eq!(after(&[old]).faults("helm3", std::slice::from_ref(&new)), NONE, "{new}");
    }
    let plain = || running(job("seed"), "");
    for new in [plain().pod("serviceAccount", "web".into()), running(job("seed"), "tty: true")] {
        assert_eq!(after(&[plain()]).faults("helm3", &[new]), ["error immutable-field Job/seed"]);
    }
}

#[test]
fn a_field_that_is_never_stored_cannot_have_changed() {
    let faults = |field: &str| {
        let [old, new] = ["a", "b"].map(|value| running(job("seed"), &format!("{field}: {value}")));
        after(&[old]).faults("flux-kustomize", &[new])
    };
    assert!(faults("workDir").iter().all(|fault| !fault.contains("immutable-field")));
    assert_eq!(faults("workingDir"), ["error immutable-field Job/seed"]);
}

#[test]
fn a_changed_value_is_shown_unless_it_may_be_a_secret() {
    let message = |old: Value, new: Value| after(&[old]).findings("helm4", &[new])[0]["message"].to_string();
    let sized = |size: &str| running(job("seed"), &format!("resources: {{limits: {{memory: {size}}}}}"));
    assert!(message(sized("3Gi"), sized("10Gi")).contains("memory` (3Gi → 10Gi)"));
    let with_variable = |value: &str| running(job("seed"), &format!("env: [{{name: A, value: {value}}}]"));
    assert!(!message(with_variable("hunter1"), with_variable("hunter2")).contains("hunter"));
}

#[test]
fn a_new_ciphertext_may_hold_the_old_value() {
    let frozen = |text: &str| {
        secret("key").with("immutable", true.into()).with("stringData.a", format!("ENC[AES256_GCM,data:{text}]").into())
    };
    assert_eq!(
        after(&[frozen("AA")]).faults("flux-kustomize", &[frozen("BB")]),
        ["warning immutable-field Secret/key"]
    );
}

/// The Widget's CRD, with this schema for `spec.field`.
fn crd_with(field: Value) -> Value {
    let root = json!({"type": "object", "properties": {"spec": {"type": "object", "properties": {"field": field}}}});
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": root}});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets.example.com")
        .with("spec", flow("{group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}"))
        .with("spec.versions", json!([version]))
}

#[test]
fn only_server_side_apply_refuses_a_list_for_a_string_with_a_format() {
    let is_refused = |schema: &str, waiter: &str| {
        let objects = [crd_with(flow(schema)), widget().with("spec.field", flow("[soon]"))];
        on(&[]).faults(waiter, &objects).contains(&"error refused-object Widget/zed".to_owned())
    };
    let time = "{type: string, format: date-time}";
    assert!(!is_refused(time, "helm3") && is_refused(time, "flux-kustomize"));
    assert!(is_refused("{type: string}", "helm3"));
}

#[test]
fn combinators_refuse_only_what_every_apply_would() {
    let is_refused = |schema: &str, value: &str| {
        let objects = [crd_with(flow(schema)), widget().with("spec.field", flow(value))];
        on(&[]).faults("helm4", &objects).contains(&"error refused-object Widget/zed".to_owned())
    };
    let either = "{type: object, properties: {a: {type: string, nullable: true}, b: {type: string}}, \
        oneOf: [{required: [a]}, {required: [b]}]}";
    assert!(!is_refused(either, "{a: null}") && is_refused(either, "{a: p, b: q}"));
    let steps = "{type: number, multipleOf: 2.5}";
    assert!(!is_refused(steps, "4") && !is_refused(steps, "7.5") && is_refused(steps, "3"));
}

#[test]
fn more_values_or_a_webhook_may_mend_only_what_is_missing() {
    let webhook = flow(
        "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: defaults},
          webhooks: [{name: defaults.example.com, sideEffects: None, admissionReviewVersions: [v1],
            clientConfig: {url: 'https://defaults.example.com'},
            rules: [{apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: ['*']}]}]}",
    );
    let severity = |check: &str, value: &str| {
        let fields = "properties: {a: {type: integer}, b: {type: integer}, c: {type: integer, default: 5}}";
        let crd = crd_with(flow(&format!("{{type: object, {fields}, {check}}}")));
        let faults = on(&[]).faults("helm4", &[crd, webhook.clone(), widget().with("spec.field", flow(value))]);
        faults.iter().find_map(|it| it.strip_suffix(" refused-object Widget/zed")).unwrap_or("none").to_owned()
    };
    let rule = |text: &str| format!("x-kubernetes-validations: [{{rule: '{text}'}}]");
    for (check, wrong, incomplete) in [
        ("oneOf: [{required: [a]}, {required: [b]}]".to_owned(), "{a: 1, b: 2}", "{}"),
        (rule("has(self.a) != has(self.b)"), "{a: 1, b: 2}", "{}"),
        (rule("self.a <= self.b"), "{a: 2, b: 1}", "{a: 2, b: 0}"),
        (rule("self.a <= self.c"), "{a: 9, c: 5}", "{a: 9}"),
    ] {
        assert_eq!([severity(&check, wrong), severity(&check, incomplete)], ["error", "warning"], "{check}");
    }
    assert_eq!(severity("not: {required: [a, b]}", "{a: 1, b: 2}"), "error");
}

#[test]
fn a_transition_rule_compares_typed_values() {
    let is_refused = |schema: &str, rule: &str, old: &str, new: &str| {
        let crd = crd_with(flow(schema).with("x-kubernetes-validations", json!([{"rule": rule}])));
        let [old, new] = [old, new].map(|value| [crd.clone(), widget().with("spec.field", flow(value))]);
        after(&old).faults("helm3", &new).contains(&"error immutable-field Widget/zed".to_owned())
    };
    let set = "{type: array, x-kubernetes-list-type: set, items: {type: string}}";
    let map = "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], \
        items: {type: object, required: [a], properties: {a: {type: string}}}}";
    let (duration, time) = ("{type: string, format: duration}", "{type: string, format: date-time}");
    for (schema, old, same, other) in [
        (set, "[a, b]", "[b, a]", "[a, c]"),
        (map, "[{a: p}, {a: q}]", "[{a: q}, {a: p}]", "[{a: q}]"),
        (duration, "1h", "60m", "2h"),
        (time, "2024-01-01T01:00:00+01:00", "2024-01-01T00:00:00Z", "2024-01-01T01:00:00Z"),
        ("{type: object, properties: {a: {type: string}}}", "{a: p}", "{a: p, stray: q}", "{a: q}"),
    ] {
        assert!(!is_refused(schema, "self == oldSelf", old, same), "{same}");
        assert!(is_refused(schema, "self == oldSelf", old, other), "{other}");
    }
    assert!(is_refused("{type: array, items: {type: string}}", "self == oldSelf", "[a, b]", "[b, a]"));
    assert!(!is_refused(duration, "self >= oldSelf", "9h", "10h"));
    assert!(is_refused(duration, "self >= oldSelf", "10h", "9h"));
}

#[test]
fn a_limit_that_the_revision_drops_holds_up_no_workload() {
    for limit in [range("{type: Container, max: {cpu: 1}}"), quota("{requests.cpu: 1}")] {
        let change = |old: Value| Change { cluster: vec![limit.clone()], ..after(&[old, web(1, "1")]) };
        assert_eq!(change(limit.clone()).faults("helm4", &[web(1, "2")]), NONE);
        let kept = limit.clone().annotated("helm.sh/resource-policy", "keep");
        assert_eq!(change(kept).faults("helm4", &[web(1, "2")]), REFUSED);
    }
}

#[test]
fn helm_3_passes_with_all_but_max_unavailable() {
    let (under_quota, few_nodes) = (on(&[quota("{requests.cpu: 3}")]), on(&[node("a"), node("b"), node("c")]));
    assert_eq!(under_quota.faults("helm3", &[web(4, "1")]), NONE);
    assert_eq!(under_quota.faults("helm3", &[web(5, "1")]), REFUSED);
    assert_eq!(under_quota.faults("helm4", &[web(4, "1")]), REFUSED);
    assert_eq!(few_nodes.faults("helm3", &[web(4, "3")]), NONE);
    assert_eq!(few_nodes.faults("helm4", &[web(4, "3")]), UNPLACED);
    let upgrade = Change { before: Some(vec![web(4, "750m")]), ..under_quota };
    assert_eq!(upgrade.findings("helm3", &[web(4, "1")])[0]["severity"], "warning");
}

#[test]
fn a_quota_charges_what_the_server_charges() {
    let limited = |name: &str| json!({"name": name, "image": "example.com/app", "resources": {"limits": {"cpu": 1}}});
    let pair = recreated(deployment("web")).pod("containers", json!([limited("main"), limited("side")]));
    let cluster = on(&[quota("{limits.cpu: 1500m, limits.example.com/gpu: 0}")]);
    assert_eq!(cluster.faults("helm4", std::slice::from_ref(&pair)), REFUSED);
    assert_eq!(cluster.faults("helm4", &[pair.pod("resources", flow("{limits: {cpu: 1}}"))]), NONE);

    let with_device = running(recreated(deployment("web")), "resources: {limits: {cpu: 1, example.com/gpu: 1}}");
    let for_tests = with_device.clone().with("metadata.name", "test".into()).annotated(HOOK, "test");
    assert_eq!(cluster.faults("helm4", &[for_tests, with_device]), NONE);
}

#[test]
fn a_daemon_set_is_charged_for_the_nodes_that_take_it() {
    let agent =
        |cpu: &str| running(workload("DaemonSet", "agent"), &format!("resources: {{requests: {{cpu: {cpu}}}}}"));
    let cluster = on(&[node("node-a"), node("node-b"), quota("{requests.cpu: 2}")]);
    let release = |zone: &str| [agent("1").pod("nodeSelector.zone", zone.into()), recreated(web(1, "1"))];
    assert_eq!(cluster.faults("helm4", &release("b")), NONE);
    assert_eq!(cluster.faults("helm4", &release("a")), REFUSED);

    let full = vec![quota("{requests.cpu: 10}").with("status.used", flow("{requests.cpu: 10}"))];
    let shrinks = Change { cluster: full, ..after(&[agent("1")]) };
    assert_eq!(shrinks.faults("helm4", &[agent("500m"), web(1, "2")]), ["warning refused-pod Deployment/web"]);
}

#[test]
fn a_range_for_pods_bounds_their_sums_and_compares_nothing_else() {
    let containers = flow(
        "[{name: main, image: app, resources: {requests: {cpu: 500m}}}, \
          {name: side, image: app, resources: {requests: {cpu: 50m}, limits: {cpu: 100m}}}]",
    );
    let uneven = [deployment("web").pod("containers", containers)];
    assert_eq!(on(&[range("{type: Pod, max: {cpu: 4}}")]).faults("helm4", &uneven), NONE);
    assert_eq!(on(&[range("{type: Pod, max: {cpu: 50m}}")]).faults("helm4", &uneven), REFUSED);
}

#[test]
fn pod_security_reads_a_pod_as_it_is_stored() {
    let restricted = on(&[namespace("{pod-security.kubernetes.io/enforce: restricted}")]);
    let hardened = running(
        deployment("web"),
        "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, runAsNonRoot: true, \
         runAsUser: 7, seccompProfile: {type: RuntimeDefault}}",
    );
    let errors = |key: &str, value: &str| {
        let found = restricted.faults("helm3", &[hardened.clone().pod(key, flow(value))]);
        found.into_iter().filter(|line| line.starts_with("error")).collect::<Vec<String>>()
    };
    assert_eq!(errors("volumes", "[{name: tmp, emptyDir: {}, sizeLimit: 1Gi}]"), NONE);
    assert_eq!(errors("volumes", "[{name: tmp, nfs: {server: files, path: /}}]"), REFUSED);
    for overridden in ["{runAsNonRoot: false}", "{runAsUser: 0}", "{seccompProfile: {type: Unconfined}}"] {
        assert_eq!(errors("securityContext", overridden), REFUSED, "{overridden}");
    }
}

#[test]
fn an_anti_affinity_for_other_pods_leaves_the_replicas_together() {
    let faults_of = |fields: &str| on(&[node("a"), node("b")]).faults("helm4", &[anti_affinity(web(3, "1"), fields)]);
    assert_eq!(faults_of("namespaceSelector: {matchLabels: {team: other}}"), NONE);
    assert_eq!(faults_of("mismatchLabelKeys: [tenant]"), NONE);
    assert_eq!(faults_of("namespaceSelector: {}"), UNPLACED);
}

#[test]
fn only_a_rollout_onto_the_same_nodes_needs_a_spare_pod() {
    let change = Change { cluster: vec![quota("{requests.cpu: 2}")], ..after(&[web(1, "1")]) };
    assert_eq!(change.faults("helm4", &[web(2, "1")]), NONE);
    assert_eq!(change.faults("helm4", &[web(2, "1").pod("hostname", "next".into())]), STUCK);
    assert_eq!(faults("helm4", &[quota("{requests.cpu: 1}"), web(1, "1")]), ["warning stuck-rollout Deployment/web"]);

    let pinned = |name: &str| {
        running(deployment("web"), "ports: [{containerPort: 80, hostPort: 80}]").pod("nodeName", name.into())
    };
    assert_eq!(after(&[pinned("a")]).faults("helm4", &[pinned("b")]), NONE);
    assert_eq!(after(&[pinned("a")]).faults("helm4", &[pinned("a").pod("hostname", "next".into())]), STUCK);
}

#[test]
fn the_pod_finds_its_node_among_many_groups() {
    let pool = |number: u64| node(&format!("node-{number}")).with("metadata.labels.pool", format!("p{number}").into());
    let cluster = on(&(0..20).map(pool).collect::<Vec<Value>>());
    let in_pools = |pools: &str| {
        let terms = flow(&format!("[{{matchExpressions: [{{key: pool, operator: In, values: {pools}}}]}}]"));
        let field = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms";
        cluster.faults("helm4", &[recreated(web(2, "3")).pod(field, terms)])
    };
    assert_eq!(in_pools("[p3, p19]"), NONE);
    assert_eq!(in_pools("[p3, p3, p20]"), UNPLACED);
    assert_eq!(cluster.faults("helm4", &[recreated(web(20, "3"))]), NONE);
    assert_eq!(cluster.faults("helm4", &[recreated(web(21, "3"))]), UNPLACED);
}

#[test]
fn a_job_needs_no_probe_but_that_which_starts_a_sidecar() {
    let probe = "{httpGet: {port: http}}";
    let seed = || hook("seed", "pre-install");
    assert_eq!(faults("helm4", &[running(seed(), &format!("readinessProbe: {probe}, startupProbe: {probe}"))]), NONE);
    let sidecar = flow(&format!("[{{name: side, image: app, restartPolicy: Always, startupProbe: {probe}}}]"));
    assert_eq!(faults("helm4", &[seed().pod("initContainers", sidecar)]), ["error pod-never-starts Job/seed"]);
}

#[test]
fn a_pod_that_mounts_nothing_needs_no_volume() {
    let late = secret("key").annotated(HOOK, "post-install");
    let unmounted = deployment("web").pod("volumes", flow("[{name: key, secret: {secretName: key}}]"));
    assert_eq!(faults("helm4", &[unmounted, late.clone()]), NONE);
    assert_eq!(faults("helm4", &[deployment("web").mounting("key"), late]), ["error deadlock Deployment/web"]);
}

#[test]
fn argo_cd_keeps_the_fields_that_its_settings_ignore() {
    let seed = |user: u64| {
        job("seed")
            .pod("securityContext.runAsUser", user.into())
            .annotated("argocd.argoproj.io/sync-options", "RespectIgnoreDifferences=true")
    };
    let faults_with = |key: &str, text: &str| {
        let settings = object("v1", "ConfigMap", "argocd-cm").with("data", json!({key: text}));
        after(&[seed(1)]).faults("argocd", &[settings, seed(2)])
    };
    let (prefix, rule) = ("resource.customizations.ignoreDifferences", "jsonPointers: [/spec/template]");
    assert_eq!(faults_with(&format!("{prefix}.batch_Job"), rule), NONE);
    assert_eq!(faults_with(&format!("{prefix}.all"), rule), NONE);
    assert_eq!(faults_with("resource.customizations", &format!("batch/*: {{ignoreDifferences: '{rule}'}}")), NONE);
    assert_eq!(faults_with(&format!("{prefix}.apps_Deployment"), rule), ["error immutable-field Job/seed"]);
}

#[test]
fn the_default_project_keeps_the_wildcards_that_an_apply_leaves_out() {
    let faults_of = |name: &str, spec: &str| {
        let application = object("argoproj.io/v1alpha1", "Application", "shop")
            .with("spec.project", name.into())
            .with("spec.source", flow("{repoURL: 'https://git.example.com/shop', chart: shop, targetRevision: '1'}"))
            .with("spec.destination", flow("{server: 'https://kubernetes.default.svc', namespace: shop}"));
        faults("argocd", &[object("argoproj.io/v1alpha1", "AppProject", name).with("spec", flow(spec)), application])
    };
    assert_eq!(faults_of("default", "{}"), NONE);
    assert_eq!(faults_of("default", "{destinations: []}"), ["error refused-object Application/shop"]);
    assert_eq!(faults_of("retail", "{}"), ["error refused-object Application/shop"]);
}
