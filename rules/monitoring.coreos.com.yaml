version: 1
group: monitoring.coreos.com
# The operator adds a finalizer only behind a feature gate, StatusForConfigurationResources, which is off by default.
kinds:
  - kind: Prometheus
    version: v1
    plural: prometheuses
    neverFinalized: true
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/pkg/operator/statefulset_reporter.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      && status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'True')
    traits:
      - fault: transient-failure
        because: it reports `Available=False` until its first pod is ready
        routine: true
    provides:
      - {kinds: [Service], name: "'prometheus-operated'"}
    samples:
      - means: every pod is ready
        state: ready
        argocd: Healthy
        status:
          conditions:
            - {type: Available, status: "True", observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: some pods are not ready
        state: pending
        argocd: Progressing
        status:
          conditions:
            - {type: Available, status: Degraded, reason: SomePodsNotReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: its first pod is starting
        state: pending
        shows: transient-failure
        argocd: Degraded
        status:
          conditions:
            - {type: Available, status: "False", reason: NoPodReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}

  - kind: PrometheusAgent
    version: v1alpha1
    plural: prometheusagents
    neverFinalized: true
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/pkg/operator/statefulset_reporter.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      && status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'True')
    samples:
      - means: every pod is ready
        state: ready
        status:
          conditions:
            - {type: Available, status: "True", observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: some pods are not ready
        state: pending
        status:
          conditions:
            - {type: Available, status: Degraded, reason: SomePodsNotReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: its first pod is starting
        state: pending
        status:
          conditions:
            - {type: Available, status: "False", reason: NoPodReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}

  - kind: Alertmanager
    version: v1
    plural: alertmanagers
    neverFinalized: true
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/pkg/operator/statefulset_reporter.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      && status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'True')
    provides:
      - {kinds: [Service], name: "'alertmanager-operated'"}
    samples:
      - means: every pod is ready
        state: ready
        status:
          conditions:
            - {type: Available, status: "True", observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: some pods are not ready
        state: pending
        status:
          conditions:
            - {type: Available, status: Degraded, reason: SomePodsNotReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: its first pod is starting
        state: pending
        status:
          conditions:
            - {type: Available, status: "False", reason: NoPodReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}

  - kind: ThanosRuler
    version: v1
    plural: thanosrulers
    neverFinalized: true
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/pkg/operator/statefulset_reporter.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      && status.?conditions.orValue([]).exists(c, c.type == 'Reconciled' && c.status == 'True')
    samples:
      - means: every pod is ready
        state: ready
        status:
          conditions:
            - {type: Available, status: "True", observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: some pods are not ready
        state: pending
        status:
          conditions:
            - {type: Available, status: Degraded, reason: SomePodsNotReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}
      - means: its first pod is starting
        state: pending
        status:
          conditions:
            - {type: Available, status: "False", reason: NoPodReady, observedGeneration: 1}
            - {type: Reconciled, status: "True", observedGeneration: 1}

  - kind: ServiceMonitor
    version: v1
    plural: servicemonitors
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/example/prometheus-operator-crd/monitoring.coreos.com_servicemonitors.yaml

  - kind: PodMonitor
    version: v1
    plural: podmonitors
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/example/prometheus-operator-crd/monitoring.coreos.com_podmonitors.yaml

  - kind: Probe
    version: v1
    plural: probes
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/example/prometheus-operator-crd/monitoring.coreos.com_probes.yaml

  - kind: ScrapeConfig
    version: v1alpha1
    plural: scrapeconfigs
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/example/prometheus-operator-crd/monitoring.coreos.com_scrapeconfigs.yaml

  - kind: PrometheusRule
    version: v1
    plural: prometheusrules
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/example/prometheus-operator-crd/monitoring.coreos.com_prometheusrules.yaml

  - kind: AlertmanagerConfig
    version: v1alpha1
    plural: alertmanagerconfigs
    source: https://github.com/prometheus-operator/prometheus-operator/blob/6adcebc5076c34f4f55f8f5f7b1e528929373ac7/example/prometheus-operator-crd/monitoring.coreos.com_alertmanagerconfigs.yaml
