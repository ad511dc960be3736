package ground

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"waitlint/ground/waiter"
)

// A claim is a file of claims/. Its first lines say:
//
//	finding: RULE OBJECT      what waitlint reports
//	WAITER: OUTCOME[; CURE]   what happens, and what mends it: `fix`, `unsafe fix`, the finding's `snippet`, or
//	                          `wrapper [FLAG]`, which is `waitlint helm`
//	said: WORD                what the tool's error must have, where it does not name the object
//	owner: LINE               a line for the spec of the HelmRelease or Kustomization
//	cluster: LINE             an object of the dump of the cluster
//	before: NEW => OLD        the change that gives the previous revision
//	then: STEP                `uninstall`, or a `failed upgrade` before the upgrade
//	twin: OLD => NEW          the change that makes the case right
//	real failure: OLD => NEW  a change that no waiter may pass
//
// The outcome `passes too soon` means that the real failure passes. `passes` means that this waiter is not at fault,
// `passes by luck` that it wins a race, and `passes with a warning` that it deploys less than was written. In the
// manifests, `$LARGE` is more text than an annotation can hold.
type claim struct {
	text, rule, object string
	outcome, cure      string
	scenario           Scenario
}

const (
	tooSoon = "passes too soon"
	warned  = "passes with a warning"
)

// The findings that a deploy which passes must not get.
var forbidden = map[string][]string{"passes": {"error", "warning"}, "passes by luck": {"error"}, warned: {"error"}}

func TestClaims(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob("claims/*.yaml")
	must(t, err)
	for _, path := range paths {
		bytes, err := os.ReadFile(path)
		must(t, err)
		text, manifests, _ := strings.Cut(string(bytes), "---\n")
		manifests = strings.ReplaceAll(manifests, "$LARGE", strings.Repeat("x", 270*1024))
		owner := regexp.MustCompile(`(?m)^`).ReplaceAllString(strings.Join(header(text, "owner"), "\n"), "  ") + "\n"
		for _, name := range Waiters {
			test := strings.TrimSuffix(filepath.Base(path), ".yaml") + "/" + name
			c := claim{text: text, scenario: NewScenario(name, manifests, strings.TrimPrefix(owner, "  \n"))}
			c.scenario.Cluster = strings.Join(header(text, "cluster"), "\n---\n")
			c.scenario.Uninstall, c.scenario.Interrupted = firstHeader(text, "then") == "uninstall", firstHeader(text, "then") == "failed upgrade"
			if new, old, found := strings.Cut(firstHeader(text, "before"), " => "); found {
				c.scenario.Before = strings.ReplaceAll(manifests, new, old)
			}
			c.rule, c.object, _ = strings.Cut(firstHeader(text, "finding"), " ")
			c.outcome, c.cure, _ = strings.Cut(firstHeader(text, name), "; ")
			founding := strings.HasPrefix(name, "flux") && slices.Contains(foundingFaults, c.rule)
			if c.outcome != "" && (founding || inSample(test, 4)) {
				t.Run(test, c.prove)
			}
		}
	}
}

var foundingFaults = []string{"optional-status", "classless-status", "external-readiness", "transient-failure", "webhook-order"}

// changed applies the claim's `twin` or `real failure`.
func (c claim) changed(t *testing.T, key string, scenario Scenario) Scenario {
	changed := scenario
	for _, line := range header(c.text, key) {
		old, new, _ := strings.Cut(line, " => ")
		changed = changed.Replace(old, new)
	}
	if changed.Key() == scenario.Key() {
		t.Fatalf("the %s changes nothing", key)
	}
	return changed
}

func (c claim) prove(t *testing.T) {
	t.Parallel()
	part := func(name string, run func(*testing.T)) { t.Run(name, func(t *testing.T) { t.Parallel(); run(t) }) }
	part("case", c.proveCase)
	if forbidden[c.outcome] == nil && firstHeader(c.text, "twin") != "" {
		part("twin", c.proveTwin)
	}
	if c.cure != "" {
		part("cured", func(t *testing.T) { expect(t, c.cured(t), "passes", Outcome.Passed) })
		part("cured but failing", func(t *testing.T) { expect(t, c.changed(t, "real failure", c.cured(t)), "does not pass", notPassed) })
	}
}

