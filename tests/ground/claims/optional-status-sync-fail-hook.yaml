# finding: optional-status Ingress/front
# argocd: sticks on install
# twin: hook: SyncFail => hook: Sync
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: front, namespace: shop, annotations: {ground/plays: nothing, argocd.argoproj.io/ignore-healthcheck: "true"}}
spec: {ingressClassName: edge, defaultBackend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop, annotations: {argocd.argoproj.io/hook: Sync}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/migrate:1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: alert, namespace: shop, annotations: {argocd.argoproj.io/hook: SyncFail}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: example.com/alert:1}]
