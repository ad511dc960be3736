# finding: duplicate-health-expression release
# owner: healthCheckExprs:
# owner:   - apiVersion: example.com/v1
# owner:     kind: Widget
# owner:     current: status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')
# owner:   - {apiVersion: example.com/v2, kind: Widget, current: "true"}
# flux-helm: fails on install
# flux-kustomize: fails on install
# twin: v2, kind: Widget => v2, kind: Gadget
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first, namespace: shop, annotations: {ground/plays: ready}}
spec: {size: small}
