# finding: ignored-health-expression release
# owner: waitStrategy: {name: legacy}
# owner: healthCheckExprs:
# owner:   - apiVersion: example.com/v1
# owner:     kind: Widget
# owner:     current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
# flux-helm: passes too soon
# twin: legacy => poller
# real failure: plays: ready => plays: never-ready
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first, namespace: shop, annotations: {ground/plays: ready}}
spec: {size: small}
