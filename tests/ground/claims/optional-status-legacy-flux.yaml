# finding: optional-status Service/edge
# owner: waitStrategy: {name: legacy}
# said: deadline exceeded
# flux-helm: sticks on install; unsafe fix
# twin: ground/plays: nothing => ground/plays: address
# real failure: web:1 => web:broken
---
apiVersion: v1
kind: Service
metadata: {name: edge, namespace: shop, annotations: {waitlint/wait: skip, ground/plays: nothing}}
spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: example.com/web:1}]