func (c claim) proveCase(t *testing.T) {
	findings := c.findings(t, c.scenario)
	if _, fixed := check(t, c.scenario, "--fix", "--unsafe-fixes"); fixed.Key() != c.scenario.Key() && !strings.HasSuffix(c.cure, "fix") {
		// A fix that is not this claim's cure must do no harm.
		t.Run("other fix", func(t *testing.T) { c.proveHarmless(t, fixed) })
	}
	isFound := slices.ContainsFunc(findings, func(f Finding) bool { return f.Rule == c.rule && strings.HasSuffix(f.ID(), c.object) })
	if !isFound && (forbidden[c.outcome] == nil || c.outcome == warned) {
		t.Errorf("expected %s on %s: %s", c.rule, c.object, findings)
	}
	if severities, passes := forbidden[c.outcome]; passes {
		if alarms := findings.Of(severities...); len(alarms) > 0 {
			t.Errorf("expected no %v: %s", severities, alarms)
		}
		expect(t, c.scenario, "passes", Outcome.Passed)
		return
	}
	if c.outcome == tooSoon {
		expect(t, c.changed(t, "real failure", c.scenario), "passes", Outcome.Passed)
		return
	}
	said := firstHeader(c.text, "said")
	expect(t, c.scenario, c.outcome+", and names "+c.object, func(o Outcome) bool {
		return o.Brief() == c.outcome && (o.Names(c.object) || said != "" && strings.Contains(o.Said, said))
	})
}

func (c claim) proveHarmless(t *testing.T, fixed Scenario) {
	if strings.HasPrefix(c.outcome, "passes") {
		expect(t, fixed, "passes", Outcome.Passed)
	} else if strings.HasSuffix(c.outcome, "upgrade") {
		expect(t, fixed, "installs", func(o Outcome) bool { return o.Step == "upgrade" })
	}
}

// findings reads the owner as one more object if the claim is about it, so that it meets the deploy's CRDs.
func (c claim) findings(t *testing.T, scenario Scenario) Findings {
	if c.object == "release" {
		scenario.Manifests, scenario.Repository = scenario.Manifests+"---\n"+scenario.Repository[ownerFile], nil
	}
	findings, _ := check(t, scenario)
	return findings
}

func (c claim) proveTwin(t *testing.T) {
	twin := c.changed(t, "twin", c.scenario)
	if findings := c.findings(t, twin); len(findings.Of("error")) > 0 {
		t.Errorf("expected no error: %s", findings)
	}
	if c.outcome == tooSoon {
		expect(t, c.changed(t, "real failure", twin), "does not pass", notPassed)
	} else {
		expect(t, twin, "passes", Outcome.Passed)
	}
}

func (c claim) cured(t *testing.T) Scenario {
	if flags, wrapped := strings.CutPrefix(c.cure, "wrapper"); wrapped {
		c.scenario.Wrapped, c.scenario.WrapperFlags = true, strings.Fields(flags)
		return c.scenario
	}
	findings, fixed := check(t, c.scenario, map[string][]string{"fix": {"--fix"}, "unsafe fix": {"--fix", "--unsafe-fixes"}}[c.cure]...)
	for _, finding := range findings {
		if c.cure == "snippet" && finding.Rule == c.rule && finding.Snippet != "" {
			head := map[string]string{"argocd": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm, namespace: argocd}\n"}
			fixed.Manifests += "---\n" + head[fixed.Waiter] + finding.Snippet
		}
	}
	if fixed.Key() == c.scenario.Key() {
		t.Fatalf("the %s changes nothing: %s", c.cure, findings)
	}
	return fixed
}

func notPassed(outcome Outcome) bool { return !outcome.Passed() }

func expect(t *testing.T, scenario Scenario, what string, expected func(Outcome) bool) {
	t.Helper()
	if outcome := play(t, scenario, expected); expected(outcome) {
		t.Log(outcome)
	} else {
		t.Errorf("expected that it %s, but it %s\n%s%v", what, outcome, abridged(scenario.Manifests), scenario.Repository)
	}
}

// The incident behind external-readiness, as a repository: a Kustomization, a release, and that release's child.
func TestTenantGatewayTree(t *testing.T) {
	t.Parallel()
	tree := Scenario{Waiter: "flux-kustomize", Repository: map[string]string{},
		Rendered: "{apiVersion: gateway.cozystack.io/v1alpha1, kind: TenantGateway, metadata: {name: gateway, namespace: tenant-acme}}"}
	files := os.DirFS("../../fixtures/tenant-gateway-tree")
	must(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, path)
		tree.Repository[path] = string(text)
		return err
	}))
	t.Run("times out", func(t *testing.T) {
		t.Parallel()
		expect(t, tree, "sticks on upgrade", func(o Outcome) bool {
			return o.Step == "upgrade" && o.Result == waiter.Sticks && strings.Contains(o.Said, "TenantGateway/tenant-acme/gateway")
		})
	})
	t.Run("passes after the fix", func(t *testing.T) {
		t.Parallel()
		_, fixed := check(t, tree, "--fix")
		expect(t, fixed, "passes", Outcome.Passed)
	})
}
