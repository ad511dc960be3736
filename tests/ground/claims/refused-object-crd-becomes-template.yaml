# finding: refused-object CustomResourceDefinition/ledgers.moves.example.org
# helm3: fails on upgrade
# helm4: fails on upgrade
# flux-helm: passes
# said: ownership
# before: release/templates/ => release/crds/
# twin: release/templates/ => release/crds/
---
# Source: release/templates/all.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: ledgers.moves.example.org}
spec:
  group: moves.example.org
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
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: shop}
