# What the API server asks beyond its OpenAPI schema, after pkg/apis/*/validation of Kubernetes 1.34 and 1.37. Where
# those differ, the more lenient one counts. The build lays each entry over the definition of that name in
# kubernetes.json. docs/formats.md explains the keywords. A bare word stands for `{format: WORD}`.

meta.v1.ObjectMeta:
  properties:
    labels: &labels {keys: label-key, additionalProperties: label-value}
    annotations: {keys: annotation-key, relation: annotation-size}
meta.v1.LabelSelector:
  properties: {matchLabels: *labels}
meta.v1.LabelSelectorRequirement:
  properties:
    key: label-key
    operator: {enum: [In, NotIn, Exists, DoesNotExist]}
    values: {items: label-value}
  cases:
    - &needs-values {when: {operator: [In, NotIn]}, required: [values]}
    - &takes-no-values {when: {operator: [Exists, DoesNotExist]}, forbidden: [values]}

# Pods

core.v1.Pod:
  required: [spec]
core.v1.PodTemplateSpec:
  required: [spec]
core.v1.PodSpec:
  relation: pod
  properties:
    # The server drops it unread while its feature gate is off.
    resources: {shapeOnly: true}
    containers: {unique: [name]}
    initContainers:
      unique: [name]
      items:
        cases: [{when: {restartPolicy: [null]}, forbidden: [lifecycle, livenessProbe, readinessProbe, startupProbe]}]
    volumes: {unique: [name]}
    nodeSelector: *labels
    serviceAccountName: dns-subdomain
    priorityClassName: dns-subdomain
    runtimeClassName: &stated-name {format: dns-subdomain, minLength: 1}
    nodeName: dns-subdomain
    hostname: dns-label
    subdomain: dns-label
    activeDeadlineSeconds: &positive {minimum: 1}
    topologySpreadConstraints: {unique: [topologyKey, whenUnsatisfiable]}
  cases:
    - {when: {dnsPolicy: [None]}, required: [dnsConfig], properties: {dnsConfig: {required: [nameservers]}}}
core.v1.PodOS:
  properties: {name: {enum: [linux, windows]}}
core.v1.PodDNSConfig:
  properties: {nameservers: {maxItems: 3, items: ip}, options: {items: {required: [name]}}}
core.v1.HostAlias:
  properties: {ip: ip, hostnames: {items: dns-subdomain}}
core.v1.PodReadinessGate:
  properties: {conditionType: label-key}
core.v1.Container:
  required: [image]
  properties:
    name: dns-label
    ports: {unique: [name]}
    volumeMounts: {unique: [mountPath]}
    restartPolicy: {enum: [Always, Never, OnFailure]}
    livenessProbe: &succeeds-once {properties: {successThreshold: {maximum: 1}}}
    startupProbe: *succeeds-once
    readinessProbe: {forbidden: [terminationGracePeriodSeconds]}
core.v1.ContainerPort:
  properties:
    name: port-name
    containerPort: &port {minimum: 1, maximum: 65535}
    hostPort: &port-or-none {minimum: 0, maximum: 65535}
core.v1.EnvVar:
  atMostOne: [value, valueFrom]
  properties: {name: variable-name}
core.v1.EnvVarSource:
  exactlyOne: [configMapKeyRef, secretKeyRef, fieldRef, resourceFieldRef, fileKeyRef]
  properties: {fieldRef: {properties: {fieldPath: variable-field}}}
core.v1.ObjectFieldSelector:
  properties: {apiVersion: {enum: [v1]}}
core.v1.ResourceFieldSelector:
  properties: {resource: resource-field}
core.v1.ConfigMapKeySelector: &key-selector
  required: [name]
  properties: {name: dns-subdomain, key: data-key}
core.v1.SecretKeySelector: *key-selector
core.v1.EnvFromSource:
  exactlyOne: [configMapRef, secretRef]
  properties: {prefix: variable-name}
core.v1.ConfigMapEnvSource: &variables-source
  required: [name]
  properties: {name: name-prefix}
core.v1.SecretEnvSource: *variables-source
core.v1.ResourceRequirements:
  relation: resources
  properties:
    limits: &resources {keys: container-resource, additionalProperties: &not-negative {minimum: 0}}
    requests: *resources
