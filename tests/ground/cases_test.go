package ground

import (
	"cmp"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Cases that turn on what the ground would have to make up, by the start of their names.
var undecidable = map[string]string{
	"autoscaler-":                "there is no metrics API",
	"depends-on-":                "the folders that it deploys are not given; the claims have such trees",
	"rollout-under-argocd":       "the status of a Rollout would be made up",
	"route-in-wave-":             "the status of a route would be made up",
	"hook-in-injected-namespace": "there is no mesh",
	"init-polls-for-schema-":     "there is no database",
}

// Cases whose fault shows only after an upgrade has failed.
var interrupted = []string{"hook-job-deleted-only-on-success"}

// header is each value of a `# key: value` comment.
func header(text, key string) (values []string) {
	for _, match := range regexp.MustCompile(`(?m)^# `+key+`: (.*)$`).FindAllStringSubmatch(text, -1) {
		values = append(values, match[1])
	}
	return values
}

func firstHeader(text, key string) string { return cmp.Or(header(text, key)...) }

// inSample picks a fixed share of the tests by their names.
func inSample(name string, oneIn uint32) bool {
	return *fullFlag || crc32.ChecksumIEEE([]byte(name))%oneIn == 0
}

// TestCases deploys the model's own fixtures. One that gets an error or a warning must stick or fail, at the step and on
// the object that it states. Any other must deploy.
func TestCases(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("../../fixtures/*/*.yaml")
	must(t, err)
	for _, path := range paths {
		beside := func(suffix string) string {
			text, _ := os.ReadFile(strings.TrimSuffix(path, ".yaml") + suffix)
			return string(text)
		}
		name, text := strings.TrimSuffix(filepath.Base(path), ".yaml"), beside(".yaml")
		if firstHeader(text, "waiter") == "" || firstHeader(text, "expect") == "" || !inSample(strings.TrimSuffix(name, "-ok"), 4) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			for prefix, reason := range undecidable {
				if strings.HasPrefix(name, prefix) {
					t.Skip(reason)
				}
			}
			t.Parallel()
			scenario := NewScenario(firstHeader(text, "waiter"), text, "")
			scenario.Before, scenario.Cluster = beside(".before.yaml"), beside(".cluster.yaml")
			scenario.Uninstall = strings.Contains(scenario.Before, "is uninstalled")
			scenario.Interrupted = slices.Contains(interrupted, strings.TrimSuffix(name, "-ok"))

			object, flagged := strings.CutPrefix(firstHeader(text, "expect"), "flagged ")
			if severity := firstHeader(text, "severity"); severity == "note" {
				flagged = false
			} else if flagged && severity == "" {
				findings, _ := check(t, scenario)
				flagged = len(findings.Of("error", "warning")) > 0
			}
			expected := func(outcome Outcome) bool {
				if !flagged {
					return outcome.Passed()
				}
				return !outcome.Passed() && outcome.Names(object) && cmp.Or(firstHeader(text, "when"), outcome.Step) == outcome.Step
			}
			outcome := play(t, scenario, expected)
			t.Log(outcome)
			if !expected(outcome) {
				t.Errorf("the case expects: %s %s", firstHeader(text, "expect"), firstHeader(text, "when"))
			}
		})
	}
}
