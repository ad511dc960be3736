# finding: refused-object ConfigMap/dashboards
# helm3: passes
# helm4: passes
# flux-helm: passes
# flux-kustomize: passes
# argocd: fails on install; unsafe fix
# kapp: passes
# real failure: web:1 => web:broken
---
apiVersion: v1
kind: ConfigMap
metadata: {name: dashboards, namespace: shop}
data: {all: $LARGE}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
