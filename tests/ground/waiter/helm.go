package waiter

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"waitlint/ground/manifest"
)

// Helm is `helm upgrade --install --wait`.
type Helm struct {
	Release
	Binary string
	// Wrapper is waitlint's binary, to deploy with `waitlint helm`.
	Wrapper      string
	WrapperFlags []string
}

// chart makes a chart that renders to the objects. A CRD is a template only if its source says so.
func chart(revision Revision) map[string]string {
	files := map[string]string{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: release\nversion: %s\n", chartVersion(revision.Number))}
	for _, object := range revision.Objects {
		file := "templates/all.yaml"
		if object.Is("CustomResourceDefinition") && !strings.Contains(object.Source, "/templates/") {
			file = "crds/all.yaml"
		}
		object.Source = ""
		files[file] += manifest.Print([]manifest.Object{object})
	}
	return files
}

func chartVersion(revision int) string { return fmt.Sprint("1.0.", revision) }

func (h Helm) Deploy(ctx context.Context, revision Revision) (Outcome, error) {
	folder, err := h.write(chart(revision))
	if err != nil {
		return Outcome{}, err
	}
	// Reading the cluster's whole OpenAPI schema would cost more than all the rest of the deploy.
	return h.helm(ctx, "upgrade", "--install", "release", folder, "--disable-openapi-validation")
}

func (h Helm) Uninstall(ctx context.Context) (Outcome, error) {
	return h.helm(ctx, "uninstall", "release")
}

func (h Helm) helm(ctx context.Context, args ...string) (Outcome, error) {
	args = append(args, "--namespace", h.namespace(), "--wait", "--timeout=1h", "--debug")
	program := h.Binary
	if h.Wrapper != "" {
		program, args = h.Wrapper, slices.Concat([]string{"helm"}, args, h.WrapperFlags)
	}
	outcome, err := h.run(ctx, program, args, "PATH="+filepath.Dir(h.Binary))
	outcome.Said = lastLines(outcome.Said, helmNoise)
	return outcome, err
}

// Helm 3's timestamps, the stack that it prints under an error, and its advice.
var helmNoise = regexp.MustCompile(`(?m)^.*\[debug\] |^(\t[^*]|helm\.sh|main\.|runtime\.|github\.com|ensure CRDs).*`)
