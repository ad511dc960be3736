//! Is the pod placed, and can its rollout move?

use serde_json::{Value, json};

use super::{Change, claim, flow, hook, mounting, node, on, quota, running};
use crate::harness::{
    Build, HOOK, NONE, deployment, faults, object, rendered, secret, storage_class, volume_claim, workload,
};

const UNPLACED: [&str; 1] = ["error unplaced-pod Deployment/web"];
const STUCK: [&str; 1] = ["error stuck-rollout Deployment/web"];

fn two_nodes() -> Change {
    on(&[node("node-a"), node("node-b")])
}

fn apart(replicas: u64, topology: &str) -> Value {
    let term = json!({"topologyKey": topology, "labelSelector": {"matchLabels": {"app": "web"}}});
    deployment("web")
        .with("spec.replicas", replicas.into())
        .pod("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution", json!([term]))
}

#[test]
fn a_pod_needs_a_node_with_its_labels_and_its_size() {
    let affinity = "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [b]}]}]}}}";
    for web in [
        deployment("web").pod("nodeSelector", flow("{disk: ssd}")),
        deployment("web").pod("affinity", flow(affinity)),
        deployment("web")
            .pod("topologySpreadConstraints", flow("[{topologyKey: rack, whenUnsatisfiable: DoNotSchedule}]")),
        running(deployment("web"), "resources: {requests: {memory: 9Gi}}"),
        running(deployment("web"), "resources: {limits: {example.com/gpu: 1}}"),
        apart(3, "kubernetes.io/hostname"),
        apart(2, "zone"),
    ] {
        assert!(two_nodes().faults("helm4", std::slice::from_ref(&web)).contains(&UNPLACED[0].to_owned()), "{web}");
    }
    let fits =
        running(deployment("web"), "resources: {requests: {memory: 7Gi}}").pod("nodeSelector", flow("{zone: a}"));
    assert_eq!(two_nodes().faults("helm4", &[fits]), NONE);
    assert_eq!(
        two_nodes().faults("helm4", &[workload("DaemonSet", "web").pod("nodeSelector", flow("{disk: ssd}"))]),
        NONE
    );
}

#[test]
fn a_cloud_may_add_the_node() {
    let cloud = on(&[node("node-a").with("spec.providerID", "aws:///a/i-1".into())]);
    assert_eq!(
        cloud.faults("helm4", &[deployment("web").pod("nodeSelector", flow("{disk: ssd}"))]),
        ["warning unplaced-pod Deployment/web"]
    );
}

#[test]
fn a_cordoned_node_comes_back() {
    let cordoned =
        node("node-a").with("spec.taints", flow("[{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]"));
    assert_eq!(on(&[cordoned]).faults("helm4", &[deployment("web")]), NONE);
}

#[test]
fn a_rollout_sticks_on_the_last_node_or_the_last_of_a_quota() {
    let large = running(deployment("web").with("spec.replicas", 2.into()), "resources: {requests: {cpu: 3}}");
    assert_eq!(two_nodes().faults("helm4", std::slice::from_ref(&large)), STUCK);
    assert_eq!(on(&[quota("{requests.cpu: 8}")]).faults("helm4", std::slice::from_ref(&large)), STUCK);
    assert_eq!(on(&[quota("{requests.cpu: 9}")]).faults("helm4", std::slice::from_ref(&large)), NONE);
    assert_eq!(
        two_nodes().faults("helm4", &[large.with("spec.strategy.rollingUpdate.maxUnavailable", "50%".into())]),
        NONE
    );
    assert_eq!(two_nodes().faults("helm4", &[apart(1, "kubernetes.io/hostname")]), NONE);
    assert_eq!(faults("helm4", &[apart(2, "kubernetes.io/hostname")]), ["warning stuck-rollout Deployment/web"]);
}

#[test]
fn a_daemon_set_cannot_surge_onto_its_own_port() {
    let agent =
        running(workload("DaemonSet", "agent"), "ports: [{containerPort: 9100}]").pod("hostNetwork", true.into());
    assert_eq!(faults("helm4", std::slice::from_ref(&agent)), NONE);
    let surging = agent.with("spec.updateStrategy.rollingUpdate", flow("{maxSurge: 1, maxUnavailable: 0}"));
    assert_eq!(faults("helm4", &[surging]), ["error stuck-rollout DaemonSet/agent"]);
}

