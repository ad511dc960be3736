# finding: resource-before-its-crd Theme/dark
# flux-kustomize: fails on install
# twin: [{name: apps}] => []
# twin: dependsOn: [] # of apps => dependsOn: [{name: operator}]
---
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  dependsOn: [] # of apps
---
# file: clusters/prod/all.yaml
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: operator, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./operator
  sourceRef: {kind: GitRepository, name: flux-system}
  dependsOn: [{name: apps}]
---
# file: apps/all.yaml
apiVersion: stores.example.org/v1
kind: Theme
metadata: {name: dark, namespace: shop}
---
# file: operator/all.yaml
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
