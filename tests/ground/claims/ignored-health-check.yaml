# finding: ignored-health-check Kustomization/apps
# flux-kustomize: passes too soon
# twin: wait: true => wait: false
# real failure: ConfigMap, name: apps => ConfigMap, name: absent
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
  wait: true
  healthChecks: [{apiVersion: v1, kind: ConfigMap, name: apps, namespace: shop}]
---
# file: apps/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: apps, namespace: shop}
