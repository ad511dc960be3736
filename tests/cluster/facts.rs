//! `waitlint facts` reads a cluster, and offline `check` acts on what it wrote.

use std::fs;

use serde_json::{Value, json};

use crate::objects::*;
use crate::running::assert_says;
use crate::support::cluster::{Cluster, Namespace};
use crate::support::{Ran, run};

fn facts(namespace: &Namespace, args: &[&str]) -> (Value, Ran) {
    let ran = run(namespace.waitlint(&["facts"]).args(args), "").expect_code(0);
    (serde_yaml::from_str(&ran.stdout).unwrap(), ran)
}

fn ingress_class(name: &str, controller: &str) -> Value {
    object("networking.k8s.io/v1", "IngressClass", name, json!({"controller": controller}))
}

fn controller(name: &str, image: &str, args: &[&str]) -> Value {
    let env = json!([{"name": "TOKEN", "value": "hunter2"}]);
    let containers = json!([{"name": "manager", "image": image, "args": args, "env": env}]);
    with(deployment(name), "spec/template/spec/containers", containers)
}

/// One test, since it needs a whole cluster to itself.
#[test]
#[ignore = "needs the tools of scripts/test"]
fn facts_follow_the_cluster() {
    let cluster = Cluster::start(&[]);
    let ns = cluster.namespace("facts");
    let classes =
        json!({"GatewayClass": [], "IngressClass": [], "PriorityClass": [], "RuntimeClass": [], "StorageClass": []});
    let bare = json!({
        "version": 3, "kubernetes": "1.34.3", "classes": classes, "volumeClasses": [], "crds": {},
        "aggregatedGroups": [],
    });
    // The server may still be creating its own namespaces.
    let mut first = facts(&ns, &[]).0;
    first.as_object_mut().unwrap().remove("allNamespaces");
    assert_eq!(first, bare);

    furnish(&ns);
    let (young, ran) = facts(&ns, &[]);
    assert_eq!(young["addresses"], json!([{"kind": "Ingress", "class": "kong", "published": true}]));
    assert_says(&ran, "no Service without a class has an address, but none has waited 5m");

    let file = ns.folder.join("facts.yaml");
    let (_, printed) = facts(&ns, &["--settled=0"]);
    facts(&ns, &["--settled=0", "--output", file.to_str().unwrap()]);
    assert_eq!(fs::read_to_string(&file).unwrap(), printed.stdout);
    let digest = printed.stdout.split(' ').find(|word| word.starts_with("allNamespaces=")).unwrap();
    let steady = printed.stdout.replace(digest, "allNamespaces=DIGEST").replace(&ns.name, "facts");
    insta::assert_snapshot!(steady, @r#"
    # Cluster facts, from `waitlint facts`. What is not listed here is unknown.
    version: 3
    kubernetes: "1.34.3"
    classes:
      GatewayClass: []
      IngressClass:
      - name: kong
        default: true
      - name: kong-internal
      - name: unused
      PriorityClass: []
      RuntimeClass: []
      StorageClass:
      - name: nfs
      - name: standard
        default: true
        waitsForConsumer: true
    addresses:
    - kind: Ingress
      class: kong
      published: true
    - kind: Ingress
      class: kong-internal
      published: false
    - kind: Service
      published: false
    controllers:
      KongPlugin.configuration.konghq.com: 2
    flux:
      helmController: "1.4.2"
      kustomizeController: "1.7.1"
      useHelm3Defaults: true
    volumeClasses: []
    allNamespaces:
    - default
    - facts
    - kube-node-lease
    - kube-public
    - kube-system
    aggregatedGroups: []
    crds:
      KongPlugin.configuration.konghq.com:
        plural: kongplugins
        versions:
        - {names: [v1], subresource: true, status: {conditions: array, observedGeneration: integer}}
      Note.example.com:
        plural: notes
        versions:
        - {names: [v1]}
    # As written, so that corrections can be kept: kubernetes=607b1f9b classes=654ae535 addresses=afd83136 controllers=e7c06205 flux=44ccd1c6 volumeClasses=4f53cda1 allNamespaces=DIGEST aggregatedGroups=4f53cda1 crds=7ba6ec65
    "#);

    let user = ns.user("narrow", json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["list"]}]));
    let (narrow, ran) = facts(&ns, &["--settled=0", "--kubeconfig", user.to_str().unwrap()]);
    assert_eq!((&narrow["addresses"], &narrow["flux"]["helmController"]), (&young["addresses"], &json!("1.4.2")));
    assert_eq!((&narrow["classes"], &narrow["crds"]), (&json!({"GatewayClass": []}), &json!(null)));
    assert_says(&ran, "left unknown: no right to list storageclasses.storage.k8s.io");

    let check = || crate::facts_file::findings(Some(&file), "helm3", &[load_balancer("front")]);
    assert_eq!(check(), ["error optional-status"]);
    ns.set_status("service/front", address());
    facts(&ns, &["--output", file.to_str().unwrap()]);
    assert_eq!(check(), [""; 0]);

    cluster.stop_api_server();
    let before = fs::read(&file).unwrap();
    run(&mut ns.waitlint(&["facts", "--output", file.to_str().unwrap()]), "").expect_code(2);
    assert_eq!(fs::read(&file).unwrap(), before);
}

fn furnish(ns: &Namespace) {
    let gates = ["--feature-gates=OOMWatch=true,UseHelm3Defaults=true", "--token=hunter2"];
    let kong = "ingress-controllers.konghq.com/kong";
    applied(
        ns,
        &[
            annotated(
                storage_class("standard", "WaitForFirstConsumer"),
                "storageclass.kubernetes.io/is-default-class",
                "true",
            ),
            storage_class("nfs", "Immediate"),
            annotated(ingress_class("kong", kong), "ingressclass.kubernetes.io/is-default-class", "true"),
            ingress_class("kong-internal", kong),
            ingress_class("unused", "k8s.io/ingress-nginx"),
            ingress("served", "kong"),
            ingress("neglected", "kong"),
            ingress("inside", "kong-internal"),
            load_balancer("front"),
            crd("configuration.konghq.com", "KongPlugin", Some(conditions_schema())),
            crd("example.com", "Note", None),
            controller("helm", "ghcr.io/fluxcd/helm-controller:v1.4.2@sha256:0", &gates),
            controller("helm-shard", "ghcr.io/fluxcd/helm-controller:v1.5.0", &[]),
            controller("kustomize", "mirror.example.com:5000/fluxcd/kustomize-controller:v1.7.1-fips", &[]),
            controller("rancher", "rancher/helm-controller:v0.15.0", &[]),
        ],
    );
    ns.set_status("ingress/served", address());
}
