# Products that waitlint recognises by name. `products` in ../schema.json describes each list.
version: 1
products:
  crdCharts:
    - {chart: cloudnative-pg, group: postgresql.cnpg.io}
    - {chart: eck-operator, group: k8s.elastic.co}
    - {chart: gatekeeper, group: gatekeeper.sh}
    - {chart: grafana-operator, group: grafana.integreatly.org}
    - {chart: kube-prometheus-stack, group: monitoring.coreos.com}
    - {chart: mariadb-operator, group: k8s.mariadb.com}
    - {chart: prometheus-operator, group: monitoring.coreos.com}
    - {chart: rook-ceph, group: ceph.rook.io}
    - {chart: sealed-secrets, group: bitnami.com}
    - {chart: strimzi-kafka-operator, group: kafka.strimzi.io}
    - {chart: trust-manager, group: trust.cert-manager.io}
    - {chart: victoria-metrics-operator, group: operator.victoriametrics.com}

  sidecarImages:
    - proxy
    - envoy
    - pgbouncer
    - fluent
    - filebeat
    - promtail
    - opentelemetry-collector
    - otelcol
    - jaeger-agent
    - daprd
    - cloudflared
    - tailscale
    - stunnel
    - exporter
    - dind
  sidecarStoppers: [quitquitquit, istio_quit, kill, shutdown, scuttle, linkerd-await, kubexit, "trap ", sigterm]
  injectors:
    - name: Istio
      key: sidecar.istio.io/inject
      keyIsLabel: true
      nativeKey: sidecar.istio.io/nativeSidecar
      namespaceKeys: [istio-injection, istio.io/rev]
      namespaceOverridesPod: true
    - name: Linkerd
      key: linkerd.io/inject
      enabled: enabled
      disabled: disabled
      nativeKey: config.alpha.linkerd.io/proxy-enable-native-sidecar
      namespaceKeys: [linkerd.io/inject]
    - name: Kuma
      key: kuma.io/sidecar-injection
      enabled: enabled
      disabled: disabled
      namespaceKeys: [kuma.io/sidecar-injection]
    - name: Dapr
      key: dapr.io/enabled
      nativeKey: dapr.io/enable-native-sidecar
    - name: Consul
      key: consul.hashicorp.com/connect-inject
    - name: Vault
      key: vault.hashicorp.com/agent-inject
      nativeKey: vault.hashicorp.com/agent-pre-populate-only

  migrationWords: [migrat, schema, db-init, init-db, initdb, db-sync, dbsync, "db:prepare", alembic, flyway, liquibase]
  databaseClients: [psql, mysql, mariadb, cqlsh, mongosh, clickhouse-client, sqlcmd]

  uncontendedStorage: [local, hostpath, host-path, no-provisioner, lvm, zfs, nfs, efs, cephfs, azurefile]
  immediateStorage: [longhorn, ceph, rbd, nfs, efs, azurefile, smb]
  networkDisks: [ebs, gce-pd, pd.csi, azure, cinder, vsphere, rbd, longhorn, hetzner, dobs, linode]

  addressPools:
    - {group: cilium.io, kind: CiliumLoadBalancerIPPool}
    - {group: metallb.io, kind: IPAddressPool}
    - {group: purelb.io, kind: ServiceGroup}
  ingressControllers:
    # Without --publish-service it publishes the addresses of its nodes.
    - controller: ingress-nginx
      classes: [nginx]
      charts: [ingress-nginx, rke2-ingress-nginx]
      program: nginx-ingress-controller
      silencedBy: --update-status=false
    - controller: nginx.org/ingress-controller
      charts: [nginx-ingress]
      program: -nginx-configmaps
      enabledBy: -report-ingress-status
      silencedBy: -report-ingress-status=false
    - controller: traefik.io/ingress-controller
      classes: [traefik]
      charts: [traefik]
      program: --providers.kubernetesingress
      enabledBy: --providers.kubernetesingress.ingressendpoint.
    - controller: ingress-controllers.konghq.com/kong
      classes: [kong]
      charts: [kong]
      program: kong/kubernetes-ingress-controller
      enabledBy: controller_publish_
      silencedBy: controller_update_status=false
    # These make a load balancer or a tunnel for the Ingress, and the status is how they tell its address.
    - {controller: ingress.k8s.aws/alb, classes: [alb], annotationPrefix: alb.ingress.kubernetes.io/}
    - {controller: eks.amazonaws.com/alb}
    - {controller: ingress-gce, classes: [gce, gce-internal]}
    - controller: azure/application-gateway
      classes: [azure-application-gateway, azure/application-gateway]
      annotationPrefix: appgw.ingress.kubernetes.io/
    - {controller: webapprouting.kubernetes.azure.com/nginx, classes: [webapprouting.kubernetes.azure.com]}
    - {controller: openshift.io/ingress-to-route, classes: [openshift-default]}
    - {controller: cilium.io/ingress-controller, classes: [cilium]}
    - {controller: tailscale.com/ts-ingress, classes: [tailscale]}

  podMutators:
    - {group: admissionregistration.k8s.io, kind: MutatingAdmissionPolicy}
    - {group: kyverno.io, kind: ClusterPolicy}
    - {group: mutations.gatekeeper.sh, kind: Assign}
    # Either shows that the cluster is OpenShift, which fills in each pod's security context.
    - {group: route.openshift.io, kind: Route}
    - {group: security.openshift.io, kind: SecurityContextConstraints}
  networkPolicies:
    - {group: cilium.io, kind: CiliumNetworkPolicy}
    - {group: cilium.io, kind: CiliumClusterwideNetworkPolicy}
    - {group: projectcalico.org, kind: GlobalNetworkPolicy}
    - {group: projectcalico.org, kind: NetworkPolicy}
    - {group: policy.networking.k8s.io, kind: AdminNetworkPolicy}

  dataKinds:
    - {group: "", kind: PersistentVolumeClaim, holds: the data in its volume}
    - {group: "", kind: Namespace, holds: all that is in it}
    - {group: apiextensions.k8s.io, kind: CustomResourceDefinition, holds: each resource of its kind}
    - group: apps
      kind: StatefulSet
      holds: the claims of its pods
      unless: "!has(spec.volumeClaimTemplates) || spec.?persistentVolumeClaimRetentionPolicy.?whenDeleted.orValue('') != 'Delete'"
    - {group: acid.zalan.do, kind: postgresql, holds: its databases}
    - {group: cdi.kubevirt.io, kind: DataVolume, holds: the data in its volume}
    - {group: clickhouse.altinity.com, kind: ClickHouseInstallation, holds: its databases}
    - group: elasticsearch.k8s.elastic.co
      kind: Elasticsearch
      holds: its indices
      unless: spec.?volumeClaimDeletePolicy.orValue('') == 'DeleteOnScaledownOnly'
    - {group: k8s.mariadb.com, kind: Database, holds: its tables, unless: "spec.?cleanupPolicy.orValue('') == 'Skip'"}
    - {group: kafka.strimzi.io, kind: KafkaTopic, holds: its messages}
    - {group: objectbucket.io, kind: ObjectBucketClaim, holds: its bucket}
    - {group: postgres-operator.crunchydata.com, kind: PostgresCluster, holds: its databases}
    - {group: postgresql.cnpg.io, kind: Cluster, holds: its databases}
    - {group: postgresql.cnpg.io, kind: Database, holds: its tables, unless: "spec.?databaseReclaimPolicy.orValue('') != 'delete'"}
    - {group: rabbitmq.com, kind: RabbitmqCluster, holds: its messages}
    - {group: rds.services.k8s.aws, kind: DBCluster, holds: its databases, unless: &retained "metadata.?annotations[?'services.k8s.aws/deletion-policy'].orValue('') == 'retain'"}
    - {group: rds.services.k8s.aws, kind: DBInstance, holds: its databases, unless: *retained}
    - {group: sql.cnrm.cloud.google.com, kind: SQLDatabase, holds: its tables, unless: &abandoned "metadata.?annotations[?'cnrm.cloud.google.com/deletion-policy'].orValue('') == 'abandon'"}
    - {group: sql.cnrm.cloud.google.com, kind: SQLInstance, holds: its databases, unless: *abandoned}

  preinstalled:
    - {kind: AppProject, names: [default]}
    - {kind: ConfigMap, names: [kube-root-ca.crt, istio-ca-root-cert, openshift-service-ca.crt]}
    - {kind: Namespace, names: [default, "kube-*", argocd, openshift, "openshift-*"]}
    - {kind: PriorityClass, names: ["system-*"]}
