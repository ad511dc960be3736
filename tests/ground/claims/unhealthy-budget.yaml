# finding: unhealthy-budget PodDisruptionBudget/agent
# argocd: fails on install
# helm4: passes
# twin: maxUnavailable => minAvailable
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: example.com/agent:1}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: agent, namespace: shop, annotations: {argocd.argoproj.io/sync-wave: "1"}}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: agent}}}
