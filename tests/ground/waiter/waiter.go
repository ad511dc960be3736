// Package waiter drives the real deploy tools.
package waiter

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"waitlint/ground/cluster"
	"waitlint/ground/manifest"
)

// Result is how a deploy ended.
type Result string

const (
	Passes Result = "passes"
	Fails  Result = "fails"
	Sticks Result = "sticks"
)

// Outcome is a result, with the tool's own words about it.
type Outcome struct {
	Result Result `json:"result"`
	Said   string `json:"said,omitempty"`
}

// ErrTooSlow means that a tool gave up while things, or its own poll, were still moving. That says nothing of the deploy.
var ErrTooSlow = errors.New("the deploy timed out before the cluster was quiet")

// Revision is one state of a release, already moved to its site.
type Revision struct {
	Number  int
	Objects []manifest.Object
	// Repository holds Flux's objects under Root, and whatever they deploy beside Objects.
	Repository map[string]string
}

// Root is the folder whose objects are applied by hand, as Flux's bootstrap would.
const Root = "clusters/prod/"

// Release is one deploy's life at a site.
type Release struct {
	Cluster    *cluster.Cluster
	Pulse      *cluster.Pulse
	Site       manifest.Site
	Namespaces []string
	Patience   int // the beats of quiet after which a wait counts as stuck
}

// Waiter installs or upgrades a release, and waits.
type Waiter interface {
	Deploy(context.Context, Revision) (Outcome, error)
}

// Uninstaller is a Waiter that can also take the release away.
type Uninstaller interface {
	Uninstall(context.Context) (Outcome, error)
}

func (r Release) namespace() string { return r.Site.Name(manifest.Home) }

func (r Release) quiet() bool { return r.Pulse.QuietFor(r.Site) >= r.Patience }

// run runs a command-line tool until it ends, or until the site is quiet. The outcome has all that it printed.
func (r Release) run(ctx context.Context, program string, args []string, env ...string) (Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command := r.Cluster.Command(ctx, program, args...)
	command.Env = append(command.Env, env...)
	command.WaitDelay = time.Second
	output := &transcript{}
	command.Stdout, command.Stderr = output, output
	if err := command.Start(); err != nil {
		return Outcome{}, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			if err != nil {
				return Outcome{Fails, output.text.String()}, ctx.Err()
			}
			return Outcome{Result: Passes}, nil
		case <-time.After(500 * time.Millisecond):
			if !output.begun.Load() {
				r.Pulse.Touch(r.Site)
			} else if r.quiet() {
				stop()
				<-ended
				return Outcome{Sticks, output.text.String()}, nil
			}
		}
	}
}

// write puts files in a new folder.
func (r Release) write(files map[string]string) (string, error) {
	folder, err := os.MkdirTemp(r.Cluster.Dir, r.Site.Name("files")+"-")
	for name, text := range files {
		path := filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	return folder, err
}

// transcript keeps what a tool prints.
type transcript struct {
	text  strings.Builder
	begun atomic.Bool
}

func (t *transcript) Write(bytes []byte) (int, error) {
	t.begun.Store(true)
	return t.text.Write(bytes)
}

// lastLines are the last three lines of a text, without what noise matches.
func lastLines(text string, noise *regexp.Regexp) string {
	lines := strings.FieldsFunc(noise.ReplaceAllString(text, ""), func(r rune) bool { return r == '\n' })
	lines = slices.Compact(lines)
	return strings.Join(lines[max(0, len(lines)-3):], "\n")
}
