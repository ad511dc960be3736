version: 1
group: autoscaling
kinds:
  # Version 1 has no conditions in its status, and shows them in an annotation.
  - kind: HorizontalPodAutoscaler
    version: v2
    plural: horizontalpodautoscalers
    source: https://github.com/kubernetes/api/blob/10b39a39bcee995dfe7cd5e8e7b922be5e46f1e2/autoscaling/v2/types.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'AbleToScale' && c.status == 'True')
      && !status.conditions.exists(c,
      c.type == 'ScalingActive' && c.status == 'False' && c.?reason.orValue('') != 'ScalingDisabled')
      || metadata.?annotations[?'autoscaling.alpha.kubernetes.io/conditions'].orValue('')
      .contains('"type":"ScalingActive","status":"True"')
    initialStatus: {desiredReplicas: 0}
    retired: {v2beta1: "1.25", v2beta2: "1.26"}
    samples:
      - means: it has metrics and can scale its target
        state: ready
        status:
          desiredReplicas: 2
          conditions:
            - {type: AbleToScale, status: "True", reason: ReadyForNewScale}
            - {type: ScalingActive, status: "True", reason: ValidMetricFound}
      - means: it cannot get its metrics
        state: pending
        status:
          desiredReplicas: 0
          conditions:
            - {type: AbleToScale, status: "True", reason: SucceededGetScale}
            - {type: ScalingActive, status: "False", reason: FailedGetResourceMetric}
