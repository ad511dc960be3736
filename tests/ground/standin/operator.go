package standin

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"reflect"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"waitlint/ground/manifest"
)

//go:embed plays.yaml
var playsText string

type step struct {
	Hold   int
	Late   bool
	Status map[string]any
}

func play(object manifest.Object, generation int64) []step {
	var plays map[string][]step
	if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(playsText, "$generation", fmt.Sprint(generation))), &plays); err != nil {
		panic(err)
	}
	name := object.GetAnnotations()["ground/plays"]
	steps, found := plays[cmp.Or(name, object.GetKind())]
	if !found && name != "" {
		panic("plays.yaml has no " + name)
	} else if !found {
		return plays["ready"]
	}
	return steps
}

// HasOperator tells whether Operate should look after an object. Flux's objects have their real controllers.
func HasOperator(object manifest.Object) bool {
	return object.GetAnnotations()["ground/plays"] != "" || object.IsCustom() && !strings.Contains(object.GetAPIVersion(), "fluxcd.io")
}

// Operate writes the statuses of plays.yaml to one object until ctx ends. Late ones wait for installed.
func (s *StandIn) Operate(ctx context.Context, site manifest.Site, object manifest.Object, installed func() bool) {
	var seen *unstructured.Unstructured
	var steps []step
	var due time.Time
	for ; ctx.Err() == nil; time.Sleep(s.pulse.Length()) {
		live, _ := s.cluster.Live(ctx, object)
		if live == nil {
			continue
		}
		s.finalize(ctx, site, manifest.Object{Unstructured: live})
		// Not by generation: without a status subresource, each write of the status raises it.
		if seen == nil || seen.GetUID() != live.GetUID() || !reflect.DeepEqual(seen.Object["spec"], live.Object["spec"]) {
			seen, steps, due = live, play(manifest.Object{Unstructured: live}, live.GetGeneration()), time.Time{}
		}
		if len(steps) == 0 || steps[0].Late && !installed() {
			continue
		}
		s.pulse.Touch(site)
		if time.Now().After(due) && s.writeStatus(ctx, object, steps[0].Status) == nil {
			steps, due = steps[1:], time.Now().Add(time.Duration(steps[0].Hold)*time.Second)
		}
	}
}

func (s *StandIn) writeStatus(ctx context.Context, object manifest.Object, status map[string]any) error {
	resource, err := s.cluster.Resource(object)
	if err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]any{"status": status})
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	if errors.IsNotFound(err) {
		_, err = resource.Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	}
	return err
}
