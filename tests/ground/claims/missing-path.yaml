# finding: missing-path Kustomization/apps
# flux-kustomize: fails on install
# twin: ./aps => ./apps
---
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./aps
  sourceRef: {kind: GitRepository, name: flux-system}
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
---
# Most paths of a source must be here, or it is not taken for this checkout.
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: queue, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./queue
  sourceRef: {kind: GitRepository, name: flux-system}
---
# file: queue/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: queue, namespace: shop}
