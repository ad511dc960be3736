# finding: applied-too-early Theme/dark
# helm3: fails on install
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: passes
# argocd: passes
# kapp: passes
# twin: templates/crd.yaml => crds/crd.yaml
---
# Source: release/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: themes.stores.example.org}
spec:
  group: stores.example.org
  scope: Namespaced
  names: {kind: Theme, plural: themes}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
# Source: release/templates/theme.yaml
apiVersion: stores.example.org/v1
kind: Theme
metadata: {name: dark, namespace: shop}
