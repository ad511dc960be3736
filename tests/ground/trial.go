package ground

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"waitlint/ground/cluster"
	"waitlint/ground/manifest"
	"waitlint/ground/standin"
	"waitlint/ground/waiter"
)

// Patience is the beats of quiet after which a deploy counts as stuck. It covers two polls of the slowest waiter.
const Patience = 10

// Run plays a scenario at a new site.
func (g *Ground) Run(ctx context.Context, scenario Scenario, patience int) (Outcome, error) {
	for {
		outcome, err := g.attempt(ctx, scenario, patience)
		if ended := context.Cause(g.Cluster.Alive); ended != nil {
			return Outcome{}, ended
		}
		if !errors.Is(err, waiter.ErrTooSlow) || patience > 8*Patience {
			return outcome, err
		}
		patience *= 2
	}
}

func (g *Ground) attempt(outer context.Context, scenario Scenario, patience int) (Outcome, error) {
	ctx, stop := context.WithTimeout(outer, 20*time.Minute)
	defer stop()
	defer context.AfterFunc(g.Cluster.Alive, stop)()
	move, made, err := g.prepare(ctx, scenario)
	if err != nil {
		return Outcome{}, err
	}
	defer func() { g.clear(outer, made) }()
	release := waiter.Release{Cluster: &g.Cluster, Pulse: g.pulse, Site: move.Site, Namespaces: move.Namespaces(), Patience: patience}
	tool, err := g.waiter(scenario, release)
	if err != nil {
		return Outcome{}, err
	}
	go g.standIn.RunNodes(ctx, move.Site, release.Namespaces)

	var installed atomic.Bool
	installed.Store(scenario.Wrapped) // The wrapper reads a status rightly whenever it comes, so there is no race to lose.
	operated := map[string]bool{}
	operate := func(objects []manifest.Object) {
		for _, object := range objects {
			if standin.HasOperator(object) && !operated[object.ID()] {
				operated[object.ID()] = true
				go g.standIn.Operate(ctx, move.Site, object, installed.Load)
			}
		}
	}
	revision := waiter.Revision{Repository: map[string]string{}}
	for name, text := range scenario.Repository {
		revision.Repository[move.Text(name)] = move.Text(text)
		objects, _ := manifest.Parse(move.Text(text)) // A chart's template need not be YAML.
		operate(objects)
	}
	rendered, err := move.Objects(scenario.Rendered)
	if err != nil {
		return Outcome{}, err
	}
	operate(rendered)

	ended := func(step string, outcome waiter.Outcome) Outcome {
		outcome.Said = move.Site.Strip(outcome.Said)
		return Outcome{Step: step, Outcome: outcome}
	}
	deploy := func(step, text string, change func([]manifest.Object)) (Outcome, error) {
		if revision.Objects, err = move.Objects(text); err != nil {
			return Outcome{}, err
		}
		change(revision.Objects)
		revision.Number++
		made = append(made, revision.Objects...)
		operate(revision.Objects)
		g.pulse.Touch(move.Site)
		outcome, err := tool.Deploy(ctx, revision)
		return ended(step, outcome), err
	}
	asItIs := func([]manifest.Object) {}

	if outcome, err := deploy("install", cmp.Or(scenario.Before, scenario.Manifests), asItIs); err != nil || !outcome.Passed() {
		return outcome, err
	}
	installed.Store(true)
	if err := g.settle(ctx, move.Site); err != nil {
		return Outcome{}, err
	}
	if scenario.Uninstall {
		uninstaller, can := tool.(waiter.Uninstaller)
		if !can {
			return Outcome{}, fmt.Errorf("the ground cannot uninstall with %s", scenario.Waiter)
		}
		outcome, err := uninstaller.Uninstall(ctx)
		return ended("uninstall", outcome), err
	}
	if scenario.Interrupted {
		if outcome, err := deploy("upgrade", scenario.Manifests, breakJobs); err != nil || outcome.Passed() {
			return outcome, cmp.Or(err, errors.New("the upgrade whose Jobs fail has passed"))
		}
	}
	if scenario.Before != "" {
		return deploy("upgrade", scenario.Manifests, asItIs)
	}
	return deploy("upgrade", scenario.Manifests, roll)
}

// settle lets the install finish what its waiter did not wait for, as it has by the day of an upgrade.
func (g *Ground) settle(ctx context.Context, site manifest.Site) error {
	g.pulse.Touch(site)
	return cluster.Until(ctx, func() bool { return g.pulse.QuietFor(site) >= 3 })
}
