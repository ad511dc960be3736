version: 1
group: kibana.k8s.elastic.co
kinds:
  - kind: Kibana
    version: v1
    plural: kibanas
    source: https://github.com/elastic/cloud-on-k8s/blob/7b93383d8ec1569ba99bdf9e59ad70a813fe99f8/pkg/apis/common/v1/common.go
    ready: status.?health.orValue('') == 'green'
    needs:
      - {group: elasticsearch.k8s.elastic.co, kinds: [Elasticsearch], name: spec.elasticsearchRef}
    provides:
      - {kinds: [Service], name: "metadata.name + '-kb-http'"}
    samples:
      - means: its pods are ready
        state: ready
        status: {observedGeneration: 1, health: green, availableNodes: 1}
      - means: no pod is ready yet
        state: pending
        status: {observedGeneration: 1, health: red}
