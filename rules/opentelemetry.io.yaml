version: 1
group: opentelemetry.io
kinds:
  # `Ready=True` means only that the workload was written. `statusReplicas` counts its pods, as "ready/all".
  - kind: OpenTelemetryCollector
    version: v1beta1
    plural: opentelemetrycollectors
    source: https://github.com/open-telemetry/opentelemetry-operator/blob/be8944414a876f17fcdeb5a59b86b8866fb5c88e/internal/status/collector/handle.go
    ready: >-
      !status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')
      && (spec.?mode.orValue('') == 'sidecar'
      || [status.?scale.?statusReplicas.orValue('').split('/')].exists(n, size(n) == 2 && n[0] == n[1]
      && (n[0] != '0' || spec.?mode.orValue('') == 'daemonset' || spec.?replicas.orValue(1) == 0)))
    provides:
      - {kinds: [Service], name: "['', '-headless', '-monitoring'].map(suffix, metadata.name + '-collector' + suffix)"}
    samples:
      - means: every collector pod is ready
        state: ready
        argocd: Healthy
        status:
          observedGeneration: 1
          scale: {statusReplicas: "2/2"}
          conditions: [{type: Ready, status: "True", reason: Reconciled}]
      - means: a collector pod is starting
        state: pending
        argocd: Progressing
        status:
          observedGeneration: 1
          scale: {statusReplicas: "1/2"}
          conditions: [{type: Ready, status: "True", reason: Reconciled}]

  - kind: Instrumentation
    version: v1alpha1
    plural: instrumentations
    source: https://github.com/open-telemetry/opentelemetry-operator/blob/be8944414a876f17fcdeb5a59b86b8866fb5c88e/config/crd/bases/opentelemetry.io_instrumentations.yaml
