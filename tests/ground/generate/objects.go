package generate

import (
	"fmt"
	"strings"

	"waitlint/ground/manifest"
)

// pod is a workload or a Job.
type pod struct{ manifest.Object }

func (p pod) spec() map[string]any { return p.Object.Object["spec"].(map[string]any) }

func (p pod) template() map[string]any {
	return p.spec()["template"].(map[string]any)["spec"].(map[string]any)
}

func (p pod) container() map[string]any {
	return p.template()["containers"].([]any)[0].(map[string]any)
}

func (p pod) eachContainer(change func(map[string]any)) {
	p.Walk(func(fields map[string]any) {
		if fields["image"] != nil {
			change(fields)
		}
	})
}

func (g *generator) pods() (pods []pod) {
	for _, object := range g.objects {
		if object.Is("Deployment", "StatefulSet", "DaemonSet", "Job") {
			pods = append(pods, pod{object})
		}
	}
	return pods
}

func (g *generator) server(kind, name string) pod {
	return pod{g.add("apps/v1", kind, name, fmt.Sprintf(`spec: {selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}},
 spec: {containers: [{name: main, image: "example.com/%[1]s:1", ports: [{name: http, containerPort: 8080}]}]}}}`, name))}
}

func (g *generator) service(name string) {
	g.add("v1", "Service", name, fmt.Sprintf("spec: {selector: {app: %s}, ports: [{port: 443, targetPort: 8080}]}", name))
}

func (g *generator) workload(name string) {
	p := g.server(oneOf(g, "Deployment", "Deployment", "Deployment", "Deployment", "StatefulSet", "DaemonSet"), name)
	switch {
	case !p.Is("Deployment") && g.chance(20):
		merge(p.spec(), "updateStrategy: {type: OnDelete}")
	case p.Is("Deployment") && g.chance(40):
		merge(p.spec(), oneOf(g, "strategy: {type: Recreate}", "strategy: {type: Recreate}", "strategy: {rollingUpdate: {maxUnavailable: 1}}"))
	}
	if !p.Is("DaemonSet") && g.chance(25) {
		g.claim(name + "-data")
		merge(p.template(), fmt.Sprintf("volumes: [{name: data, persistentVolumeClaim: {claimName: %s-data}}]", name))
		merge(p.container(), "volumeMounts: [{name: data, mountPath: /data}]")
	}
	if g.chance(25) {
		probe := oneOf(g, "readinessProbe", "startupProbe", "livenessProbe")
		merge(p.container(), fmt.Sprintf("%s: {httpGet: {path: /, port: %s}}", probe, oneOf(g, "http", "http", "8080", "admin")))
	}
	if g.chance(6) {
		annotate(p.Object, "waitlint/wait", oneOf(g, "skip", "observed"))
	}
	g.needs(p)
}

func (g *generator) job() {
	web := g.pods()[0]
	p := pod{g.add("batch/v1", "Job", "migrate", `spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/migrate:1"}]}}}`)}
	switch g.random.IntN(12) {
	case 0, 1:
		g.service("web")
		merge(p.container(), fmt.Sprintf(`command: [sh, -c, "until %s; do sleep 1; done"]`, oneOf(g, "nc -z web 443", "psql 'host=web port=443'")))
		if g.chance(50) {
			p.Set("migrate", "spec", "template", "metadata", "labels", "role")
			g.add("networking.k8s.io/v1", "NetworkPolicy", "web", fmt.Sprintf(
				"spec: {podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {role: %s}}}]}]}", oneOf(g, "migrate", "client", "client")))
		}
	case 2, 3:
		merge(web.template(), `initContainers: [{name: wait, image: "example.com/kubectl:1", command: [kubectl, wait, --for=condition=complete, job/migrate]}]`)
	case 4:
		merge(p.spec(), "ttlSecondsAfterFinished: "+oneOf(g, "0", "86400"))
	case 5:
		const proxy = `name: proxy, image: "gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14.0"`
		merge(p.template(), oneOf(g, "containers: [{"+proxy+"}]", "initContainers: [{"+proxy+", restartPolicy: Always}]"))
	}
	g.needs(p)
}

