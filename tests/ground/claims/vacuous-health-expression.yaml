# finding: vacuous-health-expression release
# owner: healthCheckExprs:
# owner:   - apiVersion: example.com/v1
# owner:     kind: Widget
# owner:     current: status.conditions.filter(c, c.type == 'Ready').all(c, c.status == 'True')
# flux-helm: passes too soon
# flux-kustomize: passes too soon
# twin: filter(c, c.type == 'Ready').all(c, => exists(c, c.type == 'Ready' &&
# real failure: plays: ready => plays: KongPlugin
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first, namespace: shop, annotations: {ground/plays: ready}}
spec: {size: small}
