# finding: hollow-rollout StatefulSet/ledger
# helm3: passes too soon
# helm4: passes too soon
# flux-helm: passes too soon
# flux-kustomize: passes too soon
# twin: OnDelete => RollingUpdate
# real failure: ledger:1 => ledger:broken
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: ledger, namespace: shop}
spec:
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers: [{name: main, image: example.com/ledger:1}]
