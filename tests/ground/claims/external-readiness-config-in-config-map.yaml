# finding: external-readiness Certificate/public
# kapp: sticks on install
# twin: plays: never-ready => plays: ready
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kapp-config, namespace: shop, labels: {kapp.k14s.io/config: ""}}
data:
  config.yml: |
    apiVersion: kapp.k14s.io/v1alpha1
    kind: Config
    waitRules:
      - resourceMatchers: [{apiVersionKindMatcher: {apiVersion: cert-manager.io/v1, kind: Certificate}}]
        conditionMatchers: [{type: Ready, status: "True", success: true}]
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: public, namespace: shop, annotations: {ground/plays: never-ready}}
spec: {secretName: public, issuerRef: {name: acme, kind: ClusterIssuer}}