// needs gives a pod some of what a pod can wait for.
func (g *generator) needs(p pod) {
	name := p.GetName()
	key := func() string { return map[bool]string{false: "value", true: "other"}[g.chance(10)] }
	optional := func() bool { return g.chance(15) }
	// A chart may put its release's name before that of an object, and forget it where a pod refers to the object.
	made := func(suffix string) string { return map[bool]string{true: "release-"}[g.chance(5)] + name + suffix }
	if g.chance(40) {
		g.add("v1", "Secret", made("-key"), "stringData: {value: example}")
		merge(p.container(), oneOf(g,
			fmt.Sprintf("env: [{name: KEY, valueFrom: {secretKeyRef: {name: %s-key, key: %s, optional: %t}}}]", name, key(), optional()),
			fmt.Sprintf("envFrom: [{secretRef: {name: %s-key, optional: %t}}]", name, optional())))
	}
	if g.chance(30) {
		g.add("v1", "ConfigMap", name+"-settings", "data: {value: example}")
		merge(p.template(), fmt.Sprintf("volumes: [{name: settings, configMap: {name: %s-settings, optional: %t, items: [{key: %s, path: file}]}}]", name, optional(), key()))
		merge(p.container(), "volumeMounts: [{name: settings, mountPath: /settings}]")
	}
	if g.chance(25) {
		g.add("v1", "ServiceAccount", made("-account"), "")
		merge(p.template(), "serviceAccountName: "+name+"-account")
	}
	if g.chance(10) {
		merge(p.template(), "securityContext: {runAsNonRoot: true, runAsUser: 1000}")
		merge(p.container(), "securityContext: "+oneOf(g, "{runAsUser: 0}", "{runAsUser: 0, runAsNonRoot: false}", "{runAsUser: 7}"))
	}
}

func (g *generator) claim(name string) {
	class := name + "-class"
	mode := "provisioner: disk.example.com, volumeBindingMode: " + oneOf(g, "Immediate", "WaitForFirstConsumer")
	if g.chance(70) {
		g.add("storage.k8s.io/v1", "StorageClass", class, mode)
	} else {
		g.cluster = append(g.cluster, object("storage.k8s.io/v1", "StorageClass", oneOf(g, class, class, class, name+"-other"), mode))
	}
	g.add("v1", "PersistentVolumeClaim", name, fmt.Sprintf("spec: {storageClassName: %s, accessModes: [%s], resources: {requests: {storage: 1Gi}}}",
		class, oneOf(g, "ReadWriteOnce", "ReadWriteMany")))
}

func (g *generator) looseClaim() { g.claim("backups") }

func (g *generator) webhook() {
	g.server("Deployment", "checker")
	g.service("checker")
	rule, selector := "apiGroups: [example.com], resources: [widgets]", ""
	switch g.random.IntN(5) {
	case 0:
		rule = `apiGroups: [""], resources: [pods]`
		selector = oneOf(g, "", "objectSelector: {matchExpressions: [{key: app, operator: NotIn, values: [checker]}]},")
	case 1:
		rule = "apiGroups: [apps], resources: [deployments, statefulsets, daemonsets]"
		selector = oneOf(g, "", "objectSelector: {matchLabels: {checked: always}},")
	default:
		g.add("example.com/v1", "Widget", "first", "spec: {size: small}")
	}
	g.add("admissionregistration.k8s.io/v1", oneOf(g, "Validating", "Mutating")+"WebhookConfiguration", "admission", fmt.Sprintf(
		`webhooks: [{name: admission.example.com, admissionReviewVersions: [v1], sideEffects: None, failurePolicy: %s, %s
 clientConfig: {service: {name: checker, namespace: shop}}, rules: [{%s, apiVersions: [v1], operations: [CREATE, UPDATE]}]}]`,
		oneOf(g, "Fail", "Fail", "Fail", "Ignore"), selector, rule))
}

