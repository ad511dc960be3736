# A quota charges the pod's own limit, and not the sum of its containers.
# waiter: helm4
# cluster: {apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: shop}, spec: {hard: {limits.cpu: 1500m}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      resources: {limits: {cpu: 1}}
      containers:
        - {name: main, image: example.com/web:1, resources: {requests: {cpu: 100m}, limits: {cpu: 1}}}
        - {name: side, image: example.com/web:1, resources: {requests: {cpu: 100m}, limits: {cpu: 1}}}