core.v1.Probe:
  exactlyOne: [httpGet, tcpSocket, exec, grpc]
  properties:
    initialDelaySeconds: *not-negative
    timeoutSeconds: *not-negative
    periodSeconds: *not-negative
    successThreshold: *not-negative
    failureThreshold: *not-negative
    terminationGracePeriodSeconds: *positive
core.v1.LifecycleHandler:
  exactlyOne: [exec, httpGet, tcpSocket, sleep]
core.v1.ExecAction:
  required: [command]
core.v1.HTTPGetAction:
  properties: {port: port}
core.v1.TCPSocketAction:
  properties: {port: port}
core.v1.GRPCAction:
  properties: {port: *port}
core.v1.SleepAction:
  optional: [seconds]
  properties: {seconds: *not-negative}
core.v1.HTTPHeader:
  optional: [value]
  properties: {name: header-name}
core.v1.SecurityContext:
  properties: {runAsUser: &id {minimum: 0, maximum: 2147483647}, runAsGroup: *id}
  cases: [{when: {allowPrivilegeEscalation: [false]}, forbidden: [privileged]}]
core.v1.PodSecurityContext:
  properties: {runAsUser: *id, runAsGroup: *id, fsGroup: *id, supplementalGroups: {items: *id}, sysctls: {unique: [name]}}
core.v1.Sysctl:
  optional: [value]
core.v1.CSIVolumeSource:
  properties: {driver: {maxLength: 63}}
core.v1.SeccompProfile:
  cases: [{when: {type: [RuntimeDefault, Unconfined]}, forbidden: [localhostProfile]}]
core.v1.AppArmorProfile:
  cases:
    - {when: {type: [RuntimeDefault, Unconfined]}, forbidden: [localhostProfile]}
    - {when: {type: [Localhost]}, required: [localhostProfile]}
core.v1.Toleration:
  properties: {key: label-key, operator: {enum: [Equal, Exists, Gt, Lt]}}
  cases:
    - {when: {operator: [Exists]}, forbidden: [value]}
    - {when: {operator: [Equal, null]}, required: [key], properties: {value: label-value}}
    - {when: {tolerationSeconds: any}, required: [effect], properties: {effect: {enum: [NoExecute]}}}
core.v1.NodeSelectorRequirement:
  properties: {key: label-key}
  cases:
    - *needs-values
    - *takes-no-values
    - {when: {operator: [Gt, Lt]}, required: [values], properties: {values: {maxItems: 1}}}
core.v1.NodeSelector:
  properties:
    nodeSelectorTerms: {items: {properties: {matchExpressions: {items: {properties: {values: {items: label-value}}}}}}}
core.v1.PreferredSchedulingTerm:
  optional: [preference]
  properties: {weight: &weight {minimum: 1, maximum: 100}}
core.v1.WeightedPodAffinityTerm:
  properties: {weight: *weight}
core.v1.PodAffinityTerm:
  properties: {topologyKey: label-key, namespaces: {items: dns-label}}
core.v1.TopologySpreadConstraint:
  properties: {maxSkew: *positive, minDomains: *positive}
  cases: [{when: {whenUnsatisfiable: [ScheduleAnyway]}, forbidden: [minDomains]}]
# The server drops these unread while their feature gates are off.
core.v1.ContainerRestartRule: &shape-only {shapeOnly: true}
core.v1.FileKeySelector: *shape-only
core.v1.ClusterTrustBundleProjection: *shape-only
core.v1.PodCertificateProjection: *shape-only
core.v1.ImageVolumeSource: *shape-only

# Volumes

core.v1.Volume:
  atMostOne:
    [emptyDir, configMap, secret, persistentVolumeClaim, hostPath, projected, downwardAPI, ephemeral, csi, nfs, iscsi]
  properties: {name: dns-label}
core.v1.VolumeMount:
  atMostOne: [subPath, subPathExpr]
  properties: {subPath: relative-path, subPathExpr: relative-path}
core.v1.SecretVolumeSource:
  required: [secretName]
  properties: {defaultMode: &mode {minimum: 0, maximum: 511}}
core.v1.ConfigMapVolumeSource:
  required: [name]
  properties: {defaultMode: *mode}
core.v1.KeyToPath:
  properties: {path: relative-path, mode: *mode}
core.v1.DownwardAPIVolumeSource:
  properties: {defaultMode: *mode}
core.v1.DownwardAPIVolumeFile:
  exactlyOne: [fieldRef, resourceFieldRef]
  properties:
    path: relative-path
    mode: *mode
    fieldRef: {properties: {fieldPath: volume-field}}
    resourceFieldRef: {required: [containerName]}
