# finding: invalid-health-expression release
# owner: healthCheckExprs:
# owner:   - apiVersion: example.com/v1
# owner:     kind: Widget
# owner:     current: status.observedGeneration = 1
# flux-helm: fails on install
# flux-kustomize: fails on install
# twin: = 1 => > 0
---
apiVersion: example.com/v1
kind: Widget
metadata: {name: first, namespace: shop, annotations: {ground/plays: ready}}
spec: {size: small}
