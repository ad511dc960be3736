# finding: paused-object Deployment/web
# flux-kustomize: sticks on install
# kapp: sticks on install
# twin: paused: true => paused: false
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  paused: true
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
