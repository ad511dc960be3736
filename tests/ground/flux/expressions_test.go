// Package flux runs the health expressions that waitlint writes on Flux's own reader.
package flux

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/fluxcd/pkg/runtime/cel"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

var waitlint = flag.String("waitlint", "../../../target/debug/waitlint", "the `binary` to test")

const owner = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: owner}
spec:
  interval: 10m
  chartRef: {kind: OCIRepository, name: chart}
`

// A file of the catalogue, as far as this test reads it.
type group struct {
	Group string
	Kinds []kind
}

type kind struct {
	Kind, Version, Ready string
	Samples              []sample
}

type sample struct {
	Means, State, Shows string
	Spec, Status        json.RawMessage
}

// For each kind of the catalogue, `--fix` is asked to skip one object and to wait for another. Flux must pass the first
// in any state, and the second only when it is ready at its present generation.
func TestFluxReadsEachExpressionAsMeant(t *testing.T) {
	paths, err := filepath.Glob("../../../rules/*.yaml")
	must(t, err)
	expressions, verdicts := 0, 0
	for _, path := range paths {
		var file group
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, yaml.Unmarshal(text, &file))
		file.Kinds = slices.DeleteFunc(file.Kinds, func(k kind) bool { return k.Ready == "" })
		for _, entry := range written(t, file) {
			reader, err := cel.NewStatusEvaluator(&entry.HealthCheckExpressions)
			if err != nil {
				t.Errorf("%s: %v", entry.Kind, err)
				continue
			}
			expressions++
			expect := func(name string, generation int, s sample, allowed ...status.Status) {
				verdicts++
				verdict := status.UnknownStatus
				result, err := reader.Evaluate(t.Context(), object(t, entry, name, generation, s))
				if err == nil {
					verdict = result.Status
				}
				if !slices.Contains(allowed, verdict) {
					t.Errorf("%s %s/%s at generation %d, when %s: %s, expected %v (%v)", entry.APIVersion, entry.Kind, name, generation, s.Means, verdict, allowed, err)
				}
			}
			waits := []status.Status{status.InProgressStatus, status.UnknownStatus}
			expect("awaited", 1, sample{Means: "it has no status"}, waits...)
			expect("skipped", 1, sample{Means: "it has no status"}, status.CurrentStatus)
			for _, s := range file.Kinds[slices.IndexFunc(file.Kinds, func(k kind) bool { return k.Kind == entry.Kind })].Samples {
				var seen struct{ ObservedGeneration any }
				if s.Status == nil || json.Unmarshal(s.Status, &seen) != nil || seen.ObservedGeneration != nil && fmt.Sprint(seen.ObservedGeneration) != "1" {
					continue // Flux runs no expression on the status of an older generation.
				}
				expect("skipped", 1, s, status.CurrentStatus)
				switch s.State {
				case "ready":
					expect("awaited", 1, s, status.CurrentStatus)
					if bytes.Contains(s.Status, []byte(`"observedGeneration":1`)) {
						expect("awaited", 2, s, waits...)
					}
				case "pending":
					expect("awaited", 1, s, waits...)
				case "failed":
					expect("awaited", 1, s, append(waits, status.FailedStatus)...)
				}
			}
		}
	}
	t.Log(expressions, "expressions,", verdicts, "verdicts")
	if expressions < 100 {
		t.Errorf("only %d expressions were written", expressions)
	}
}

// written is what `--fix` adds to a HelmRelease that deploys two objects of each kind.
func written(t *testing.T, file group) []kustomize.CustomHealthCheck {
	if len(file.Kinds) == 0 {
		return nil
	}
	var manifests strings.Builder
	for _, k := range file.Kinds {
		for name, policy := range map[string]string{"skipped": "skip", "awaited": "ready"} {
			fmt.Fprintf(&manifests, "---\napiVersion: %s\nkind: %s\nmetadata: {name: %s, annotations: {waitlint/wait: %s}}\n",
				strings.TrimPrefix(file.Group+"/"+k.Version, "/"), k.Kind, name, policy)
		}
	}
	binary, err := filepath.Abs(*waitlint)
	must(t, err)
	command := exec.Command(binary, "check", "--fix", "--unsafe-fixes", "--fail-on=never", "--flux-object=owner.yaml", "-")
	command.Dir, command.Stdin = t.TempDir(), strings.NewReader(manifests.String())
	path := filepath.Join(command.Dir, "owner.yaml")
	must(t, os.WriteFile(path, []byte(owner), 0o644))
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var fixed struct {
		Spec struct{ HealthCheckExprs []kustomize.CustomHealthCheck }
	}
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.Unmarshal(text, &fixed))
	return fixed.Spec.HealthCheckExprs
}

func object(t *testing.T, entry kustomize.CustomHealthCheck, name string, generation int, s sample) *unstructured.Unstructured {
	fields := map[string]any{"apiVersion": entry.APIVersion, "kind": entry.Kind, "spec": map[string]any{},
		"metadata": map[string]any{"name": name, "namespace": "default", "generation": generation}}
	for key, value := range map[string]json.RawMessage{"spec": s.Spec, "status": s.Status} {
		if value != nil {
			fields[key] = value
		}
	}
	text, err := json.Marshal(fields)
	must(t, err)
	parsed := &unstructured.Unstructured{}
	must(t, parsed.UnmarshalJSON(text))
	return parsed
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
