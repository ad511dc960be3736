version: 1
group: scheduling.k8s.io
kinds:
  - kind: PriorityClass
    version: v1
    plural: priorityclasses
    scope: Cluster
    immutable:
      - {field: value}
