# finding: unreadable-status Rollout/canary
# helm3: passes
# helm4: sticks on install; wrapper
# flux-helm: sticks on install; fix
# flux-kustomize: sticks on install; fix
# real failure: web:1 => web:broken
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: canary, namespace: shop}
spec: {replicas: 2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  # Flux first sees the Rollout with no status, which passes. It looks again only if something outlasts its 5 s poll.
  minReadySeconds: 5
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
