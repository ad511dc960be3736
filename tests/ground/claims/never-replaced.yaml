# finding: never-replaced DaemonSet/agent
# helm3: passes
# helm4: sticks on upgrade
# flux-helm: sticks on upgrade
# flux-kustomize: sticks on upgrade
# argocd: passes
# kapp: sticks on upgrade
# twin: OnDelete => RollingUpdate
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: example.com/agent:1}]
