package manifest

import (
	core "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// spread asks the scheduler to keep pods that share a claim on different nodes, if the fields are a pod or a template of
// one. Among equal nodes the scheduler picks at random, so a fault that needs two nodes would show only in some runs.
// It is a preference alone: a pod that fits on no other node still joins the first.
func spread(fields map[string]any) {
	pod := Object{Unstructured: &unstructured.Unstructured{Object: fields}}
	preferences := []string{"spec", "affinity", "podAntiAffinity", "preferredDuringSchedulingIgnoredDuringExecution"}
	volumes, _, _ := unstructured.NestedSlice(fields, "spec", "volumes")
	for _, volume := range volumes {
		source, _ := volume.(map[string]any)
		claim, _, _ := unstructured.NestedString(source, "persistentVolumeClaim", "claimName")
		if claim == "" {
			continue
		}
		label := "claim.ground/" + claim
		pod.Set("mounted", "metadata", "labels", label)
		terms, _, _ := unstructured.NestedSlice(fields, preferences...)
		pod.Set(append(terms, map[string]any{"weight": int64(100), "podAffinityTerm": map[string]any{
			"topologyKey":   core.LabelHostname,
			"labelSelector": map[string]any{"matchLabels": map[string]any{label: "mounted"}},
		}}), preferences...)
	}
}
