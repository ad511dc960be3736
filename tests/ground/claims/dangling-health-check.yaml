# finding: dangling-health-check Kustomization/apps
# flux-kustomize: sticks on install
# twin: namespace: default => namespace: shop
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
  healthChecks: [{apiVersion: v1, kind: ConfigMap, name: apps, namespace: default}]
---
# file: apps/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: apps, namespace: shop}