#[test]
fn a_claim_is_contended_only_where_pods_can_part() {
    let (web, data) = (mounting(deployment("web"), "data"), claim("data", "ReadWriteOnce"));
    assert_eq!(faults("helm4", &[web.clone(), claim("data", "ReadWriteOncePod")]), STUCK);
    assert_eq!(faults("helm4", &[web.clone(), claim("data", "ReadWriteMany")]), NONE);
    assert_eq!(faults("helm4", &[web.clone(), data.clone().with("spec.storageClassName", "local-path".into())]), NONE);
    assert_eq!(on(&[node("node-a")]).faults("helm4", &[web.clone(), data.clone()]), NONE);
    let release =
        [web.with("spec.strategy.type", "Recreate".into()), data, mounting(hook("backup", "pre-upgrade"), "data")];
    assert_eq!(faults("helm4", &release), ["warning unplaced-pod Job/backup"]);
}

#[test]
fn the_cure_is_unsafe_and_is_one_that_the_server_takes() {
    let release = [mounting(deployment("web"), "data"), claim("data", "ReadWriteOnce")];
    let strategy = |args: &str| rendered(args, &release)[0]["spec"]["strategy"].clone();
    assert_eq!(strategy("helm3"), Value::Null);
    assert_eq!(strategy("helm3 --unsafe-fixes"), flow("{type: Recreate}"));
    assert_eq!(strategy("helm4 --unsafe-fixes")["rollingUpdate"], flow("{maxSurge: 0, maxUnavailable: 1}"));
}

#[test]
fn a_claim_template_needs_a_default_class() {
    let db = [workload("StatefulSet", "db").with("spec.volumeClaimTemplates", json!([volume_claim("data")]))];
    let class = storage_class("disk");
    assert_eq!(on(std::slice::from_ref(&class)).faults("helm4", &db), ["error unplaced-pod StatefulSet/db"]);
    assert_eq!(
        on(&[class.annotated("storageclass.kubernetes.io/is-default-class", "true")]).faults("helm4", &db),
        NONE
    );
}

#[test]
fn a_required_affinity_needs_the_pod_that_it_names() {
    let beside = |app: &str, events: &str| {
        let terms = json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": app}}}]);
        let affinity = json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}});
        let hook = hook("migrate", events).with("spec.template.spec.affinity", affinity);
        faults("helm3", &[hook, deployment("web")])
    };
    assert_eq!(beside("web", "pre-install"), ["warning deadlock Job/migrate"]);
    assert_eq!(beside("web", "post-install"), NONE);
    assert_eq!(beside("elsewhere", "pre-install"), NONE);
}

#[test]
fn a_claim_that_something_else_binds_needs_no_pod() {
    let claim = volume_claim("disk").with("spec.storageClassName", "manual".into());
    let volume = object("v1", "PersistentVolume", "disk").with(
"spec", flow("{storageClassName: manual, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /disk}}"));
    let imported = claim.clone().annotated("cdi.kubevirt.io/storage.bind.immediate.requested", "true");
    assert_eq!(faults("helm3", &[claim.clone(), volume]), NONE);
    assert_eq!(faults("helm3", &[imported]), NONE);
    assert_eq!(faults("helm3", &[claim]), ["warning unbound-claim PersistentVolumeClaim/disk"]);
}

#[test]
fn a_daemon_set_that_no_node_may_take_gets_no_error() {
    let key = secret("key").annotated(HOOK, "post-install");
    let on_system = |system: &str| {
        let selector = json!({"kubernetes.io/os": system});
        let daemons = workload("DaemonSet", "agent").mounting("key").with("spec.template.spec.nodeSelector", selector);
        faults("helm3", &[daemons, key.clone()])
    };
    assert_eq!(on_system("linux"), ["error deadlock DaemonSet/agent"]);
    assert_eq!(on_system("windows"), ["warning deadlock DaemonSet/agent"]);
}
