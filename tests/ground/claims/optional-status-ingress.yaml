# finding: optional-status Ingress/front
# flux-helm: passes
# flux-kustomize: passes
# argocd: sticks on install; fix
# twin: ground/plays: nothing => ground/plays: address
# real failure: web:1 => web:broken
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: front, namespace: shop, annotations: {ground/plays: nothing}}
spec: {ingressClassName: edge, defaultBackend: {service: {name: web, port: {number: 80}}}}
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
