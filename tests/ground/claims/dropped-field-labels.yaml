# finding: dropped-field ConfigMap/settings
# flux-kustomize: passes with a warning
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop, labels: {version: 1.2}}
