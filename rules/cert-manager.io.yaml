version: 1
group: cert-manager.io
kinds:
  - kind: Certificate
    version: v1
    plural: certificates
    source: https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74241a9cbf79f0e2a7bb247238ee09fd/pkg/controller/certificates/readiness/readiness_controller.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    failed: >-
      status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'False')
      && status.conditions.exists(c,
      c.type == 'Issuing' && c.status == 'False' && c.?reason.orValue('') in ['Failed', 'Denied'])
    references:
      issuer: &issuer
        group: cert-manager.io
        kinds: [Issuer, ClusterIssuer]
        name: >-
          spec.issuerRef.?group.orValue('') in ['', 'cert-manager.io']
          ? dyn({'name': spec.issuerRef.name, 'kind': spec.issuerRef.?kind.orValue('') == 'ClusterIssuer'
          ? 'ClusterIssuer' : 'Issuer'}) : ''
    needs:
      - *issuer
    provides:
      - {kinds: [Secret], name: spec.secretName}
    traits:
      - fault: external-readiness
        because: its issuer is not known to sign without an outside party, such as an ACME server and public DNS
        routine: true
        when: "!has(refs.issuer) || !(has(refs.issuer.spec.selfSigned) || has(refs.issuer.spec.ca))"
    samples:
      - means: it is issued and up to date
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: Ready, observedGeneration: 1}]}
      - means: it is valid and being renewed
        state: ready
        argocd: Progressing
        status:
          conditions:
            - {type: Ready, status: "True", reason: Ready, observedGeneration: 1}
            - {type: Issuing, status: "True", reason: Renewing, observedGeneration: 1}
      - means: it waits for its issuer to sign
        state: pending
        shows: external-readiness
        argocd: Progressing
        status:
          conditions:
            - {type: Ready, status: "False", reason: DoesNotExist, observedGeneration: 1}
            - {type: Issuing, status: "True", reason: DoesNotExist, observedGeneration: 1}
      - means: it is not valid, and issuance has not begun
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: DoesNotExist, observedGeneration: 1}]}
      - means: issuance failed, and the next try is an hour or more away
        state: failed
        argocd: Degraded
        status:
          conditions:
            - {type: Ready, status: "False", reason: DoesNotExist, observedGeneration: 1}
            - {type: Issuing, status: "False", reason: Failed, observedGeneration: 1}

  - kind: CertificateRequest
    version: v1
    plural: certificaterequests
    source: https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74241a9cbf79f0e2a7bb247238ee09fd/pkg/apis/certmanager/v1/types_certificaterequest.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    failed: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.?reason.orValue('') in ['Failed', 'Denied'])
    samples:
      - means: it is signed
        state: ready
        status: {conditions: [{type: Ready, status: "True", reason: Issued}]}
      - means: it waits for approval or for its issuer
        state: pending
        status: {conditions: [{type: Ready, status: "False", reason: Pending}]}
      - means: it was denied
        state: failed
        status: {conditions: [{type: Ready, status: "False", reason: Denied}]}

  - kind: Issuer
    version: v1
    plural: issuers
    source: https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74241a9cbf79f0e2a7bb247238ee09fd/pkg/issuer/ca/setup.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    needs:
      - {kinds: [Secret], name: spec.ca.secretName}
    samples:
      - means: it can sign
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: KeyPairVerified, observedGeneration: 1}]}
      - means: its key pair or account is not there yet
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: ErrGetKeyPair, observedGeneration: 1}]}

  - kind: ClusterIssuer
    version: v1
    plural: clusterissuers
    scope: Cluster
    source: https://github.com/cert-manager/cert-manager/blob/2d0d7f7f74241a9cbf79f0e2a7bb247238ee09fd/pkg/issuer/ca/setup.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    needs:
      - {kinds: [Secret], name: spec.ca.secretName, anyNamespace: true}
    samples:
      - means: it can sign
        state: ready
        argocd: Healthy
        status: {conditions: [{type: Ready, status: "True", reason: KeyPairVerified, observedGeneration: 1}]}
      - means: its key pair or account is not there yet
        state: pending
        argocd: Degraded
        status: {conditions: [{type: Ready, status: "False", reason: ErrGetKeyPair, observedGeneration: 1}]}
