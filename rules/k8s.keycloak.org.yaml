version: 1
group: k8s.keycloak.org
kinds:
  - kind: Keycloak
    version: v2beta1
    plural: keycloaks
    source: https://github.com/keycloak/keycloak/blob/ee47f4f30895769681cfacdfdeba5046413e4b9f/operator/src/main/java/org/keycloak/operator/crds/v2beta1/deployment/KeycloakStatusAggregator.java
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
      && !status.?conditions.orValue([]).exists(c, c.type == 'HasErrors' && c.status == 'True')
    provides:
      - {kinds: [Service], name: "metadata.name + '-service'"}
    samples:
      - means: its pods are ready
        state: ready
        argocd: Healthy
        status:
          observedGeneration: 1
          conditions:
            - {type: Ready, status: "True"}
            - {type: HasErrors, status: "False"}
            - {type: RollingUpdate, status: "False"}
      - means: its pods are starting
        state: pending
        argocd: Progressing
        status:
          observedGeneration: 1
          conditions:
            - {type: Ready, status: "False"}
            - {type: HasErrors, status: "False"}
            - {type: RollingUpdate, status: "False"}
