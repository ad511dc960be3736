# finding: missing-dependency Kustomization/apps
# flux-kustomize: sticks on install
# twin: name: storage => name: database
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
  dependsOn: [{name: storage}]
---
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: database, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./database
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: apps/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: apps, namespace: shop}
---
# file: database/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: database, namespace: shop}
