package waiter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"waitlint/ground/manifest"
)

// Flux commits a revision to a repository, and waits for each HelmRelease and Kustomization of the site. Flux names
// what it waits for only when it times out, so it gets a short timeout, which counts only if the site was quiet.
type Flux struct {
	Release
	Controllers *FluxControllers
	AsChart     bool // how the objects lie in ./release

	timeout time.Duration
}

var (
	timeoutField  = regexp.MustCompile(`(?m)^  timeout: .*\n`)
	intervalField = regexp.MustCompile(`(?m)^  interval: .*\n`)
	timedOut      = regexp.MustCompile(`timeout waiting|context deadline|timed out waiting`)
	// Flux says this, and names no object, when its timeout falls within a poll.
	cutShort = regexp.MustCompile(`rate limiter .* would exceed context deadline`)
)

func (f *Flux) Deploy(ctx context.Context, revision Revision) (Outcome, error) {
	files := f.repository(revision)
	f.Pulse.Touch(f.Site)
	if err := f.commit(ctx, files, revision.Number); err != nil {
		return Outcome{}, err
	}

	var last Outcome
	wasQuiet := false
	for ; ctx.Err() == nil; time.Sleep(time.Second) {
		for _, helmChart := range f.Controllers.list(helmCharts, f.Namespaces) {
			if helmChart.Text("status", "artifact", "revision") != chartVersion(revision.Number) {
				f.Pulse.Touch(f.Site)
				if err := f.Controllers.publishChart(ctx, helmChart, files, revision.Number); err != nil {
					return Outcome{}, err
				}
			}
		}
		wasQuiet = wasQuiet || f.quiet()
		now := f.look(revision.Number)
		// Twice alike, since an object that another has just made may not have reached the watch.
		if now.Result != "" && now == last {
			if now.Result == Sticks && (!wasQuiet || cutShort.MatchString(now.Said)) {
				return now, ErrTooSlow
			}
			return now, nil
		}
		last = now
	}
	return Outcome{}, fmt.Errorf("%w, with Flux at: %s", ctx.Err(), last.Said)
}

func (f *Flux) repository(revision Revision) map[string]string {
	levels := min(len(revision.Repository), 2) // In a tree, each level polls the next.
	f.timeout = cmp.Or(f.timeout, time.Duration(levels*(10+2*f.Patience))*f.Pulse.Length())
	files := map[string]string{"release/all.yaml": manifest.Print(revision.Objects)}
	if f.AsChart {
		clear(files)
		for name, text := range chart(revision) {
			files["release/"+name] = text
		}
	}
	maps.Copy(files, revision.Repository)
	for name, text := range files {
		text = timeoutField.ReplaceAllString(text, "")
		files[name] = intervalField.ReplaceAllString(text, fmt.Sprintf("  interval: 10h\n  timeout: %ds\n", int(f.timeout.Seconds())))
	}
	return files
}

// commit publishes the files as each GitRepository that they name, and applies the objects under Root.
func (f *Flux) commit(ctx context.Context, files map[string]string, revision int) error {
	var roots []manifest.Object
	sources := map[[2]string]bool{}
	for name, text := range files {
		objects, _ := manifest.Parse(text) // A chart's template need not be YAML.
		for _, object := range objects {
			object.Walk(func(fields map[string]any) {
				if source, named := fields["name"].(string); named && fields["kind"] == "GitRepository" {
					namespace, _ := fields["namespace"].(string)
					sources[[2]string{cmp.Or(namespace, object.GetNamespace()), source}] = true
				}
			})
		}
		if strings.HasPrefix(name, Root) {
			roots = append(roots, objects...)
		}
	}
	for name := range sources {
		source := manifest.MustParse(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository,
 metadata: {namespace: %q, name: %q}, spec: {interval: 10h, url: %q}}`, name[0], name[1], f.Controllers.url))[0]
		if err := errors.Join(f.Cluster.Apply(ctx, source), f.Controllers.publish(ctx, source, files, chartVersion(revision))); err != nil {
			return err
		}
	}
	return f.Cluster.Apply(ctx, roots...)
}

// look is the outcome by the Ready condition of each Flux object. It has no result while one is at work.
func (f *Flux) look(revision int) Outcome {
	objects := slices.Concat(f.Controllers.list(helmReleases, f.Namespaces), f.Controllers.list(kustomizations, f.Namespaces))
	var said []string
	working, blocked, failed := len(objects) == 0, false, false
	for _, object := range objects {
		ready := firstOf(object, "conditions", func(condition map[string]any) bool { return condition["type"] == "Ready" })
		deployed := firstOf(object, "history", func(entry map[string]any) bool { return entry["status"] == "deployed" })
		applied := cmp.Or(deployed["chartVersion"], any(object.Text("status", "lastAppliedRevision")))
		switch {
		case ready["status"] == "True" && applied == chartVersion(revision):
			continue
		case ready["reason"] == "DependencyNotReady":
			blocked = true
		case ready["status"] != "False" || ready["reason"] == "SourceNotReady":
			working = true
		default:
			failed = true
		}
		said = append(said, fmt.Sprint(object.ID(), ": ", ready["message"]))
	}
	slices.Sort(said)
	outcome := Outcome{Said: strings.Join(said, "\n")}
	switch {
	case working:
	case failed && !timedOut.MatchString(outcome.Said):
		outcome.Result = Fails
	case failed || blocked && f.quiet():
		outcome.Result = Sticks
	case !blocked:
		outcome.Result = Passes
	}
	return outcome
}

func firstOf(object manifest.Object, list string, fits func(map[string]any) bool) map[string]any {
	items, _, _ := unstructured.NestedSlice(object.Object, "status", list)
	for _, item := range items {
		if fields, _ := item.(map[string]any); fits(fields) {
			return fields
		}
	}
	return nil
}
