# finding: immutable-field Deployment/web
# helm3: passes
# helm4: fails on upgrade
# flux-helm: fails on upgrade
# flux-kustomize: fails on upgrade
# argocd: passes
# kapp: passes
# before: {type: Recreate} => {}
# twin: {type: Recreate} => {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
