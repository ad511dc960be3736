# finding: refused-object ConfigMap/settings
# flux-helm: fails on install
# said: apiVersion
# twin: #apiVersion => apiVersion
---
# file: clusters/prod/all.yaml
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop}
spec:
  interval: 10m
  chart:
    spec:
      chart: ./web
      sourceRef: {kind: GitRepository, name: flux-system}
---
# file: web/Chart.yaml
apiVersion: v2
name: web
version: 1.0.0
---
# file: web/templates/all.yaml
#apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
