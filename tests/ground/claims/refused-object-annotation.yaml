# finding: refused-object ConfigMap/settings
# helm3: fails on install
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: passes
# argocd: fails on install
# said: annotations
# twin: scrape: true => scrape: "true"
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop, annotations: {scrape: true}}