core.v1.ProjectedVolumeSource:
  properties: {defaultMode: *mode}
core.v1.VolumeProjection:
  atMostOne: [secret, configMap, downwardAPI, serviceAccountToken]
core.v1.SecretProjection:
  required: [name]
core.v1.ConfigMapProjection:
  required: [name]
core.v1.ServiceAccountTokenProjection:
  properties: {expirationSeconds: {minimum: 600}}
core.v1.EmptyDirVolumeSource:
  properties: {sizeLimit: *not-negative}
core.v1.EphemeralVolumeSource:
  required: [volumeClaimTemplate]
core.v1.NFSVolumeSource:
  properties: {path: absolute-path}
core.v1.ISCSIVolumeSource:
  optional: [lun]
core.v1.ISCSIPersistentVolumeSource:
  optional: [lun]
core.v1.PersistentVolumeClaim:
  required: [spec]
core.v1.PersistentVolumeClaimSpec:
  required: [accessModes, resources]
  properties:
    storageClassName: dns-subdomain
    resources: {required: [requests], properties: {requests: &storage {required: [storage], properties: {storage: size}}}}
    # The server drops a source of a kind that it does not know.
    dataSource: *shape-only
core.v1.PersistentVolume:
  required: [spec]
core.v1.PersistentVolumeSpec:
  required: [accessModes, capacity]
  properties: {capacity: *storage, storageClassName: dns-subdomain}
  cases: [{when: {local: any}, required: [nodeAffinity]}]
storage.v1.StorageClass:
  properties: {provisioner: annotation-key, reclaimPolicy: {enum: [Delete, Retain]}}
storage.v1.CSIDriver:
  optional: [spec]
  properties: {metadata: &any-name {properties: {name: path-segment}}}
storage.v1.CSIDriverSpec:
  properties:
    fsGroupPolicy: {enum: [File, None, ReadWriteOnceWithFSType]}
    volumeLifecycleModes: {items: {enum: [Ephemeral, Persistent]}}
storage.v1.TokenRequest:
  optional: [audience]

# Workloads

apps.v1.Deployment:
  required: [spec]
apps.v1.DeploymentSpec:
  relation: workload
  properties:
    replicas: *not-negative
    minReadySeconds: *not-negative
    revisionHistoryLimit: *not-negative
    progressDeadlineSeconds: *positive
    template: &serving
      properties: {spec: {forbidden: [activeDeadlineSeconds], properties: {restartPolicy: {enum: [Always]}}}}
apps.v1.DeploymentStrategy:
  cases: [{when: {type: [Recreate]}, forbidden: [rollingUpdate]}]
apps.v1.RollingUpdateDeployment:
  relation: deployment-rollout
  properties: {maxSurge: count-or-percent, maxUnavailable: count-or-share}
apps.v1.ReplicaSetSpec:
  relation: workload
  properties: {replicas: *not-negative, template: *serving}
apps.v1.DaemonSet:
  required: [spec]
apps.v1.DaemonSetSpec:
  relation: workload
  properties: {minReadySeconds: *not-negative, revisionHistoryLimit: *not-negative, template: *serving}
apps.v1.DaemonSetUpdateStrategy:
  cases:
    - when: {type: [RollingUpdate, null]}
      properties:
        rollingUpdate: {relation: daemon-rollout, properties: {maxSurge: count-or-share, maxUnavailable: count-or-share}}
apps.v1.StatefulSet:
  required: [spec]
  properties: {metadata: &label-name {properties: {name: dns-label}}}
apps.v1.StatefulSetSpec:
  relation: workload
  properties:
    replicas: *not-negative
    minReadySeconds: *not-negative
    serviceName: dns-label
    template: *serving
    volumeClaimTemplates: {items: {properties: {metadata: *shape-only}}}
apps.v1.StatefulSetUpdateStrategy:
  properties: {type: {enum: [OnDelete, Recreate, RollingUpdate]}}
  cases: [{when: {type: [OnDelete]}, forbidden: [rollingUpdate]}]
apps.v1.RollingUpdateStatefulSetStrategy:
  properties: {partition: *not-negative}
apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy:
  properties: {whenDeleted: &retention {enum: [Delete, Retain]}, whenScaled: *retention}
apps.v1.ControllerRevision:
  optional: [revision]
