# finding: refused-object ConfigMap/settings
# flux-kustomize: fails on install
# said: annotations
# twin: "true" => always
---
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps
  postBuild: {substitute: {SCRAPE: "true"}}
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: apps/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop, annotations: {scrape: "${SCRAPE}"}}
