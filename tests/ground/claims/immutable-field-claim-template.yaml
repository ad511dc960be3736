# finding: immutable-field StatefulSet/web
# helm3: fails on upgrade
# helm4: fails on upgrade
# flux-helm: fails on upgrade
# flux-kustomize: fails on upgrade
# argocd: fails on upgrade
# kapp: fails on upgrade
# before: chart: web-2 => chart: web-1
# twin: chart: web-2 => chart: web-1
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, namespace: shop}
spec:
  volumeClaimTemplates:
    - metadata: {name: data, labels: {chart: web-2}}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
