# finding: refused-object ConfigMap/settings
# helm3: fails on upgrade
# helm4: fails on upgrade
# flux-helm: passes
# before: example.com/was => helm.sh/hook
# twin: example.com/was => helm.sh/hook
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop, annotations: {example.com/was: pre-install}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web, namespace: shop}
