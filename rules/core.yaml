version: 1
group: ""
kinds:
  - kind: ConfigMap
    version: v1
    plural: configmaps
    immutable:
      - {field: data, when: old.immutable}
      - {field: binaryData, when: old.immutable}
  - {kind: Endpoints, version: v1, plural: endpoints}
  - {kind: Event, version: v1, plural: events}
  - {kind: LimitRange, version: v1, plural: limitranges}
  - {kind: Namespace, version: v1, plural: namespaces, scope: Cluster}
  - {kind: PodTemplate, version: v1, plural: podtemplates}
  - {kind: ResourceQuota, version: v1, plural: resourcequotas}
  - kind: Secret
    version: v1
    plural: secrets
    immutable:
      - {field: type}
      - {field: data, when: "old.immutable && size(data) > 0 && size(old.data) > 0 && !has(old.stringData)"}
      - {field: stringData, when: "old.immutable && size(stringData) > 0 && size(old.stringData) > 0 && !has(old.data)"}
  - {kind: ServiceAccount, version: v1, plural: serviceaccounts}

  - kind: Service
    version: v1
    plural: services
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/core/v1/types.go
    ready: >-
      spec.?type.orValue('') != 'LoadBalancer'
      || size(spec.?externalIPs.orValue([])) > 0
      || size(status.?loadBalancer.?ingress.orValue([])) > 0
    initialStatus: {loadBalancer: {}}
    traits:
      - fault: optional-status
        because: only a cluster with a load-balancer controller gives it an address
        routine: true
        when: spec.type == 'LoadBalancer'
    needs:
      - group: metallb.io
        kinds: [IPAddressPool]
        anyNamespace: true
        name: >-
          spec.?type.orValue('') != 'LoadBalancer' ? '' :
          metadata.annotations[?'metallb.io/address-pool']
          .orValue(metadata.annotations[?'metallb.universe.tf/address-pool'].orValue(''))
    immutable:
      - field: spec.clusterIP
        when: >-
          spec.clusterIP != '' && (spec.clusterIP == 'None' || old.spec.?clusterIP.orValue('') != '')
          && ![spec, old.spec].exists(s, s.?type.orValue('') == 'ExternalName')
      - {field: spec.loadBalancerClass, when: "spec.type == 'LoadBalancer' && old.spec.type == 'LoadBalancer' && has(spec.loadBalancerClass) && has(old.spec.loadBalancerClass)"}
    samples:
      - means: the load balancer has an address
        state: ready
        spec: {type: LoadBalancer}
        status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
      - means: no load balancer has published an address
        state: pending
        shows: optional-status
        spec: {type: LoadBalancer}
        status: {loadBalancer: {}}
      - means: it is not a LoadBalancer
        state: ready
        spec: {type: ClusterIP}
        status: {loadBalancer: {}}

  - kind: PersistentVolumeClaim
    version: v1
    plural: persistentvolumeclaims
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/core/v1/types.go
    ready: status.?phase.orValue('') == 'Bound'
    failed: status.?phase.orValue('') == 'Lost'
    initialStatus: {phase: Pending}
    class:
      group: storage.k8s.io
      kinds: [StorageClass]
      name: metadata.?annotations[?'volume.beta.kubernetes.io/storage-class'].orValue(spec.?storageClassName.orValue(''))
    traits:
      # An empty class, or a volume's name, asks for a volume that exists already.
      - fault: classless-status
        because: it names no StorageClass, so only a default class gets it a volume
        when: spec.?storageClassName.orValue(null) == null && spec.?volumeName.orValue(null) in [null, '']
    immutable:
      - {field: spec.accessModes}
      - {field: spec.volumeMode}
      - {field: spec.selector}
      - {field: spec.storageClassName, when: has(spec.storageClassName) && has(old.spec.storageClassName)}
      - {field: spec.volumeName, when: has(spec.volumeName) && has(old.spec.volumeName)}
      - {field: spec.resources.requests.storage, mayGrow: true}
    samples:
      - means: it is bound to a volume
        state: ready
        status: {phase: Bound}
      - means: no volume has been provisioned
        state: pending
        shows: classless-status
        status: {phase: Pending}
      - means: its volume is gone
        state: failed
        status: {phase: Lost}

  - kind: PersistentVolume
    version: v1
    plural: persistentvolumes
    scope: Cluster
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/core/v1/types.go
    ready: status.?phase.orValue('') in ['Available', 'Bound']
    failed: status.?phase.orValue('') == 'Failed'
    initialStatus: {phase: Pending}
    immutable:
      - {field: spec.volumeMode}
      - {field: spec.nfs}
      - {field: spec.hostPath}
      - {field: spec.local}
      - {field: spec.csi, except: [controllerExpandSecretRef]}
    samples:
      - means: it is free to be claimed
        state: ready
        status: {phase: Available}
      - means: its claim is gone and it has not been reclaimed
        state: pending
        status: {phase: Released}
      - means: it could not be reclaimed
        state: failed
        status: {phase: Failed}

  - kind: Pod
    version: v1
    plural: pods
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/core/v1/types.go
    ready: >-
      status.?phase.orValue('') == 'Succeeded'
      || status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    failed: status.?phase.orValue('') == 'Failed'
    initialStatus: {phase: Pending}
    immutable:
      - {field: spec, except: [image, activeDeadlineSeconds, tolerations, schedulingGates, terminationGracePeriodSeconds]}
    samples:
      - means: it is running and ready
        state: ready
        status:
          phase: Running
          conditions:
            - {type: PodScheduled, status: "True"}
            - {type: Initialized, status: "True"}
            - {type: Ready, status: "True"}
      - means: its containers are starting
        state: pending
        status:
          phase: Pending
          conditions:
            - {type: PodScheduled, status: "True"}
            - {type: Ready, status: "False", reason: ContainersNotReady}
      - means: it has ended in failure
        state: failed
        status: {phase: Failed, conditions: [{type: Ready, status: "False", reason: PodFailed}]}

  - kind: ReplicationController
    version: v1
    plural: replicationcontrollers
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/core/v1/types.go
    ready: >-
      (has(status.observedGeneration) || status.?replicas.orValue(0) > 0)
      && status.?replicas.orValue(0) <= spec.?replicas.orValue(1)
      && status.?availableReplicas.orValue(0) >= spec.?replicas.orValue(1)
    initialStatus: {replicas: 0}
    samples:
      - means: every pod is available
        state: ready
        spec: {replicas: 2}
        status: {observedGeneration: 1, replicas: 2, fullyLabeledReplicas: 2, readyReplicas: 2, availableReplicas: 2}
      - means: its pods are starting
        state: pending
        spec: {replicas: 2}
        status: {observedGeneration: 1, replicas: 2, fullyLabeledReplicas: 2}

  - kind: Node
    version: v1
    plural: nodes
    scope: Cluster
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/core/v1/types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    samples:
      - means: its kubelet is ready
        state: ready
        status: {conditions: [{type: Ready, status: "True", reason: KubeletReady}]}
      - means: its kubelet is not ready
        state: pending
        status: {conditions: [{type: Ready, status: "False", reason: KubeletNotReady}]}
