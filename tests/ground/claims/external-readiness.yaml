# finding: external-readiness TenantGateway/tenant
# helm3: passes
# helm4: sticks on upgrade; wrapper
# flux-helm: sticks on upgrade; fix
# flux-kustomize: sticks on upgrade; fix
# argocd: passes
# kapp: passes
# twin: plays: TenantGateway => plays: ready
# real failure: plays: TenantGateway => plays: stale
---
apiVersion: gateway.cozystack.io/v1alpha1
kind: TenantGateway
metadata: {name: tenant, namespace: shop, annotations: {ground/plays: TenantGateway}}
spec: {apex: example.org}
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