func (g *generator) customResource() {
	switch g.random.IntN(5) {
	case 0:
		g.add("gateway.cozystack.io/v1alpha1", "TenantGateway", "tenant", "spec: {apex: example.org}")
	case 1:
		g.add("configuration.konghq.com/v1", "KongPlugin", "limit", "plugin: rate-limiting")
	case 2:
		service := g.add("serving.knative.dev/v1", "Service", "hello", `spec: {traffic: [{revisionName: hello-v2, percent: 100}],
 template: {metadata: {name: hello-v2}, spec: {containers: [{image: example.com/hello}]}}}`)
		annotate(service, "ground/plays", "revision-comes-late")
	default:
		g.add("apiextensions.k8s.io/v1", "CustomResourceDefinition", "stores.stores.example.org", `spec: {group: stores.example.org, scope: Namespaced,
 names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
 schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object}, status: {type: object, properties: {observedGeneration: {type: integer},
 conditions: {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}}]}`)
		g.objects[len(g.objects)-1].Source = "release/" + oneOf(g, "crds", "crds", "templates") + "/crd.yaml"
		g.add("stores.example.org/v1", "Store", "orders", "spec: {}")
	}
}

// barePod adds a Pod that is not restarted, and that ends or does not.
func (g *generator) barePod() {
	g.add("v1", "Pod", "toolbox", fmt.Sprintf(`spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/toolbox:1", command: [sleep, %q]}]}`,
		oneOf(g, "infinity", "infinity", "1")))
}

// largeObject adds a ConfigMap that fits in an annotation, or does not.
func (g *generator) largeObject() {
	g.add("v1", "ConfigMap", "dashboards", "").Set(strings.Repeat("x", oneOf(g, 250, 270, 270)*1024), "data", "all")
}

// address adds what waits for an address, which this cluster may or may not publish.
func (g *generator) address() {
	var object manifest.Object
	if g.chance(50) {
		object = g.add("v1", "Service", "edge", "spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}")
	} else {
		object = g.add("networking.k8s.io/v1", "Ingress", "front", "spec: {ingressClassName: public, defaultBackend: {service: {name: web, port: {number: 443}}}}")
	}
	annotate(object, "ground/plays", oneOf(g, "address", "nothing"))
	if g.chance(40) {
		annotate(object, "waitlint/wait", "skip")
	}
}

// mistake adds what the API server may refuse outright.
func (g *generator) mistake() {
	web := g.pods()[0]
	switch g.random.IntN(4) {
	case 0:
		merge(web.container(), "volumeMounts: [{name: scratch, mountPath: /scratch}]")
		merge(web.template(), fmt.Sprintf("volumes: [{name: %s, emptyDir: {}}]", oneOf(g, "scratch", "tmp", "tmp")))
	case 1:
		merge(web.container(), fmt.Sprintf("resources: {requests: {memory: 1Gi}, limits: {memory: %s}}", oneOf(g, "1000Mi", "1G", "1024Mi")))
	case 2:
		web.Set("front", "spec", "selector", "matchLabels", "tier")
	default:
		g.add(oneOf(g, "batch/v1beta1", "batch/v1beta1", "batch/v1"), "CronJob", "report", `spec: {schedule: "@yearly",
 jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/report:1"}]}}}}}`)
	}
}

// operator adds one with a resource of its own, and perhaps a hook that deletes that resource.
func (g *generator) operator() {
	g.add("v1", "ServiceAccount", "operator", "")
	g.add("rbac.authorization.k8s.io/v1", "Role", "operator", "rules: [{apiGroups: [example.com], resources: [widgets, widgets/finalizers], verbs: [get, update, delete]}]")
	g.add("rbac.authorization.k8s.io/v1", "RoleBinding", "operator",
		"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}, subjects: [{kind: ServiceAccount, name: operator, namespace: shop}]")
	merge(g.server("Deployment", "operator").template(), "serviceAccountName: operator")
	g.add("example.com/v1", "Widget", "main", "spec: {size: small}")
	if g.chance(60) {
		job := g.add("batch/v1", "Job", "clean-up", `spec: {template: {spec: {restartPolicy: Never, serviceAccountName: operator,
 containers: [{name: main, image: "example.com/kubectl:1", command: [kubectl, delete, widgets.example.com, main]}]}}}`)
		annotate(job, "helm.sh/hook", oneOf(g, "pre-delete", "pre-delete", "post-delete"))
	}
}
