//! Each waiter's verdict, where no real tool is at hand to ask.

use crate::{check_table, object, yaml};

const ALL: [&str; 6] = [
    "/waiters/helm3",
    "/waiters/helm4",
    "/waiters/flux-helm",
    "/waiters/flux-kustomize",
    "/waiters/argocd",
    "/waiters/kapp",
];

#[test]
fn waiters_differ_on_built_in_kinds() {
    let table = "
pass pass pass wait wait wait    | apps/v1/Deployment | spec: {paused: true}
wait fail fail fail fail fail    | apps/v1/Deployment | status: {observedGeneration: 1, conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}
wait wait wait wait wait wait    | apps/v1/Deployment | status: {observedGeneration: 1, conditions: [{type: ReplicaFailure, status: 'True'}]}
pass wait wait wait pass wait    | apps/v1/DaemonSet | spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 1, desiredNumberScheduled: 2, numberReady: 2}
pass pass pass pass wait wait    | apps/v1/StatefulSet | spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 1}
pass wait wait wait fail pass    | apps/v1/ReplicaSet | status: {observedGeneration: 1, conditions: [{type: ReplicaFailure, status: 'True'}]}
pass pass wait wait wait wait    | batch/v1/Job | status: {startTime: '2025-01-01T00:00:00Z', active: 1}
pass pass wait wait pass wait    | batch/v1/Job | status: {startTime: '2025-01-01T00:00:00Z', conditions: [{type: Suspended, status: 'False'}]}
pass pass pass pass fail pass    | batch/v1/CronJob | status: {lastScheduleTime: '2025-02-01T00:00:00Z', lastSuccessfulTime: '2025-01-01T00:00:00Z'}
wait pass pass pass pass pass    | v1/Pod | status: {phase: Succeeded}
wait pass pass pass fail fail    | v1/Pod | status: {phase: Failed}
wait fail fail fail wait wait    | v1/Pod | metadata: {creationTimestamp: '2020-01-01T00:00:00Z'}, status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}
wait wait wait wait wait wait    | v1/Pod | metadata: {creationTimestamp: '2999-01-01T00:00:00Z'}, status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}
wait pass pass pass wait wait    | v1/Service | spec: {type: LoadBalancer, clusterIP: 10.0.0.1}
pass pass pass pass wait wait    | v1/Service | spec: {type: LoadBalancer, clusterIP: 10.0.0.1, externalIPs: [192.0.2.1]}
pass pass pass pass wait pass    | networking.k8s.io/v1/Ingress | status: {loadBalancer: {}}
wait wait wait wait fail pass    | v1/PersistentVolumeClaim | status: {phase: Lost}
pass pass pass pass wait wait    | apiregistration.k8s.io/v1/APIService | status: {conditions: [{type: Available, status: 'False'}]}
pass fail fail fail fail wait    | apiextensions.k8s.io/v1/CustomResourceDefinition | status: {conditions: [{type: NamesAccepted, status: 'False'}]}
pass wait wait wait wait wait    | v1/ConfigMap | metadata: {deletionTimestamp: '2025-01-01T00:00:00Z'}
pass wait wait wait pass pass    | example.com/v1/Widget | status: {conditions: [{type: Ready, status: 'False'}]}
pass pass pass pass pass fail    | kappctrl.k14s.io/v1alpha1/App | status: {observedGeneration: 1, conditions: [{type: ReconcileFailed, status: 'True'}]}
";
    check_table(&ALL, &[], table);
}

#[test]
fn argo_cd_s_scripts_are_known_by_the_nearest_sample() {
    let table = "
wait | cert-manager.io/v1/Certificate |
wait | cert-manager.io/v1/Certificate | status: {conditions: [{type: Issuing, status: 'True'}, {type: Ready, status: 'False'}]}
fail | cert-manager.io/v1/Certificate | status: {conditions: [{type: Ready, status: 'False', reason: Expired}]}
pass | cert-manager.io/v1/Certificate | status: {revision: 4, conditions: [{type: Ready, status: 'True'}]}
fail | serving.knative.dev/v1/Service | status: {conditions: [{type: Ready, status: 'False', reason: RevisionMissing}]}
wait | serving.knative.dev/v1/Service | status: {conditions: [{type: Ready, status: Unknown, reason: RevisionMissing}]}
pass | serving.knative.dev/v1/Route | status: {conditions: [{type: Ready, status: 'False'}]}
wait | unheard.cnrm.cloud.google.com/v1/Thing | status: {conditions: [{type: Ready, status: 'False'}]}
";
    check_table(&["/waiters/argocd"], &[], table);
}

