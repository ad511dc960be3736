# finding: depends-on-wrong-kind Kustomization/apps
# flux-kustomize: sticks on install
# twin: [{name: database}] => []
---
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  dependsOn: [{name: database}]
---
# file: clusters/prod/all.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: database, namespace: flux-system}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./charts/database
      sourceRef: {kind: GitRepository, name: flux-system}
---
# file: apps/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: apps, namespace: shop}
---
# file: charts/database/Chart.yaml
apiVersion: v2
name: database
version: 1.0.0
---
# file: charts/database/templates/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: database, namespace: shop}
