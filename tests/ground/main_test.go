package ground

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

var (
	waitlintFlag = flag.String("waitlint", "../../target/debug/waitlint", "the `binary` to test")
	kappFlag     = flag.String("kapp", "", "kapp's `binary`; without it, kapp's outcomes come from "+kappOutcomes)
	recordFlag   = flag.String("record", "", "a `file` that keeps outcomes, so that a later run deploys only what has changed")
	fullFlag     = flag.Bool("full", false, "run every case and claim, and not a sample")
)

const kappOutcomes = "kapp-outcomes.json"

var (
	ground     Ground
	started    func() error
	record     = &Record{}
	kappRecord *Record
)

func TestMain(m *testing.M) {
	flag.Parse()
	klog.SetLogger(logr.Discard())
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) error {
	var failures [5]error
	ground.Kapp = *kappFlag
	ground.Waitlint, failures[0] = filepath.Abs(*waitlintFlag)
	ground.Cluster.Tools, failures[1] = filepath.Abs("../../.tools")
	ground.Cluster.Dir, failures[2] = os.MkdirTemp("", "waitlint-ground-")
	kappRecord, failures[3] = OpenRecord(kappOutcomes)
	if *recordFlag != "" {
		record, failures[4] = OpenRecord(*recordFlag)
	}
	if err := errors.Join(failures[:]...); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	started = sync.OnceValue(func() error { return ground.Start(ctx) })
	code := m.Run()
	stop()
	ground.Cluster.Wait()
	if code != 0 {
		return fmt.Errorf("the cluster's logs are in %s", ground.Cluster.Dir)
	}
	return os.RemoveAll(ground.Cluster.Dir)
}

// play deploys a scenario. An outcome that is not as expected may come from a race, or from a machine that stalled, so
// it is tried once more with more patience.
func play(t *testing.T, scenario Scenario, expected func(Outcome) bool) Outcome {
	t.Helper()
	kept := record
	if scenario.Waiter == "kapp" {
		kept = kappRecord
	} else if scenario.Wrapped { // This outcome depends on waitlint.
		kept = &Record{}
	}
	outcome, found := kept.Get(scenario)
	if scenario.Waiter == "kapp" && ground.Kapp == "" {
		if !found {
			t.Skip("kapp has no recorded outcome for this deploy: run with -kapp")
		}
		return outcome
	}
	run := func(patience int) {
		must(t, started())
		var err error
		outcome, err = ground.Run(t.Context(), scenario, patience)
		must(t, err)
		outcome.Repeated = patience > Patience
		must(t, kept.Put(scenario, outcome))
	}
	if !found {
		run(Patience)
	}
	if !expected(outcome) && !outcome.Repeated {
		run(2 * Patience)
	}
	return outcome
}

func check(t *testing.T, scenario Scenario, flags ...string) (Findings, Scenario) {
	t.Helper()
	findings, after, err := ground.Check(t.Context(), scenario, flags...)
	must(t, err)
	return findings, after
}

var longWord = regexp.MustCompile(`(\w{80})\w+`)

// abridged keeps a large object from flooding the log.
func abridged(text string) string { return longWord.ReplaceAllString(text, "$1...") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
