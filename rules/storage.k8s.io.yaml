version: 1
group: storage.k8s.io
kinds:
  - kind: CSIDriver
    version: v1
    plural: csidrivers
    scope: Cluster
    immutable:
      - {field: spec.attachRequired, when: "spec.?attachRequired.orValue(true) != old.spec.?attachRequired.orValue(true)"}
      - {field: spec.volumeLifecycleModes, when: has(spec.volumeLifecycleModes) && has(old.spec.volumeLifecycleModes)}
  - {kind: CSINode, version: v1, plural: csinodes, scope: Cluster}
  - {kind: CSIStorageCapacity, version: v1, plural: csistoragecapacities}
  - kind: StorageClass
    version: v1
    plural: storageclasses
    scope: Cluster
    immutable:
      - {field: provisioner}
      - {field: parameters}
      - {field: reclaimPolicy}
      - {field: volumeBindingMode}
  - {kind: VolumeAttributesClass, version: v1, plural: volumeattributesclasses, scope: Cluster}
