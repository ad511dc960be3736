version: 1
group: apps
kinds:
  - {kind: ControllerRevision, version: v1, plural: controllerrevisions}

  - kind: Deployment
    version: v1
    plural: deployments
    source: https://github.com/fluxcd/cli-utils/blob/967855fb3343bc09706ea6b7030d8a3f18d9926b/pkg/kstatus/status/core.go
    ready: >-
      (has(status.observedGeneration) || status.?replicas.orValue(0) > 0)
      && status.?replicas.orValue(0) == spec.?replicas.orValue(1)
      && status.?updatedReplicas.orValue(0) >= spec.?replicas.orValue(1)
      && status.?availableReplicas.orValue(0) >= spec.?replicas.orValue(1)
    failed: status.?conditions.orValue([]).exists(c, c.?reason.orValue('') == 'ProgressDeadlineExceeded')
    initialStatus: {}
    immutable:
      - {field: spec.selector}
    retired: {v1beta1: "1.16", v1beta2: "1.16"}
    samples:
      - means: every pod is updated and available
        state: ready
        spec: {replicas: 2}
        status:
          observedGeneration: 1
          replicas: 2
          updatedReplicas: 2
          readyReplicas: 2
          availableReplicas: 2
          conditions:
            - {type: Available, status: "True", reason: MinimumReplicasAvailable}
            - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
      - means: its pods are starting
        state: pending
        spec: {replicas: 2}
        status:
          observedGeneration: 1
          replicas: 2
          updatedReplicas: 2
          unavailableReplicas: 2
          conditions:
            - {type: Available, status: "False", reason: MinimumReplicasUnavailable}
            - {type: Progressing, status: "True", reason: ReplicaSetUpdated}
      - means: the rollout has passed its deadline
        state: failed
        spec: {replicas: 2}
        status:
          observedGeneration: 1
          replicas: 2
          updatedReplicas: 2
          unavailableReplicas: 2
          conditions:
            - {type: Available, status: "False", reason: MinimumReplicasUnavailable}
            - {type: Progressing, status: "False", reason: ProgressDeadlineExceeded}

  - kind: StatefulSet
    version: v1
    plural: statefulsets
    source: https://github.com/fluxcd/cli-utils/blob/967855fb3343bc09706ea6b7030d8a3f18d9926b/pkg/kstatus/status/core.go
    ready: >-
      (has(status.observedGeneration) || status.?replicas.orValue(0) > 0)
      && status.?replicas.orValue(0) == spec.?replicas.orValue(1)
      && status.?readyReplicas.orValue(0) >= spec.?replicas.orValue(1)
      && (spec.?updateStrategy.?type.orValue('') == 'OnDelete'
      || status.?updatedReplicas.orValue(0) + spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)
      >= spec.?replicas.orValue(1))
    initialStatus: {replicas: 0, availableReplicas: 0}
    immutable:
      - {field: spec.selector}
      - {field: spec.serviceName}
      - {field: spec.podManagementPolicy}
      - {field: spec.volumeClaimTemplates}
    retired: {v1beta1: "1.16", v1beta2: "1.16"}
    samples:
      - means: every pod is updated and ready
        state: ready
        spec: {replicas: 2}
        status:
          observedGeneration: 1
          replicas: 2
          currentReplicas: 2
          updatedReplicas: 2
          readyReplicas: 2
          availableReplicas: 2
          currentRevision: first
          updateRevision: first
      - means: its pods are starting
        state: pending
        spec: {replicas: 2}
        status:
          observedGeneration: 1
          replicas: 2
          currentReplicas: 2
          updatedReplicas: 2
          currentRevision: first
          updateRevision: first

  - kind: DaemonSet
    version: v1
    plural: daemonsets
    source: https://github.com/fluxcd/cli-utils/blob/967855fb3343bc09706ea6b7030d8a3f18d9926b/pkg/kstatus/status/core.go
    ready: >-
      (has(status.observedGeneration) || status.?desiredNumberScheduled.orValue(0) > 0)
      && status.?numberAvailable.orValue(0) >= status.?desiredNumberScheduled.orValue(0)
      && (spec.?updateStrategy.?type.orValue('') == 'OnDelete'
      || status.?updatedNumberScheduled.orValue(0) >= status.?desiredNumberScheduled.orValue(0))
    initialStatus: {currentNumberScheduled: 0, desiredNumberScheduled: 0, numberMisscheduled: 0, numberReady: 0}
    immutable:
      - {field: spec.selector}
    retired: {v1beta1: "1.16", v1beta2: "1.16"}
    samples:
      - means: every node runs an updated and available pod
        state: ready
        status:
          observedGeneration: 1
          desiredNumberScheduled: 3
          currentNumberScheduled: 3
          updatedNumberScheduled: 3
          numberReady: 3
          numberAvailable: 3
      - means: its pods are starting
        state: pending
        status:
          observedGeneration: 1
          desiredNumberScheduled: 3
          currentNumberScheduled: 3
          updatedNumberScheduled: 3
          numberReady: 0
          numberUnavailable: 3

  - kind: ReplicaSet
    version: v1
    plural: replicasets
    source: https://github.com/fluxcd/cli-utils/blob/967855fb3343bc09706ea6b7030d8a3f18d9926b/pkg/kstatus/status/core.go
    ready: >-
      (has(status.observedGeneration) || status.?replicas.orValue(0) > 0)
      && status.?replicas.orValue(0) <= spec.?replicas.orValue(1)
      && status.?availableReplicas.orValue(0) >= spec.?replicas.orValue(1)
    initialStatus: {replicas: 0}
    immutable:
      - {field: spec.selector}
    retired: {v1beta1: "1.16", v1beta2: "1.16"}
    samples:
      - means: every pod is available
        state: ready
        spec: {replicas: 2}
        status: {observedGeneration: 1, replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 2}
      - means: its pods are starting
        state: pending
        spec: {replicas: 2}
        status: {observedGeneration: 1, replicas: 2, fullyLabeledReplicas: 2}
