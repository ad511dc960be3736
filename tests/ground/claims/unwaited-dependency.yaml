# finding: unwaited-dependency Kustomization/database
# flux-kustomize: passes too soon
# twin: wait: false => wait: true
# real failure: database:1 => database:broken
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
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: database, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./database
  sourceRef: {kind: GitRepository, name: flux-system}
  wait: false
---
# file: apps/all.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: apps, namespace: shop}
---
# file: database/all.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: database, namespace: shop}
spec:
  selector: {matchLabels: {app: database}}
  template:
    metadata: {labels: {app: database}}
    spec:
      containers: [{name: main, image: example.com/database:1}]