batch.v1.Job:
  required: [spec]
  # The name goes into a label of its pods.
  cases: [{when: {spec.manualSelector: [null, false]}, properties: {metadata: {properties: {name: {maxLength: 63}}}}}]
batch.v1.JobSpec:
  properties:
    parallelism: *not-negative
    completions: *not-negative
    backoffLimit: *not-negative
    activeDeadlineSeconds: *not-negative
    ttlSecondsAfterFinished: *not-negative
    template: {properties: {spec: {required: [restartPolicy], properties: {restartPolicy: {enum: [Never, OnFailure]}}}}}
  cases:
    - {when: {completionMode: [Indexed], parallelism: any}, required: [completions]}
    - when: {podFailurePolicy: any}
      properties: {template: {properties: {spec: {properties: {restartPolicy: {enum: [Never]}}}}}}
batch.v1.PodFailurePolicy:
  optional: [rules]
batch.v1.PodFailurePolicyRule:
  exactlyOne: [onExitCodes, onPodConditions]
batch.v1.PodFailurePolicyOnPodConditionsPattern:
  optional: [status]
batch.v1.CronJob:
  required: [spec]
  properties: {metadata: {properties: {name: {maxLength: 52}}}}
batch.v1.CronJobSpec:
  properties:
    schedule: schedule
    timeZone: {format: time-zone, minLength: 1}
    startingDeadlineSeconds: *not-negative
    successfulJobsHistoryLimit: *not-negative
    failedJobsHistoryLimit: *not-negative
batch.v1.JobTemplateSpec:
  required: [spec]
  properties: {metadata: *shape-only, spec: {forbidden: [selector, manualSelector]}}
policy.v1.PodDisruptionBudget:
  properties: {metadata: *any-name}
policy.v1.PodDisruptionBudgetSpec:
  atMostOne: [minAvailable, maxUnavailable]
  properties: {minAvailable: count-or-share, maxUnavailable: count-or-share}
scheduling.v1.PriorityClass:
  optional: [value]
  relation: priority

# Autoscalers

autoscaling.v1.HorizontalPodAutoscaler:
  required: [spec]
autoscaling.v1.HorizontalPodAutoscalerSpec:
  ascending: [minReplicas, maxReplicas]
  properties: {maxReplicas: *positive, targetCPUUtilizationPercentage: *positive}
autoscaling.v2.HorizontalPodAutoscaler:
  required: [spec]
autoscaling.v2.HorizontalPodAutoscalerSpec:
  ascending: [minReplicas, maxReplicas]
  properties: {minReplicas: *not-negative, maxReplicas: *positive}
autoscaling.v2.MetricSpec:
  properties: {type: {enum: [ContainerResource, External, Object, Pods, Resource]}}
  cases:
    - {when: {type: [ContainerResource]}, required: [containerResource]}
    - {when: {type: [External]}, required: [external]}
    - {when: {type: [Object]}, required: [object]}
    - {when: {type: [Pods]}, required: [pods]}
    - {when: {type: [Resource]}, required: [resource]}
autoscaling.v2.MetricTarget:
  properties: {type: {enum: [AverageValue, Utilization, Value]}, averageUtilization: *positive, value: size, averageValue: size}
autoscaling.v2.MetricIdentifier:
  properties: {selector: *shape-only}
autoscaling.v2.ResourceMetricSource: &resource-metric
  properties: {target: {exactlyOne: [averageUtilization, averageValue]}}
autoscaling.v2.ContainerResourceMetricSource: *resource-metric
autoscaling.v2.PodsMetricSource:
  properties: {target: {required: [averageValue]}}
autoscaling.v2.ExternalMetricSource:
  properties: {target: {exactlyOne: [value, averageValue]}}
autoscaling.v2.ObjectMetricSource:
  properties: {target: {atLeastOne: [value, averageValue]}}
autoscaling.v2.HPAScalingRules:
  properties: {stabilizationWindowSeconds: {minimum: 0, maximum: 3600}, selectPolicy: {enum: [Disabled, Max, Min]}}
autoscaling.v2.HPAScalingPolicy:
  properties: {type: {enum: [Percent, Pods]}, value: *positive, periodSeconds: {minimum: 1, maximum: 1800}}

# Networking

core.v1.Service:
  required: [spec]
  properties: {metadata: *label-name}
