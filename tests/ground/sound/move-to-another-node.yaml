# The new pod takes its port on another node than the old one holds.
# waiter: helm4
# cluster: {apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, disk: hdd}}}
# cluster: {apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, disk: hdd}}}
# before: node-b => node-a
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      nodeName: node-b
      containers: [{name: main, image: example.com/web:1, ports: [{containerPort: 80, hostPort: 80}]}]
