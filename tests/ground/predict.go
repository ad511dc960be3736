package ground

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Finding is the part of waitlint's JSON that makes a prediction.
type Finding struct {
	Rule, Severity, Message string
	Object                  struct{ Kind, Name string }
	When                    []string
	Fixes                   []struct{ Title string }
	Snippet                 string
}

// ID is Kind/name.
func (f Finding) ID() string { return f.Object.Kind + "/" + f.Object.Name }

func (f Finding) String() string {
	return fmt.Sprintf("%s[%s] %s: %s", f.Severity, f.Rule, f.ID(), f.Message)
}

// Findings are what waitlint says of a scenario.
type Findings []Finding

// Of keeps the findings of these severities.
func (findings Findings) Of(severities ...string) Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return !slices.Contains(severities, f.Severity) })
}

func (findings Findings) String() string {
	lines := []string{fmt.Sprint(len(findings), " findings")}
	for _, finding := range findings {
		lines = append(lines, finding.String())
	}
	return strings.Join(lines, "\n  ")
}

// Check runs `waitlint check` with more flags, and returns the scenario as that run left its files.
func (g *Ground) Check(ctx context.Context, scenario Scenario, flags ...string) (Findings, Scenario, error) {
	folder, err := os.MkdirTemp(g.Cluster.Dir, "check-")
	if err != nil {
		return nil, scenario, err
	}
	defer os.RemoveAll(folder)
	files := map[string]string{".git/HEAD": "ref: refs/heads/main\n"}
	maps.Copy(files, scenario.Repository)
	args := append([]string{"check", "--format=json", "--report=.git/report.json", "--fail-on=never"}, flags...)
	if scenario.Manifests != "" {
		files["deploy.yaml"] = scenario.Manifests
		args = append(args, "--waiter="+scenario.Waiter, "deploy.yaml")
		if scenario.Repository != nil {
			args = append(args, "--flux-object="+ownerFile)
		}
	} else {
		args = append(args, ".")
	}
	if scenario.Before != "" {
		files["before.yaml"] = scenario.Before
		args = append(args, "--previous=before.yaml")
	}
	if scenario.Cluster != "" {
		files["cluster.yaml"] = scenario.Cluster
		args = append(args, "--facts=facts.yaml")
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644))
	}
	if scenario.Cluster != "" {
		err = errors.Join(err, g.waitlint(ctx, folder, "facts", "--from=cluster.yaml", "--output=facts.yaml"))
	}
	if err := errors.Join(err, g.waitlint(ctx, folder, args...)); err != nil {
		return nil, scenario, err
	}

	read := func(name string) string {
		text, failure := os.ReadFile(filepath.Join(folder, name))
		err = errors.Join(err, failure)
		return string(text)
	}
	if scenario.Manifests != "" {
		scenario.Manifests = read("deploy.yaml")
	}
	scenario.Repository = maps.Clone(scenario.Repository)
	for name := range scenario.Repository {
		scenario.Repository[name] = read(name)
	}
	var report struct{ Findings Findings }
	malformed := json.Unmarshal([]byte(read(".git/report.json")), &report)
	// A scenario either upgrades or uninstalls.
	return slices.DeleteFunc(report.Findings, func(f Finding) bool {
		return !scenario.Uninstall && slices.Equal(f.When, []string{"uninstall"})
	}), scenario, errors.Join(err, malformed)
}

func (g *Ground) waitlint(ctx context.Context, folder string, args ...string) error {
	g.checking.Lock()
	defer g.checking.Unlock()
	command := exec.CommandContext(ctx, g.Waitlint, args...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = folder, &stderr
	command.Env = []string{"HOME=" + folder, "KUBECONFIG=" + os.DevNull, "PATH=" + g.Cluster.Tools + "/main/bin"}
	if err := command.Run(); err != nil {
		return fmt.Errorf("waitlint %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return nil
}
