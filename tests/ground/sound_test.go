package ground

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestSound deploys the files of sound/, which look refused or stuck and are not. Each must pass, and get no error.
// A file's first lines give its `waiter`, and any number of `cluster` and `before` lines as in a claim.
func TestSound(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("sound/*.yaml")
	must(t, err)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		if !inSample(name, 4) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bytes, err := os.ReadFile(path)
			must(t, err)
			text, manifests, _ := strings.Cut(string(bytes), "---\n")
			scenario := NewScenario(firstHeader(text, "waiter"), manifests, "")
			scenario.Cluster = strings.Join(header(text, "cluster"), "\n---\n")
			for _, line := range header(text, "before") {
				new, old, _ := strings.Cut(line, " => ")
				if !strings.Contains(manifests, new) {
					t.Fatalf("the manifests lack %q", new)
				}
				manifests = strings.ReplaceAll(manifests, new, old)
				scenario.Before = manifests
			}
			if findings, _ := check(t, scenario); len(findings.Of("error")) > 0 {
				t.Errorf("expected no error: %s", findings)
			}
			expect(t, scenario, "passes", Outcome.Passed)
		})
	}
}
