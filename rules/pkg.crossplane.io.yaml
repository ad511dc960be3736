version: 1
group: pkg.crossplane.io
kinds:
  - kind: Provider
    version: v1
    plural: providers
    scope: Cluster
    source: https://github.com/crossplane/crossplane/blob/2d040d2daf4e001799c4154a4a09b9e1f40d7fde/apis/pkg/v1/conditions.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      && status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'True')
    traits:
      - fault: transient-failure
        because: a new provider reports `Healthy=False` until its pod is available
        routine: true
    samples:
      - means: the package is installed and healthy
        state: ready
        argocd: Healthy
        status:
          conditions:
            - {type: Healthy, status: "True", reason: HealthyPackageRevision, observedGeneration: 1}
            - {type: Installed, status: "True", reason: ActivePackageRevision, observedGeneration: 1}
      - means: its pod is not available yet
        state: pending
        shows: transient-failure
        argocd: Degraded
        status:
          conditions:
            - {type: Healthy, status: "False", reason: UnhealthyPackageRevision, observedGeneration: 1}
            - {type: Installed, status: "True", reason: ActivePackageRevision, observedGeneration: 1}

  - kind: Function
    version: v1
    plural: functions
    scope: Cluster
    source: https://github.com/crossplane/crossplane/blob/2d040d2daf4e001799c4154a4a09b9e1f40d7fde/apis/pkg/v1/conditions.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      && status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'True')
    samples:
      - means: the package is installed and healthy
        state: ready
        argocd: Healthy
        status:
          conditions:
            - {type: Healthy, status: "True", reason: HealthyPackageRevision, observedGeneration: 1}
            - {type: Installed, status: "True", reason: ActivePackageRevision, observedGeneration: 1}
      - means: its controller has not reported yet
        state: pending
        argocd: Healthy
      - means: its pod is not available yet
        state: pending
        argocd: Progressing
        status:
          conditions:
            - {type: Healthy, status: "False", reason: UnhealthyPackageRevision, observedGeneration: 1}
            - {type: Installed, status: "True", reason: ActivePackageRevision, observedGeneration: 1}

  - kind: Configuration
    version: v1
    plural: configurations
    scope: Cluster
    source: https://github.com/crossplane/crossplane/blob/2d040d2daf4e001799c4154a4a09b9e1f40d7fde/apis/pkg/v1/conditions.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Installed' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      && status.?conditions.orValue([]).exists(c, c.type == 'Healthy' && c.status == 'True')
    samples:
      - means: the package is installed and healthy
        state: ready
        argocd: Healthy
        status:
          conditions:
            - {type: Healthy, status: "True", reason: HealthyPackageRevision, observedGeneration: 1}
            - {type: Installed, status: "True", reason: ActivePackageRevision, observedGeneration: 1}
      - means: its controller has not reported yet
        state: pending
        argocd: Healthy
      - means: its dependencies are not installed yet
        state: pending
        argocd: Progressing
        status:
          conditions:
            - {type: Healthy, status: "False", reason: UnhealthyPackageRevision, observedGeneration: 1}
            - {type: Installed, status: "True", reason: ActivePackageRevision, observedGeneration: 1}

  - kind: DeploymentRuntimeConfig
    version: v1beta1
    plural: deploymentruntimeconfigs
    scope: Cluster
    source: https://github.com/crossplane/crossplane/blob/2d040d2daf4e001799c4154a4a09b9e1f40d7fde/cluster/crds/pkg.crossplane.io_deploymentruntimeconfigs.yaml

  - kind: ImageConfig
    version: v1beta1
    plural: imageconfigs
    scope: Cluster
    source: https://github.com/crossplane/crossplane/blob/2d040d2daf4e001799c4154a4a09b9e1f40d7fde/cluster/crds/pkg.crossplane.io_imageconfigs.yaml
