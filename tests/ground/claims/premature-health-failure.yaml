# finding: premature-health-failure release
# owner: healthCheckExprs:
# owner:   - apiVersion: cert-manager.io/v1
# owner:     kind: Certificate
# owner:     failed: status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')
# owner:     current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
# flux-helm: fails on install
# flux-kustomize: fails on install
# twin: c.status == 'False' => c.reason == 'Failed'
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: site, namespace: shop, annotations: {ground/plays: slow}}
spec: {secretName: site, issuerRef: {name: own}}
