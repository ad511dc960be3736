package ground

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"waitlint/ground/generate"
)

var (
	seedsFlag = flag.Uint64("seeds", 5, "how many deploys to generate for each waiter")
	fromFlag  = flag.Uint64("from", 0, "the first `seed`")
)

// The columns of the table in docs/proof.md.
var columns = []string{
	"deploys", "stuck or failed", "had an error", "had a warning", "missed", "object named",
	"passed", "warned of", "false errors", "fixes run", "cured", "broken",
}

// The row that counts by rule.
const anyWaiter = ""

type table struct {
	mutex  sync.Mutex
	counts map[[2]string]int
}

func (tb *table) count(waiter, column string) {
	tb.mutex.Lock()
	defer tb.mutex.Unlock()
	tb.counts[[2]string{waiter, column}]++
}

func (tb *table) String() string {
	text := "| waiter | " + strings.Join(columns, " | ") + " |\n" + strings.Repeat("|---", len(columns)+1) + "|\n"
	for _, waiter := range Waiters {
		text += "| `" + waiter + "` |"
		for _, column := range columns {
			text += fmt.Sprint(" ", tb.counts[[2]string{waiter, column}], " |")
		}
		text += "\n"
	}
	text += "\nDeploys that stuck or failed on the object that a rule named:"
	for _, key := range slices.SortedFunc(maps.Keys(tb.counts), func(a, b [2]string) int { return cmp.Compare(a[1], b[1]) }) {
		if key[0] == anyWaiter {
			text += fmt.Sprint(" ", key[1], " ", tb.counts[key], ";")
		}
	}
	return text + "\n"
}

// TestGenerated fails on a false error, on a missed prediction, and on a fix that breaks a deploy.
func TestGenerated(t *testing.T) {
	t.Parallel()
	results := &table{counts: map[[2]string]int{}}
	t.Cleanup(func() { fmt.Print(results) })
	for seed := *fromFlag; seed < *fromFlag+*seedsFlag; seed++ {
		for _, waiter := range Waiters {
			t.Run(fmt.Sprint(waiter, "/", seed), func(t *testing.T) {
				t.Parallel()
				deploy := generate.New(waiter, seed)
				scenario := NewScenario(waiter, deploy.Manifests, "")
				scenario.Before, scenario.Cluster, scenario.Uninstall = deploy.Before, deploy.Cluster, deploy.Uninstall
				compare(t, scenario, seed%2 == 1, results)
			})
		}
	}
}

func compare(t *testing.T, scenario Scenario, unsafe bool, results *table) {
	count := func(column string) { results.count(scenario.Waiter, column) }
	findings, _ := check(t, scenario)
	outcome := play(t, scenario, func(o Outcome) bool { return o.Result != "sticks" || len(alarms(findings, o.Step)) > 0 })
	if scenario.Before != "" && outcome.Step == "install" {
		// The older revision is itself at fault, so that is the deploy to judge.
		scenario.Manifests, scenario.Before = scenario.Before, ""
		findings, _ = check(t, scenario)
	}
	report := func(what string) string {
		return abridged(fmt.Sprintf("%s: it %s\n%s\n%s# before\n%s# cluster\n%s", what, outcome, findings, scenario.Manifests, scenario.Before, scenario.Cluster))
	}

	count("deploys")
	if slices.ContainsFunc(findings.Of("error"), func(f Finding) bool { return refuted(f, scenario, outcome) }) {
		count("false errors")
		t.Error(report("false error"))
	}
	if outcome.Passed() {
		count("passed")
		if len(findings.Of("warning")) > 0 {
			count("warned of")
			t.Log(report("warned of"))
		}
	} else {
		count("stuck or failed")
		predicted := alarms(findings, outcome.Step)
		switch {
		case len(predicted.Of("error")) > 0:
			count("had an error")
		case len(predicted) > 0:
			count("had a warning")
		default:
			count("missed")
			t.Error(report("missed"))
		}
		confirmed := map[string]bool{}
		for _, finding := range predicted {
			if outcome.Names(finding.ID()) && !confirmed[finding.Rule] {
				confirmed[finding.Rule] = true
				t.Log("confirmed", finding)
				results.count(anyWaiter, finding.Rule)
			}
		}
		if len(confirmed) > 0 {
			count("object named")
		} else if len(predicted) > 0 {
			t.Log(report("other object"))
		}
	}

	if !slices.ContainsFunc(findings, func(f Finding) bool { return len(f.Fixes) > 0 }) {
		return
	}
	flags := []string{"--fix"}
	if unsafe {
		flags = append(flags, "--unsafe-fixes")
	}
	_, fixed := check(t, scenario, flags...)
	if fixed.Key() == scenario.Key() {
		return
	}
	after := play(t, fixed, func(o Outcome) bool { return o.Result != "sticks" || !worse(o, outcome) })
	count("fixes run")
	if worse(after, outcome) {
		count("broken")
		t.Errorf("%s\n# after %s it %s\n%s%v", report("broken by the fix"), flags, after, abridged(fixed.Manifests), fixed.Repository)
	} else if after.Passed() && !outcome.Passed() {
		count("cured")
	}
}

func holdsOn(f Finding, step string) bool {
	return len(f.When) == 0 && step != "uninstall" || slices.Contains(f.When, step)
}

func alarms(findings Findings, step string) Findings {
	return slices.DeleteFunc(findings.Of("error", "warning"), func(f Finding) bool { return !holdsOn(f, step) })
}

// refuted tells whether each step that a finding is about has passed.
func refuted(f Finding, scenario Scenario, outcome Outcome) bool {
	if scenario.Uninstall {
		return outcome.Step == "uninstall" && holdsOn(f, "install") || outcome.Passed() && holdsOn(f, "uninstall")
	}
	if scenario.Before != "" { // Only the upgrade was of these manifests.
		return outcome.Passed() && holdsOn(f, "upgrade")
	}
	return outcome.Passed() || outcome.Step == "upgrade" && !holdsOn(f, "upgrade")
}

// worse tells whether one outcome got less far than another.
func worse(a, b Outcome) bool {
	return !a.Passed() && b.Passed() || a.Step == "install" && b.Step != "install"
}