#[test]
fn scripts_in_argocd_cm_come_first() {
    let settings = yaml(
        r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm}
data:
  resource.customizations.health.networking.k8s.io_Ingress: 'return {status = "Healthy"}'
  resource.customizations.health.PersistentVolumeClaim: 'hs = {} hs.status = "Healthy" return hs'
  resource.customizations.health.example.com_Widget: 'if obj.status.up then return {status = "Healthy"} end'
  resource.customizations: |
    "*.wild.example/*": {health.lua: 'if obj.status.up then return {status = "Healthy"} end'}
    a.wild.example/Exact: {health.lua: 'return {status = "Healthy"}'}
    example.com/Gadget: {ignoreDifferences: "jsonPointers: [/spec]"}
"#,
    );
    let table = "
pass | networking.k8s.io/v1/Ingress | status: {loadBalancer: {}}
pass | v1/PersistentVolumeClaim | status: {phase: Pending}
wait | example.com/v1/Widget | status: {phase: Pending}
pass | example.com/v1/Widget | status: {phase: Ready}
fail | b.wild.example/v1/Thing | status: {phase: Failed}
pass | a.wild.example/v1/Exact | status: {phase: Failed}
pass | example.com/v1/Gadget | status: {phase: Failed}
";
    check_table(&["/waiters/argocd"], &[settings], table);
}

#[test]
fn kapp_follows_the_first_wait_rule_that_matches() {
    let config = object(
        "kapp.k14s.io/v1alpha1/Config",
        "waitRules: [
          {resourceMatchers: [{andMatcher: {matchers: [{customResourceMatcher: {}}, {hasAnnotationMatcher: {keys: [a]}},
             {notMatcher: {matcher: {emptyFieldMatcher: {path: [spec, list, {allIndexes: true}, x]}}}}]}}],
           conditionMatchers: [{type: Up, status: 'True', success: true, supportsObservedGeneration: true}]},
          {resourceMatchers: [{apiGroupKindMatcher: {apiGroup: example.com, kind: Widget}},
             {apiVersionKindMatcher: {apiVersion: v1, kind: Pod}}],
           supportsObservedGeneration: true,
           conditionMatchers: [{type: Ready, status: 'True', success: true}, {type: Dead, status: 'True', failure: true}]}]",
    );
    let table = "
wait | example.com/v1/Widget |
wait | example.com/v1/Widget | status: {conditions: [{type: Ready, status: 'True'}]}
pass | example.com/v1/Widget | status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}
fail | example.com/v1/Widget | status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}, {type: Dead, status: 'True'}]}
wait | v1/Pod | status: {phase: Succeeded}
pass | example.com/v1/Gadget | metadata: {annotations: {a: b}}, spec: {list: [{}]}
wait | example.com/v1/Gadget | metadata: {annotations: {a: b}}, spec: {list: [{x: 1}]}, status: {conditions: [{type: Up, status: 'True'}]}
pass | example.com/v1/Gadget | metadata: {annotations: {a: b}}, spec: {list: [{x: 1}]}, status: {conditions: [{type: Up, status: 'True', observedGeneration: 1}]}
pass | apps/v1/Deployment | metadata: {annotations: {kapp.k14s.io/apps-v1-deployment-wait-minimum-replicas-available: 50%}}, spec: {replicas: 4}, status: {observedGeneration: 1, replicas: 4, updatedReplicas: 4, availableReplicas: 2}
";
    check_table(&["/waiters/kapp"], &[config], table);
}
