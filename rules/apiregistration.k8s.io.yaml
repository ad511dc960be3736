version: 1
group: apiregistration.k8s.io
kinds:
  - kind: APIService
    version: v1
    plural: apiservices
    scope: Cluster
    source: https://github.com/argoproj/argo-cd/blob/v3.5.1/gitops-engine/pkg/health/health_apiservice.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Available' && c.status == 'True')
    initialStatus: {}
    retired: {v1beta1: "1.22"}
    samples:
      - means: its backend answers
        state: ready
        status: {conditions: [{type: Available, status: "True", reason: Passed}]}
      - means: its Service has no endpoints
        state: pending
        status: {conditions: [{type: Available, status: "False", reason: MissingEndpoints}]}