core.v1.ServiceSpec:
  relation: service
  properties:
    ports: {unique: [port, protocol]}
    selector: *labels
    clusterIP: cluster-ip
    externalIPs: {items: ip}
    trafficDistribution: {enum: [PreferClose, PreferSameNode, PreferSameZone]}
  cases:
    - {when: {type: [ClusterIP, NodePort, LoadBalancer, null], clusterIP: [null], clusterIPs: [null]}, required: [ports]}
    - {when: {type: [ClusterIP, null]}, properties: {ports: {items: {forbidden: [nodePort]}}}}
    - {when: {type: [ClusterIP, null], externalIPs: [null]}, forbidden: [externalTrafficPolicy]}
    - {when: {type: [ClusterIP, NodePort, ExternalName, null]}, forbidden: [loadBalancerSourceRanges, loadBalancerClass]}
    - {when: {type: [ClusterIP, NodePort, ExternalName, null]}, forbidden: [allocateLoadBalancerNodePorts, healthCheckNodePort]}
    - {when: {type: [LoadBalancer]}, properties: {loadBalancerSourceRanges: {items: cidr}}}
    - {when: {clusterIP: [None]}, properties: {type: {enum: [ClusterIP]}}}
    - when: {type: [ExternalName]}
      required: [externalName]
      forbidden: [clusterIP, ipFamilies, ipFamilyPolicy]
      properties: {externalName: external-name}
core.v1.ServicePort:
  properties: {name: dns-label, port: *port, nodePort: *port-or-none, targetPort: target-port, appProtocol: label-key}
core.v1.EndpointAddress:
  properties: {ip: ip}
core.v1.EndpointPort:
  properties: {name: dns-label, port: *port}
discovery.v1.EndpointSlice:
  optional: [endpoints]
networking.v1.Ingress:
  required: [spec]
  relation: ingress-class
networking.v1.IngressSpec:
  atLeastOne: [rules, defaultBackend]
  properties: {ingressClassName: *stated-name}
networking.v1.IngressRule:
  properties: {host: host}
networking.v1.IngressTLS:
  properties: {hosts: {items: wildcard-subdomain}, secretName: dns-subdomain}
networking.v1.HTTPIngressPath:
  properties: {path: absolute-path}
  cases: [{when: {pathType: [Exact, Prefix]}, required: [path], properties: {path: clean-path}}]
networking.v1.IngressBackend:
  exactlyOne: [service, resource]
networking.v1.IngressServiceBackend:
  required: [port]
  properties: {name: dns-label}
networking.v1.ServiceBackendPort:
  atLeastOne: [number, name]
  properties: {name: port-name, number: *port-or-none}
  cases: [{when: {name: any}, forbidden: [number]}, {when: {name: [null]}, properties: {number: *port}}]
networking.v1.IngressClassSpec:
  required: [controller]
networking.v1.NetworkPolicyPort:
  ascending: [port, endPort]
  properties: {port: port, endPort: *port}
  cases: [{when: {endPort: any}, required: [port]}]
networking.v1.NetworkPolicyPeer:
  atLeastOne: [podSelector, namespaceSelector, ipBlock]
  cases: [{when: {ipBlock: any}, forbidden: [podSelector, namespaceSelector]}]
networking.v1.NetworkPolicySpec:
  properties: {policyTypes: {maxItems: 2}}
networking.v1.IPBlock:
  relation: ip-block
  properties: {cidr: cidr, except: {items: cidr}}
networking.v1.IPAddress:
  properties: {metadata: *any-name}

# Configuration and namespaces

core.v1.ConfigMap:
  properties: {data: &data {keys: data-key}, binaryData: *data}
core.v1.Secret:
  relation: secret
  properties: {data: *data, stringData: *data}
core.v1.Namespace:
  properties: {metadata: *label-name}
core.v1.LimitRangeSpec:
  optional: [limits]
  properties: {limits: {unique: [type]}}
core.v1.LimitRangeItem:
  relation: limit-range
  cases:
    - {when: {type: [Pod]}, properties: {default: &none {maxProperties: 0}, defaultRequest: *none}}
    - when: {type: [Container, Pod]}
      properties: {min: &named {keys: container-resource}, max: *named, default: *named, defaultRequest: *named}
core.v1.ResourceQuotaSpec:
  properties: {hard: {keys: quota-resource, additionalProperties: *not-negative}}

# Access

rbac.v1.Role:
  properties: {metadata: *any-name, rules: {items: {forbidden: [nonResourceURLs]}}}
