package ground

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	podresource "k8s.io/component-helpers/resource"

	"waitlint/ground/manifest"
)

// The millicores that the namespace's LimitRange gives a container which requests none.
const defaultRequest = 10

const constraints = `---
{apiVersion: v1, kind: LimitRange, metadata: {name: defaults, namespace: shop}, spec: {limits: [{type: Container, defaultRequest: {cpu: %dm}}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget, namespace: shop}, spec: {hard: {requests.cpu: %dm}}}
`

// TestCharts installs and upgrades the workloads of real charts, under a quota that has room for one more pod, for none,
// and for a millicore too little. It fails on a false error, and on a missed prediction.
func TestCharts(t *testing.T) {
	corpus := os.Getenv("WAITLINT_CORPUS")
	if corpus == "" {
		t.Skip("needs WAITLINT_CORPUS")
	}
	t.Parallel()
	results := &table{counts: map[[2]string]int{}}
	t.Cleanup(func() { fmt.Print(results) })
	paths, err := filepath.Glob(filepath.Join(corpus, "rendered", "*.yaml"))
	must(t, err)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		if !inSample(name, 16) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			must(t, err)
			objects, err := manifest.Parse(string(text))
			must(t, err)
			objects = workloadsAndTheirNeeds(objects)
			total, largest := requests(t, objects)
			if total == 0 {
				t.Skip("it runs no pods of its own")
			}
			scenario := NewScenario("helm4", manifest.Print(objects), "")
			scenario.Cluster = threeNodes
			if outcome := play(t, scenario, func(Outcome) bool { return true }); !outcome.Passed() {
				t.Skipf("it needs more than the ground has: with no quota it %s", outcome)
			}
			for room, hard := range map[string]int64{"spare": total + largest, "exact": total, "short": total - 1} {
				limited := scenario
				limited.Cluster += fmt.Sprintf(constraints, defaultRequest, hard)
				t.Run(room, func(t *testing.T) { t.Parallel(); compare(t, limited, false, results) })
			}
		})
	}
}

// workloadsAndTheirNeeds leaves out what needs an operator or a cloud, and moves the rest to the ground's namespace.
func workloadsAndTheirNeeds(objects []manifest.Object) []manifest.Object {
	objects = slices.DeleteFunc(objects, func(object manifest.Object) bool {
		return object.IsCustom() || !object.Is("Deployment", "StatefulSet", "DaemonSet", "Job", "ServiceAccount", "ConfigMap", "Secret", "PersistentVolumeClaim")
	})
	for _, object := range objects {
		object.SetNamespace(manifest.Home)
		for _, field := range [][]string{{"nodeSelector"}, {"priorityClassName"}, {"affinity", "nodeAffinity"}} {
			unstructured.RemoveNestedField(object.Object, append([]string{"spec", "template", "spec"}, field...)...)
		}
	}
	return objects
}

// requests gives the millicores of all lasting pods, and those of the largest pod, as Kubernetes sums them.
func requests(t *testing.T, objects []manifest.Object) (total, largest int64) {
	for _, object := range objects {
		template, found, _ := unstructured.NestedMap(object.Object, "spec", "template")
		if !found {
			continue
		}
		var pod core.Pod
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(template, &pod))
		for _, containers := range [][]core.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
			for index, container := range containers {
				cpu := *resource.NewMilliQuantity(defaultRequest, resource.DecimalSI)
				for _, amounts := range []core.ResourceList{container.Resources.Limits, container.Resources.Requests} {
					if stated, found := amounts[core.ResourceCPU]; found {
						cpu = stated
					}
				}
				containers[index].Resources.Requests = core.ResourceList{core.ResourceCPU: cpu}
			}
		}
		amounts := podresource.PodRequests(&pod, podresource.PodResourcesOptions{})
		each := amounts.Cpu().MilliValue()
		replicas, isStated, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
		switch {
		case object.Is("Job"):
			replicas = 0
		case object.Is("DaemonSet"):
			replicas = int64(len(manifest.MustParse(threeNodes)))
		case !isStated:
			replicas = 1
		}
		total, largest = total+replicas*each, max(largest, each)
	}
	return total, largest
}
