package ground

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The rules that the ground cannot prove. docs/proof.md lists them.
var unclaimed = map[string]string{
	"unhealthy-autoscaler": "there is no metrics API",
	"short-parent-timeout": "the ground sets the timeouts",
	"unresolved-reference": "it compares two commits, and the ground has no source-controller",
	"deleted-data":         "the deploy passes",
	"contested-object":     "the deploys pass",
	"refused-deploy":       "the real tool is asked each time",
	"unset-variable":       "the ground builds nothing",
	"invalid-annotation":   "no deploy tool reads it",
	"malformed-ignore":     "no deploy tool reads it",
	"unused-ignore":        "no deploy tool reads it",
}

func TestEachRuleHasAClaim(t *testing.T) {
	paths, err := filepath.Glob("claims/*.yaml")
	must(t, err)
	claimed := map[string]bool{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(t, err)
		rule, _, _ := strings.Cut(firstHeader(string(text), "finding"), " ")
		claimed[rule] = true
	}
	pages, err := exec.Command(ground.Waitlint, "explain", "--markdown").Output()
	must(t, err)
	rules := regexp.MustCompile(`(?m)^## ([a-z-]+)$`).FindAllStringSubmatch(string(pages), -1)
	if len(rules) != len(claimed)+len(unclaimed) {
		t.Errorf("there are %d rules, %d with a claim and %d listed as having none", len(rules), len(claimed), len(unclaimed))
	}
	for _, rule := range rules {
		if !claimed[rule[1]] && unclaimed[rule[1]] == "" {
			t.Errorf("%s has no claim", rule[1])
		}
	}
}
