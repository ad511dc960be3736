version: 1
group: k8s.mariadb.com
kinds:
  - kind: MariaDB
    version: v1alpha1
    plural: mariadbs
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/api/v1alpha1/condition_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    provides:
      - {kinds: [Service], name: metadata.name}
      - {kinds: [Secret], name: "spec.rootPasswordSecretKeyRef.generate ? spec.rootPasswordSecretKeyRef.name : ''"}
      - {kinds: [Secret], name: "spec.passwordSecretKeyRef.generate ? spec.passwordSecretKeyRef.name : ''"}
    samples:
      - means: its pods are ready
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: StatefulSetReady}]}
      - means: its pods are starting
        state: pending
        argocd: Progressing
        status: {conditions: [{type: Ready, status: "False", reason: StatefulSetNotReady, message: Not ready}]}

  - kind: MaxScale
    version: v1alpha1
    plural: maxscales
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/api/v1alpha1/condition_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    samples:
      - means: it routes to its servers
        state: ready
        status: {conditions: [{type: Ready, status: "True", reason: MaxScaleReady}]}
      - means: its pods are starting
        state: pending
        status: {conditions: [{type: Ready, status: "False", reason: StatefulSetNotReady}]}

  - kind: Database
    version: v1alpha1
    plural: databases
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/api/v1alpha1/condition_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    needs:
      - {group: k8s.mariadb.com, kinds: [MariaDB, ExternalMariaDB], name: spec.mariaDbRef}
    samples:
      - means: it exists on the server
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: Created}]}
      - means: the server cannot be reached, and it tries again
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: Failed}]}

  - kind: User
    version: v1alpha1
    plural: users
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/api/v1alpha1/condition_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    needs:
      - {group: k8s.mariadb.com, kinds: [MariaDB, ExternalMariaDB], name: spec.mariaDbRef}
      - {kinds: [Secret], name: spec.passwordSecretKeyRef.name}
    samples:
      - means: it exists on the server
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: Created}]}
      - means: the server cannot be reached, and it tries again
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: Failed}]}

  - kind: Grant
    version: v1alpha1
    plural: grants
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/api/v1alpha1/condition_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    needs:
      - {group: k8s.mariadb.com, kinds: [MariaDB, ExternalMariaDB], name: spec.mariaDbRef}
    samples:
      - means: it exists on the server
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: Created}]}
      - means: the server cannot be reached, and it tries again
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: Failed}]}

  - kind: Connection
    version: v1alpha1
    plural: connections
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/api/v1alpha1/condition_types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    needs:
      - {group: k8s.mariadb.com, kinds: [MariaDB, ExternalMariaDB], name: spec.mariaDbRef}
    provides:
      - {kinds: [Secret], name: "spec.?secretName.orValue(metadata.name)"}
    samples:
      - means: the server accepts its credentials
        state: ready
        status: {conditions: [{type: Ready, status: "True", reason: Healthy}]}
      - means: it cannot connect yet
        state: pending
        status: {conditions: [{type: Ready, status: "False", reason: Failed}]}

  # A failed Job also sets `Complete=True`. One with a schedule is ready once its CronJob exists.
  # A scheduled run that failed keeps the reason `CronJobScheduled`, and differs only in its message.
  - kind: Backup
    version: v1alpha1
    plural: backups
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/pkg/condition/complete.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True'
      && c.?reason.orValue('') != 'JobFailed')
      || status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'False'
      && c.?reason.orValue('') == 'CronJobScheduled' && c.?message.orValue('') != 'Failed')
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True'
      && c.?reason.orValue('') == 'JobFailed')
    needs:
      - {group: k8s.mariadb.com, kinds: [MariaDB, ExternalMariaDB], name: spec.mariaDbRef}
    samples:
      - means: its Job succeeded
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Complete, status: "True", reason: JobComplete, message: Success}]}
      - means: its Job is running
        state: pending
        argocd: Progressing
        status: {conditions: [{type: Complete, status: "False", reason: JobRunning, message: Running}]}
      - means: its Job failed
        state: failed
        argocd: Healthy
        status: {conditions: [{type: Complete, status: "True", reason: JobFailed, message: Failed}]}
      - means: it is scheduled, and has not run yet
        state: ready
        argocd: Progressing
        status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled, message: Scheduled}]}
      - means: its last scheduled run failed
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled, message: Failed}]}

  - kind: Restore
    version: v1alpha1
    plural: restores
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/pkg/condition/complete.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True'
      && c.?reason.orValue('') != 'JobFailed')
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True'
      && c.?reason.orValue('') == 'JobFailed')
    needs:
      - {group: k8s.mariadb.com, kinds: [MariaDB, ExternalMariaDB], name: spec.mariaDbRef}
    samples:
      - means: its Job succeeded
        state: ready
        status: {conditions: [{type: Complete, status: "True", reason: JobComplete, message: Success}]}
      - means: its Job is running
        state: pending
        status: {conditions: [{type: Complete, status: "False", reason: JobRunning, message: Running}]}
      - means: its Job failed
        state: failed
        status: {conditions: [{type: Complete, status: "True", reason: JobFailed, message: Failed}]}

  - kind: SqlJob
    version: v1alpha1
    plural: sqljobs
    source: https://github.com/mariadb-operator/mariadb-operator/blob/8970edf8368c74178e521f3dc2e9df4131888c77/pkg/condition/complete.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True'
      && c.?reason.orValue('') != 'JobFailed')
      || status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'False'
      && c.?reason.orValue('') == 'CronJobScheduled' && c.?message.orValue('') != 'Failed')
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True'
      && c.?reason.orValue('') == 'JobFailed')
    needs:
      - {group: k8s.mariadb.com, kinds: [MariaDB, ExternalMariaDB], name: spec.mariaDbRef}
    samples:
      - means: its Job succeeded
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Complete, status: "True", reason: JobComplete, message: Success}]}
      - means: its Job is running
        state: pending
        argocd: Progressing
        status: {conditions: [{type: Complete, status: "False", reason: JobRunning, message: Running}]}
      - means: its Job failed
        state: failed
        argocd: Degraded
        status: {conditions: [{type: Complete, status: "True", reason: JobFailed, message: Failed}]}
      - means: it is scheduled, and has not run yet
        state: ready
        argocd: Progressing
        status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled, message: Scheduled}]}
      - means: its last scheduled run failed
        state: pending
        argocd: Progressing
        status: {conditions: [{type: Complete, status: "False", reason: CronJobScheduled, message: Failed}]}
