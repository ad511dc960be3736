version: 1
group: node.k8s.io
kinds:
  - kind: RuntimeClass
    version: v1
    plural: runtimeclasses
    scope: Cluster
    immutable:
      - {field: handler}
