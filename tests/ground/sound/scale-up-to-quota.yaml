# More replicas of the same template need no spare pod.
# waiter: helm4
# cluster: {apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: shop}, spec: {hard: {requests.cpu: 200m}}}
# before: replicas: 2 => replicas: 1
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1, resources: {requests: {cpu: 100m}}}]
