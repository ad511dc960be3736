# finding: deadlock Deployment/web
# kapp: sticks on install
# twin: upsert after => upsert before
---
apiVersion: v1
kind: Secret
metadata: {name: key, namespace: shop, annotations: {kapp.k14s.io/change-rule: upsert after upserting web}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, annotations: {kapp.k14s.io/change-group: web}}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      volumes: [{name: key, secret: {secretName: key}}]
      containers: [{name: main, image: example.com/web:1, volumeMounts: [{name: key, mountPath: /key}]}]
