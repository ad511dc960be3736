# finding: classless-status KongPlugin/limit
# helm4: passes
# flux-helm: passes
# flux-kustomize: passes
# argocd: passes
---
apiVersion: configuration.konghq.com/v1
kind: KongPlugin
metadata: {name: limit, namespace: shop, annotations: {ground/plays: KongPlugin}}
plugin: rate-limiting
