# finding: never-replaced DaemonSet/agent
# helm4: sticks on upgrade; wrapper
# flux-helm: sticks on upgrade; fix
# flux-kustomize: sticks on upgrade; fix
# kapp: sticks on upgrade; unsafe fix
# real failure: web:1 => web:broken
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop, annotations: {waitlint/wait: observed}}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: example.com/agent:1}]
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
