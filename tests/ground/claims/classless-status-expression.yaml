# finding: classless-status KongPlugin/limit
# owner: healthCheckExprs:
# owner:   - apiVersion: configuration.konghq.com/v1
# owner:     kind: KongPlugin
# owner:     current: status.conditions.exists(c, c.type == 'Programmed' && c.status == 'True')
# flux-helm: sticks on install
# flux-kustomize: sticks on install
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: limit, namespace: shop, annotations: {ground/plays: KongPlugin}}
plugin: rate-limiting
