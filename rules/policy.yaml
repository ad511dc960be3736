version: 1
group: policy
kinds:
  - {kind: PodSecurityPolicy, version: v1beta1, plural: podsecuritypolicies, scope: Cluster, retired: {v1beta1: "1.25"}}
  - kind: PodDisruptionBudget
    version: v1
    plural: poddisruptionbudgets
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/policy/v1/types.go
    ready: >-
      has(status.observedGeneration)
      && !status.?conditions.orValue([]).exists(c, c.?reason.orValue('') == 'SyncFailed')
    initialStatus: {currentHealthy: 0, desiredHealthy: 0, disruptionsAllowed: 0, expectedPods: 0}
    retired: {v1beta1: "1.25"}
    samples:
      - means: it allows a disruption
        state: ready
        argocd: Healthy
        status: {observedGeneration: 1, conditions: [{type: DisruptionAllowed, status: "True", reason: SufficientPods}]}
      - means: it is in force and allows no disruption
        state: ready
        argocd: Healthy
        status:
          observedGeneration: 1
          conditions:
            - {type: DisruptionAllowed, status: "False", reason: InsufficientPods}
      - means: its controller cannot count its pods
        state: pending
        argocd: Degraded
        status: {observedGeneration: 1, conditions: [{type: DisruptionAllowed, status: "False", reason: SyncFailed}]}
