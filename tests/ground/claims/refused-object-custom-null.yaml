# finding: refused-object Ledger/sales
# helm3: passes
# helm4: fails on install
# flux-helm: fails on install
# flux-kustomize: fails on install
# argocd: passes
# twin: format: null => format: rows
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ledgers.nulls.example.org}
spec:
  group: nulls.example.org
  scope: Namespaced
  names: {kind: Ledger, plural: ledgers}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {format: {type: string}}}
---
apiVersion: nulls.example.org/v1
kind: Ledger
metadata: {name: sales, namespace: shop}
spec: {format: null}
