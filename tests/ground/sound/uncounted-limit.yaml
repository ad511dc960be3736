# A quota never counts the limit of an extended resource.
# waiter: helm4
# cluster: {apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: shop}, spec: {hard: {pods: 9, limits.example.com/gpu: 0}}}
# cluster: {apiVersion: v1, kind: Node, metadata: {name: node-a}, status: {capacity: &room {pods: 9, example.com/gpu: 9}, allocatable: *room}}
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
      containers: [{name: main, image: example.com/web:1, resources: {limits: {example.com/gpu: 1}}}]
