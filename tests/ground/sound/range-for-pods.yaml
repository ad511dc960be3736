# A range for pods does not compare a pod's requests with its limits.
# waiter: helm4
# cluster: {apiVersion: v1, kind: LimitRange, metadata: {name: range, namespace: shop}, spec: {limits: [{type: Pod, max: {cpu: 4}}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: main, image: example.com/web:1, resources: {requests: {cpu: 500m}}}
        - {name: side, image: example.com/web:1, resources: {requests: {cpu: 50m}, limits: {cpu: 100m}}}
