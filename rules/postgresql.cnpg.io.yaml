version: 1
group: postgresql.cnpg.io
kinds:
  - kind: Cluster
    version: v1
    plural: clusters
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/api/v1/cluster_types.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
      && status.?phase.orValue('') == 'Cluster in healthy state'
    failed: >-
      status.?phase.orValue('')
      in ['Cluster is unrecoverable and needs manual intervention', 'Invalid cluster definition']
    needs:
      - {kinds: [Secret], name: spec.bootstrap.initdb.secret.name}
    provides:
      - {kinds: [Service], name: "['-rw', '-ro', '-r'].map(suffix, metadata.name + suffix)"}
      - kinds: [Secret]
        name: >-
          has(spec.bootstrap) && spec.bootstrap.exists(method, has(spec.bootstrap[method].secret))
          ? ''
          : metadata.name + '-app'
      - kinds: [Secret]
        name: >-
          spec.?enableSuperuserAccess.orValue(false) && !has(spec.superuserSecret)
          ? metadata.name + '-superuser'
          : ''
      - kinds: [Secret]
        name: >-
          has(spec.certificates)
          ? []
          : [metadata.name + '-ca', metadata.name + '-server', metadata.name + '-replication']
      - {kinds: [Service], name: "[metadata.name + '-rw', metadata.name + '-ro', metadata.name + '-r']"}
    samples:
      - means: every instance is up
        state: ready
        argocd: Healthy
        status: {phase: Cluster in healthy state, conditions: [{type: Ready, status: "True", reason: ClusterIsReady}]}
      - means: the primary is being created
        state: pending
        argocd: Progressing
        status: {phase: Setting up primary, conditions: [{type: Ready, status: "False", reason: ClusterIsNotReady}]}
      - means: a replica is being added
        state: pending
        argocd: Progressing
        status:
          phase: Creating a new replica
          conditions: [{type: Ready, status: "False", reason: ClusterIsNotReady}]
      - means: it cannot recover without help
        state: failed
        argocd: Suspended
        status:
          phase: Cluster is unrecoverable and needs manual intervention
          conditions: [{type: Ready, status: "False", reason: ClusterIsNotReady}]

  - kind: Database
    version: v1
    plural: databases
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/api/v1/database_types.go
    ready: status.?applied.orValue(false)
    needs:
      - {group: postgresql.cnpg.io, kinds: [Cluster], name: spec.cluster.name}
    samples:
      - means: it exists in PostgreSQL
        state: ready
        status: {observedGeneration: 1, applied: true}
      - means: the statement fails and is retried
        state: pending
        status: {applied: false}
      - means: the primary has not taken it up yet
        state: pending

  - kind: Publication
    version: v1
    plural: publications
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/api/v1/publication_types.go
    ready: status.?applied.orValue(false)
    needs:
      - {group: postgresql.cnpg.io, kinds: [Cluster], name: spec.cluster.name}
    samples:
      - means: it exists in PostgreSQL
        state: ready
        status: {observedGeneration: 1, applied: true}
      - means: the statement fails and is retried
        state: pending
        status: {applied: false}
      - means: the primary has not taken it up yet
        state: pending

  - kind: Subscription
    version: v1
    plural: subscriptions
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/api/v1/subscription_types.go
    ready: status.?applied.orValue(false)
    needs:
      - {group: postgresql.cnpg.io, kinds: [Cluster], name: spec.cluster.name}
    samples:
      - means: it exists in PostgreSQL
        state: ready
        status: {observedGeneration: 1, applied: true}
      - means: the statement fails and is retried
        state: pending
        status: {applied: false}
      - means: the primary has not taken it up yet
        state: pending

  - kind: Backup
    version: v1
    plural: backups
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/api/v1/backup_types.go
    ready: status.?phase.orValue('') == 'completed'
    failed: status.?phase.orValue('') in ['failed', 'invalid backup definition']
    needs:
      - {group: postgresql.cnpg.io, kinds: [Cluster], name: spec.cluster.name}
    samples:
      - means: the backup is stored
        state: ready
        status: {phase: completed}
      - means: the backup is under way
        state: pending
        status: {phase: running}
      - means: the backup failed
        state: failed
        status: {phase: failed}

  # Older operators write no `phase`.
  - kind: Pooler
    version: v1
    plural: poolers
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/api/v1/pooler_types.go
    ready: >-
      status.?instances.orValue(0) >= spec.?instances.orValue(1)
      && !(status.?phase.orValue('') in ['inactive', 'failed'])
    provides:
      - {kinds: [Service], name: metadata.name}
    samples:
      - means: its PgBouncer pods are created
        state: ready
        status: {phase: active, instances: 1}
      - means: its Cluster is missing
        state: pending
        status: {phase: inactive}

  - kind: ScheduledBackup
    version: v1
    plural: scheduledbackups
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/config/crd/bases/postgresql.cnpg.io_scheduledbackups.yaml

  - kind: ImageCatalog
    version: v1
    plural: imagecatalogs
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/config/crd/bases/postgresql.cnpg.io_imagecatalogs.yaml

  - kind: ClusterImageCatalog
    version: v1
    plural: clusterimagecatalogs
    scope: Cluster
    source: https://github.com/cloudnative-pg/cloudnative-pg/blob/a95a534dbe0854495b863bbc1b7651f74d310916/config/crd/bases/postgresql.cnpg.io_clusterimagecatalogs.yaml