rbac.v1.ClusterRole:
  properties: {metadata: *any-name}
rbac.v1.AggregationRule:
  required: [clusterRoleSelectors]
rbac.v1.PolicyRule:
  cases:
    - {when: {nonResourceURLs: [null]}, required: [apiGroups, resources]}
    - {when: {nonResourceURLs: any}, forbidden: [apiGroups, resources, resourceNames]}
rbac.v1.RoleBinding:
  properties: {metadata: *any-name}
rbac.v1.ClusterRoleBinding:
  properties:
    metadata: *any-name
    roleRef: {properties: {kind: {enum: [ClusterRole]}}}
    subjects: {items: {cases: [{when: {kind: [ServiceAccount]}, required: [namespace]}]}}
rbac.v1.RoleRef:
  optional: [apiGroup]
  properties: {apiGroup: &rbac {enum: [rbac.authorization.k8s.io]}, kind: {enum: [ClusterRole, Role]}, name: path-segment}
rbac.v1.Subject:
  properties: {kind: {enum: [Group, ServiceAccount, User]}}
  cases:
    - {when: {kind: [ServiceAccount]}, forbidden: [apiGroup], properties: {name: dns-subdomain}}
    - {when: {kind: [Group, User]}, properties: {apiGroup: *rbac}}

# Extensions of the API

admissionregistration.v1.ValidatingWebhookConfiguration: &webhooks
  properties: {webhooks: {unique: [name]}}
admissionregistration.v1.MutatingWebhookConfiguration: *webhooks
admissionregistration.v1.ValidatingWebhook:
  properties:
    name: webhook-name
    admissionReviewVersions: &review-versions {items: dns-label}
    failurePolicy: &not-empty {minLength: 1}
    sideEffects: &side-effects {enum: [None, NoneOnDryRun]}
    timeoutSeconds: &timeout {minimum: 1, maximum: 30}
admissionregistration.v1.MutatingWebhook:
  properties:
    name: webhook-name
    admissionReviewVersions: *review-versions
    failurePolicy: *not-empty
    sideEffects: *side-effects
    timeoutSeconds: *timeout
    reinvocationPolicy: {enum: [IfNeeded, Never]}
admissionregistration.v1.WebhookClientConfig:
  exactlyOne: [service, url]
admissionregistration.v1.ServiceReference:
  properties: {port: *port, path: absolute-path}
admissionregistration.v1.RuleWithOperations:
  required: [apiGroups, apiVersions, operations, resources]
  properties:
    apiGroups: &wildcard {relation: lone-wildcard}
    apiVersions: {relation: lone-wildcard, items: *not-empty}
    resources: {items: *not-empty}
    operations: *wildcard
    scope: {enum: ["*", Cluster, Namespaced]}
apiextensions.v1.CustomResourceDefinition:
  relation: definition
apiextensions.v1.CustomResourceDefinitionSpec:
  properties: {group: dns-subdomain, scope: {enum: [Cluster, Namespaced]}, versions: {unique: [name]}}
apiextensions.v1.CustomResourceDefinitionNames:
  properties: {plural: dns-label, singular: dns-label, shortNames: {items: dns-label}, categories: {items: dns-label}}
apiextensions.v1.CustomResourceDefinitionVersion:
  required: [schema]
  optional: [served, storage]
  properties: {name: dns-label}
apiextensions.v1.CustomResourceColumnDefinition:
  properties: {type: {enum: [boolean, date, integer, number, string]}}
apiextensions.v1.CustomResourceConversion:
  properties: {strategy: {enum: [None, Webhook]}}
  cases: [{when: {strategy: [Webhook]}, required: [webhook]}]
apiextensions.v1.WebhookConversion:
  optional: [conversionReviewVersions]
apiregistration.v1.APIService:
  properties: {metadata: *any-name}
apiregistration.v1.APIServiceSpec:
  properties: {groupPriorityMinimum: {minimum: 1, maximum: 20000}, versionPriority: {minimum: 1, maximum: 1000}}

# Kinds that controllers write, or whose rules are still changing.

certificates.v1.CertificateSigningRequest: *shape-only
certificates.v1.ClusterTrustBundle: *shape-only
core.v1.Event: *shape-only
events.v1.Event: *shape-only
resource.v1.DeviceTaintRule: *shape-only
resource.v1.ResourceSlice: *shape-only
storage.v1.CSINode: *shape-only
