//! Whole reports, so that a review of a snapshot is a review of the wording.

use crate::refuted::{CERTIFICATE, SERVICE, application, ingress};
use crate::repository::{GATEWAY, Repository, kustomization};

const PAUSED: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports}
spec:
  paused: true
  selector: {matchLabels: {app: reports}}
  template:
    metadata: {labels: {app: reports}}
    spec:
      containers: [{name: main, image: example.com/reports}]
";

const STATEFUL: &str = "---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes:
        - {name: uploads, persistentVolumeClaim: {claimName: uploads}}
      containers:
        - name: main
          image: example.com/web
          volumeMounts: [{name: uploads, mountPath: /uploads}]
";

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_repository_of_a_cluster_has_its_error_first_and_its_notes_last() {
    let owners = application("shop") + &kustomization("reports", "./work", "wait: true\ntargetNamespace: work");
    let shop = [CERTIFICATE, SERVICE, &ingress("shop", "edge"), &ingress("admin", "edge")].concat();
    let repository =
        Repository::new(&[("owners/all.yaml", &owners), ("shop/all.yaml", &shop), ("work/all.yaml", PAUSED)]);
    insta::assert_snapshot!(repository.waitlint(&["check", "."]).stdout);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn a_lone_chart_gets_one_cure_for_all_tools() {
    let repository = Repository::new(&[]).with_chart("shop", &[GATEWAY, STATEFUL, SERVICE].concat());
    insta::assert_snapshot!(repository.waitlint(&["check", "."]).stdout);
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn the_tenant_gateway_is_told_with_all_that_it_holds_up() {
    insta::assert_snapshot!(Repository::from_fixture("tenant-gateway-tree").waitlint(&["check", "."]).stdout);
}
