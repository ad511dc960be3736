# Helm 3 passes with three of four pods.
# waiter: helm3
# cluster: {apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: shop}, spec: {hard: {requests.cpu: 300m}}}
# before: replicas: 4 => replicas: 3
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, resources: {requests: {cpu: 100m}}}]
