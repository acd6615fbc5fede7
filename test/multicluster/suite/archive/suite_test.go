// Package archive_test checks that a failure can be read afterwards.
package archive_test

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// researcher has Kubernetes' role edit in each spec's namespace.
const researcher = "edit-user"

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	s               *kit.Space
)

func TestArchive(t *testing.T) { kit.Run(t, "Archive") }

var _ = Describe("A fleet with an archive", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		running = kit.Up(ctx, fleet.Options{Archive: true})
		hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
	})
	BeforeEach(func(ctx SpecContext) {
		s = kit.NewSpace(ctx, running, kit.On("east"), kit.Env(fleet.EnvLogRate, "20"))
		s.Member(ctx, "edit")
	})

	Context("says why a job failed", failureSpecs)
	Context("keeps logs", logSpecs)
	Context("keeps a history", historySpecs)
})

// trainyard returns what the researcher's command prints on standard output.
func trainyard(ctx context.Context, args ...string) (string, error) {
	out, err := hub.KubectlCommand(ctx, append([]string{"trainyard", "--as", researcher, "-n", s.Name}, args...)...).Output()
	if exit, ran := errors.AsType[*exec.ExitError](err); ran {
		err = errors.New(string(exit.Stderr))
	}
	return string(out), err
}

func decoded[T any](ctx context.Context, args ...string) (answer T, _ error) {
	out, err := trainyard(ctx, append(args, "-o", "json")...)
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal([]byte(out), &answer)
}

func run(ctx context.Context, args ...string) string {
	GinkgoHelper()
	out, err := trainyard(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}
