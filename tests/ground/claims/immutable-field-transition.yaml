# finding: immutable-field Ledger/sales
# helm3: fails on upgrade
# helm4: fails on upgrade
# flux-helm: fails on upgrade
# flux-kustomize: fails on upgrade
# argocd: fails on upgrade
# kapp: fails on upgrade
# before: format: columns => format: rows
# twin: format: columns => format: rows
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ledgers.ledgers.example.org}
spec:
  group: ledgers.example.org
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
            spec:
              type: object
              properties:
                format: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
---
apiVersion: ledgers.example.org/v1
kind: Ledger
metadata: {name: sales, namespace: shop}
spec: {format: columns}
