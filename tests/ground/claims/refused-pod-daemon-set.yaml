# finding: refused-pod DaemonSet/agent
# helm4: sticks on install
# cluster: {apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: shop}, spec: {hard: {requests.cpu: 100m}}}
# cluster: {apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, disk: hdd}}}
# cluster: {apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, disk: hdd}}}
# twin: cpu: 100m => cpu: 50m
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: example.com/web:1, resources: {requests: {cpu: 100m}}}]
