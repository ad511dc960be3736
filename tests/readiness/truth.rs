//! `state`: by the object's own tests, by the catalogue, and by conventions.

use crate::check_table;

#[test]
fn known_kinds_are_judged_by_their_entries() {
    let table = r#"
ready   | v1/ConfigMap |
pending | v1/ConfigMap | metadata: {deletionTimestamp: '2025-01-01T00:00:00Z'}
ready   | v1/Service | spec: {type: NodePort}
pending | apps/v1/Deployment | spec: {replicas: 0}
ready   | apps/v1/Deployment | spec: {replicas: 0}, status: {observedGeneration: 1}
pending | apps/v1/Deployment | metadata: {generation: 2}, status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
pending | apps/v1/Deployment | metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}
pending | apps/v1/DaemonSet | status: {desiredNumberScheduled: 0}
ready   | apps/v1/StatefulSet | spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {observedGeneration: 1, replicas: 3, readyReplicas: 3, updatedReplicas: 1}
pending | v1/Pod | status: {phase: Running, containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]}
pending | cert-manager.io/v1/Certificate | metadata: {generation: 2}, status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}
pending | serving.knative.dev/v1/Service | status: {conditions: [{type: Ready, status: 'False', reason: RevisionMissing}]}
pending | serving.knative.dev/v1/Service | status: {latestCreatedRevisionName: v2, conditions: [{type: ConfigurationsReady, status: 'True'}, {type: Ready, status: 'False', reason: RevisionMissing, message: 'Revision "v2" referenced in traffic not found.'}]}
failed  | serving.knative.dev/v1/Service | status: {conditions: [{type: Ready, status: 'False', reason: RevisionFailed}]}
ready   | cilium.io/v2/CiliumNetworkPolicy |
failed  | cilium.io/v2/CiliumClusterwideNetworkPolicy | status: {conditions: [{type: Valid, status: 'False'}]}
ready   | k8s.mariadb.com/v1alpha1/Backup | status: {conditions: [{type: Complete, status: 'False', reason: CronJobScheduled, message: Scheduled}]}
pending | k8s.mariadb.com/v1alpha1/Backup | status: {conditions: [{type: Complete, status: 'False', reason: CronJobScheduled, message: Failed}]}
unknown | configuration.konghq.com/v1/KongPlugin | status: {conditions: [{type: Programmed, status: 'True'}]}
ready   | configuration.konghq.com/v1/KongConsumer | metadata: {annotations: {kubernetes.io/ingress.class: kong}}, status: {conditions: [{type: Programmed, status: 'True'}]}
"#;
    check_table(&["/state"], &[], table);
}

#[test]
fn an_object_s_own_tests_outrank_its_kind_s() {
    let table = "
ready false   | batch/v1/Job | metadata: {annotations: {waitlint/ready: status.active > 0}}, status: {active: 1}
pending false | batch/v1/Job | metadata: {annotations: {waitlint/ready: status.active > 0}}
failed false  | batch/v1/Job | metadata: {annotations: {waitlint/ready: status.active > 0}}, status: {conditions: [{type: Failed, status: 'True'}]}
failed false  | batch/v1/Job | metadata: {annotations: {waitlint/failed: status.failed > 0}}, status: {failed: 1}
pending false | batch/v1/Job | metadata: {annotations: {waitlint/failed: 'false'}}, status: {conditions: [{type: Failed, status: 'True'}]}
pending false | v1/ConfigMap | metadata: {annotations: {waitlint/ready: has(data.key)}}, data: {}
ready false   | example.com/v1/Widget | metadata: {annotations: {waitlint/ready: status.phase == 'Odd'}}, status: {phase: Odd}
unknown false | example.com/v1/Widget | metadata: {annotations: {waitlint/ready: status.}}
";
    check_table(&["/state", "/inferred"], &[], table);
}

#[test]
fn unknown_kinds_are_judged_by_conventions() {
    let table = "
unknown | example.com/v1/Widget |
unknown | example.com/v1/Widget | status: {observedGeneration: 1}
unknown | example.com/v1/Widget | status: {phase: Mauve}
unknown | example.com/v1/Widget | status: {id: abc, conditions: []}
ready   | example.com/v1/Widget | status: {url: 'https://example.com'}
ready   | example.com/v1/Widget | status: {conditions: [{type: Ready, status: true}, {type: BackupEnabled, status: false}]}
ready   | example.com/v1/Widget | status: {conditions: [{type: Ready, status: 'True'}, {type: Warning, status: 'True'}]}
ready   | example.com/v1/Widget | status: {conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'True', reason: NewReplicaSetAvailable}]}
pending | example.com/v1/Widget | status: {conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'True', reason: ReplicaSetUpdated}]}
pending | example.com/v1/Widget | status: {conditions: [{type: Ready, status: 'True'}, {type: Synced, status: 'False'}]}
pending | example.com/v1/Widget | status: {conditions: [{type: Ready, status: 'True'}, {type: Degraded, status: 'True'}]}
pending | example.com/v1/Widget | status: {conditions: [{type: Ready, status: 'False', reason: ReconcileError}]}
failed  | example.com/v1/Widget | status: {conditions: [{type: Ready, status: 'False'}, {type: Stalled, status: 'True'}]}
pending | example.com/v1/Widget | status: {parents: [{conditions: [{type: Accepted, status: 'False'}]}]}
ready   | example.com/v1/Widget | status: {phase: Cluster in healthy state}
ready   | example.com/v1/Widget | status: {state: PROVISIONING_SUCCEEDED}
pending | example.com/v1/Widget | status: {state: Waiting for the nodes to be ready}
pending | example.com/v1/Widget | status: {state: NotReady}
pending | example.com/v1/Widget | status: {health: {status: unhealthy}}
failed  | example.com/v1/Widget | status: {phase: CreateFailed}
failed  | example.com/v1/Widget | status: Failed
ready   | example.com/v1/Widget | status: {phase: Running}
pending | example.com/v1/WidgetBackup | status: {phase: Running}
pending | example.com/v1/Widget | spec: {suspend: true}, status: {phase: Running}
ready   | example.com/v1/Widget | spec: {desiredState: Stopped}, status: {state: Stopped}
pending | example.com/v1/Widget | status: {ready: true, errorMessage: no route to host}
pending | example.com/v1/Widget | spec: {replicas: 3}, status: {phase: Running, readyReplicas: 2}
ready   | example.com/v1/Widget | status: {expectedNodes: 2, availableNodes: 2}
pending | example.com/v1/Widget | status: {ready: 1/2}
pending | example.com/v1/Widget | metadata: {generation: 3}, status: {phase: Ready, observedGeneration: '2'}
";
    check_table(&["/state"], &[], table);
}
