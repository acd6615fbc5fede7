package reporter

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const pretendInterval = 250 * time.Millisecond

// Pretend reports an invented learning curve for a job, spread over its pods' run time, until the
// job or the context ends. A job that is scripted to fail stops halfway.
func Pretend(ctx context.Context, f *fleet.Fleet, job client.ObjectKey) error {
	var r *Reporter
	var started time.Time
	err := wait.PollUntilContextCancel(ctx, pretendInterval, true, func(ctx context.Context) (done bool, err error) {
		if r == nil {
			if r, err = For(ctx, f, job); errors.Is(err, ErrNoPod) {
				return false, nil
			} else if err != nil {
				return false, err
			}
			started = time.Now()
		}
		return false, r.Report(ctx, curve(job.Name, time.Since(started), trainingTime(r.Pod)))
	})
	if ctx.Err() != nil || errors.Is(err, ErrOver) {
		return nil
	}
	return err
}

// trainingTime is a little less than a successful pod runs, so that it gets to report 100%.
func trainingTime(pod *corev1.Pod) time.Duration {
	env := map[string]string{fleet.EnvRunSeconds: "3", fleet.EnvExitCode: "0"}
	for _, variable := range pod.Spec.Containers[0].Env {
		env[variable.Name] = variable.Value
	}
	// A value that is no number gives the shortest time.
	run, _ := time.ParseDuration(env[fleet.EnvRunSeconds] + "s")
	if env[fleet.EnvExitCode] != "0" {
		run *= 2
	}
	return max(run-time.Second, time.Second)
}

func curve(job string, elapsed, total time.Duration) upstream.TrainerStatus {
	done := min(elapsed.Seconds()/total.Seconds(), 1)
	// Each job learns at a pace of its own.
	pace := 2 + float64(crc32.ChecksumIEEE([]byte(job))%97)/16
	loss := (0.1 + 2.2*math.Exp(-pace*done)) * (0.92 + 0.16*rand.Float64())
	return upstream.TrainerStatus{
		ProgressPercentage:        new(int32(100 * done)),
		EstimatedRemainingSeconds: new(int32(max(total-elapsed, 0).Seconds())),
		Metrics: []upstream.Metric{
			{Name: "loss", Value: fmt.Sprintf("%.3f", loss)},
			{Name: "accuracy", Value: fmt.Sprintf("%.3f", 1-loss/2.6)},
		},
	}
}
