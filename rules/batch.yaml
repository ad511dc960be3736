version: 1
group: batch
kinds:
  # Its status is about runs that no deploy waits for.
  - kind: CronJob
    version: v1
    plural: cronjobs
    retired: {v1beta1: "1.25"}

  - kind: Job
    version: v1
    plural: jobs
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/batch/v1/types.go
    ready: status.?conditions.orValue([]).exists(c, c.type == 'Complete' && c.status == 'True')
    failed: status.?conditions.orValue([]).exists(c, c.type == 'Failed' && c.status == 'True')
    initialStatus: {}
    immutable:
      - {field: spec.template, when: "!old.spec.?suspend.orValue(false)"}
      - {field: spec.completionMode}
      - {field: spec.podFailurePolicy}
      - {field: spec.selector, when: has(spec.selector) && has(old.spec.selector)}
      - {field: spec.completions, when: "spec.?completionMode.orValue('') != 'Indexed' && spec.?completions.orValue(1) != old.spec.?completions.orValue(1)"}
    samples:
      - means: it has completed
        state: ready
        spec: {completions: 1}
        status: {startTime: "2025-01-01T00:00:00Z", succeeded: 1, conditions: [{type: Complete, status: "True"}]}
      - means: it is running
        state: pending
        status: {startTime: "2025-01-01T00:00:00Z", active: 1}
      - means: it has run out of retries
        state: failed
        status:
          startTime: "2025-01-01T00:00:00Z"
          failed: 7
          conditions:
            - {type: Failed, status: "True", reason: BackoffLimitExceeded}
