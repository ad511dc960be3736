# finding: stuck-rollout Deployment/web
# helm3: sticks on upgrade; unsafe fix
# helm4: sticks on upgrade; unsafe fix
# flux-helm: sticks on upgrade; unsafe fix
# flux-kustomize: sticks on upgrade; unsafe fix
# argocd: sticks on upgrade; unsafe fix
# kapp: sticks on upgrade; unsafe fix
# cluster: {apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: shop}, spec: {hard: {requests.cpu: 100m}}}
# twin: cpu: 100m => cpu: 50m
# real failure: web:1 => web:broken
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, resources: {requests: {cpu: 100m}}}]
