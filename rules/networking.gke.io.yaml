version: 1
group: networking.gke.io
kinds:
  - kind: ManagedCertificate
    version: v1
    plural: managedcertificates
    source: https://github.com/GoogleCloudPlatform/gke-managed-certs/blob/3498c2a06d023eeedd1f8da125beb62a809ea4c8/pkg/config/config.go
    ready: status.?certificateStatus.orValue('') == 'Active'
    failed: status.?certificateStatus.orValue('') == 'ProvisioningFailedPermanently'
    traits:
      - fault: external-readiness
        because: Google issues it only once public DNS points each domain at the load balancer
        routine: true
    samples:
      - means: the certificate is issued
        state: ready
        argocd: Healthy
        status: {certificateStatus: Active, domainStatus: [{domain: shop.example.com, status: Active}]}
      - means: Google has not validated the domain yet
        state: pending
        shows: external-readiness
        argocd: Progressing
        status: {certificateStatus: Provisioning, domainStatus: [{domain: shop.example.com, status: Provisioning}]}
      - means: Google has given up on it
        state: failed
        argocd: Degraded
        status:
          certificateStatus: ProvisioningFailedPermanently
          domainStatus: [{domain: shop.example.com, status: FailedNotVisible}]

  - kind: FrontendConfig
    version: v1beta1
    plural: frontendconfigs
    source: https://github.com/kubernetes/ingress-gce/blob/acbcf5d66dd9d31297a2a52a2d7d83d4c1a94539/pkg/apis/frontendconfig/v1beta1/types.go
