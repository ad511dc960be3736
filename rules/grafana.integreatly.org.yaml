version: 1
group: grafana.integreatly.org
kinds:
  - kind: Grafana
    version: v1beta1
    plural: grafanas
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/grafana_controller.go
    ready: status.?stage.orValue('') == 'complete' && status.?stageStatus.orValue('') == 'success'
    provides:
      - {kinds: [Service], name: "metadata.name + '-service'"}
    samples:
      - means: the instance answers
        state: ready
        argocd: Healthy
        status:
          stage: complete
          stageStatus: success
          conditions: [{type: GrafanaReady, status: "True", reason: GrafanaReady, observedGeneration: 1}]
      - means: the instance does not answer yet
        state: pending
        argocd: Degraded
        status: {stage: complete, stageStatus: failed}

  - kind: GrafanaDashboard
    version: v1beta1
    plural: grafanadashboards
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/dashboard_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'DashboardSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        argocd: Healthy
        status:
          conditions: [{type: DashboardSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}]
      - means: no matching instance is ready
        state: pending
        argocd: Healthy
        status:
          NoMatchingInstances: true
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        argocd: Degraded
        status:
          conditions: [{type: DashboardSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}]

  # Older operators write `uid` and no conditions.
  - kind: GrafanaDatasource
    version: v1beta1
    plural: grafanadatasources
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/datasource_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'DatasourceSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      || (!has(status.conditions) && status.?uid.orValue('') != '' && !has(status.lastMessage)
      && !status.?NoMatchingInstances.orValue(false))
    samples:
      - means: it is applied to every matching instance
        state: ready
        argocd: Healthy
        status:
          conditions: [{type: DatasourceSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}]
      - means: no matching instance is ready
        state: pending
        argocd: Degraded
        status:
          NoMatchingInstances: true
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        argocd: Healthy
        status:
          conditions: [{type: DatasourceSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}]

  - kind: GrafanaFolder
    version: v1beta1
    plural: grafanafolders
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/folder_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'FolderSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        argocd: Healthy
        status:
          conditions: [{type: FolderSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}]
      - means: no matching instance is ready
        state: pending
        argocd: Healthy
        status:
          NoMatchingInstances: true
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        argocd: Degraded
        status:
          conditions: [{type: FolderSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}]

  - kind: GrafanaAlertRuleGroup
    version: v1beta1
    plural: grafanaalertrulegroups
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/alertrulegroup_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'AlertGroupSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        status:
          conditions: [{type: AlertGroupSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}]
      - means: no matching instance is ready
        state: pending
        status:
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        status:
          conditions: [{type: AlertGroupSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}]

  - kind: GrafanaContactPoint
    version: v1beta1
    plural: grafanacontactpoints
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/contactpoint_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'ContactPointSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        status:
          conditions:
            - {type: ContactPointSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}
      - means: no matching instance is ready
        state: pending
        status:
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        status:
          conditions: [{type: ContactPointSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}]

  - kind: GrafanaNotificationPolicy
    version: v1beta1
    plural: grafananotificationpolicies
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/notificationpolicy_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'NotificationPolicySynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        status:
          conditions:
            - {type: NotificationPolicySynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}
      - means: no matching instance is ready
        state: pending
        status:
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        status:
          conditions:
            - {type: NotificationPolicySynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}

  - kind: GrafanaNotificationTemplate
    version: v1beta1
    plural: grafananotificationtemplates
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/notificationtemplate_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'NotificationTemplateSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        status:
          conditions:
            - {type: NotificationTemplateSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}
      - means: no matching instance is ready
        state: pending
        status:
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        status:
          conditions:
            - {type: NotificationTemplateSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}

  - kind: GrafanaMuteTiming
    version: v1beta1
    plural: grafanamutetimings
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/mutetiming_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'MuteTimingSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        status:
          conditions: [{type: MuteTimingSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}]
      - means: no matching instance is ready
        state: pending
        status:
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        status:
          conditions: [{type: MuteTimingSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}]

  - kind: GrafanaLibraryPanel
    version: v1beta1
    plural: grafanalibrarypanels
    source: https://github.com/grafana/grafana-operator/blob/60d3ebd2b21a7736970cac8964aa71f7a4ac2ecc/controllers/librarypanel_controller.go
    ready: >-
      status.?conditions.orValue([]).exists(c, c.type == 'LibraryPanelSynchronized' && c.status == 'True'
      && (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    samples:
      - means: it is applied to every matching instance
        state: ready
        status:
          conditions:
            - {type: LibraryPanelSynchronized, status: "True", reason: ApplySuccessful, observedGeneration: 1}
      - means: no matching instance is ready
        state: pending
        status:
          conditions: [{type: NoMatchingInstance, status: "True", reason: EmptyAPIReply, observedGeneration: 1}]
      - means: an instance refuses it, and it tries again
        state: pending
        status:
          conditions: [{type: LibraryPanelSynchronized, status: "False", reason: ApplyFailed, observedGeneration: 1}]
