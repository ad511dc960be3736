package waiter

import (
	"context"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"waitlint/ground/manifest"
)

// Kapp is `kapp deploy`.
type Kapp struct {
	Release
	Binary string
}

func (k Kapp) Deploy(ctx context.Context, revision Revision) (Outcome, error) {
	folder, err := k.write(map[string]string{"all.yaml": manifest.Print(revision.Objects)})
	if err != nil {
		return Outcome{}, err
	}
	outcome, err := k.run(ctx, k.Binary, []string{"deploy", "--yes", "--app=release", "--namespace=" + k.namespace(), "--file=" + folder,
		"--logs=false", "--diff-summary=false", "--wait-check-interval=2s", "--kube-api-qps=500", "--kube-api-burst=500"})
	if outcome.Result == Sticks {
		outcome.Said = stillWaiting(outcome.Said)
	} else {
		outcome.Said = lastLines(outcome.Said, kappNoise)
	}
	return outcome, err
}

var (
	// Timestamps, counts, and the pods of a workload.
	kappNoise    = regexp.MustCompile(`(?m)^\d+:\d+:\d+[AP]M: (----.*| +[L^] .*)?`)
	kappProgress = regexp.MustCompile(`(?m)[AP]M: (ongoing: \w+|ok: \w+|create|update|delete) (\S+)`)
)

// stillWaiting lists the objects that kapp has begun with and not finished.
func stillWaiting(output string) string {
	open := sets.New[string]()
	for _, match := range kappProgress.FindAllStringSubmatch(output, -1) {
		if strings.HasPrefix(match[1], "ok:") {
			open.Delete(match[2])
		} else {
			open.Insert(match[2])
		}
	}
	return "ongoing: " + strings.Join(sets.List(open), ", ")
}
