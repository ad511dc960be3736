# finding: refused-object ConfigMaps/settings
# helm3: fails on install
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: fails on install
# argocd: fails on install
# kapp: fails on install
# said: ConfigMaps
# twin: ConfigMaps => ConfigMap
---
apiVersion: v1
kind: ConfigMaps
metadata: {name: settings, namespace: shop}
