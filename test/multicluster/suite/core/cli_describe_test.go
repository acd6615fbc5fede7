package core_test

import (
	"context"
	"encoding/json"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var describeScenarios = kit.Scenarios{
	"describe shows a running job's cluster, limits, pods, volumes and worker events": func(ctx context.Context) {
		job := team.Submit(ctx, "described", kit.On("west"), withDefaults(ctx, "described"))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
		Expect(west.Client.Create(ctx, &corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: team.Name, Name: "checkpoints", Labels: map[string]string{jobset.JobSetNameKey: job.Name}},
			Spec: corev1.PersistentVolumeClaimSpec{
				AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
				Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("5Gi")}},
			},
		})).To(Succeed())
		pod := podsOf(ctx, job)[0]
		Expect(west.Client.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: team.Name, Name: "coloured"},
			InvolvedObject: corev1.ObjectReference{Kind: "Pod", Namespace: team.Name, Name: pod.Name, UID: pod.UID},
			Reason:         "Coloured", Message: "\x1b[31mred",
		})).To(Succeed())

		Eventually(member.run).WithArguments("describe", job.Name).Should(And(
			MatchRegexp(`State: +Running \(PodsReady\)`),
			MatchRegexp(`Cluster: +west \(attempt 1\)`),
			MatchRegexp(`Deadline: +2h, set by the runtime's runPolicy; 1\d\dm left`),
			MatchRegexp(`TTL: +1h, set by the runtime's runPolicy; it starts when the job finishes`),
			MatchRegexp(`described-node-0-1-\w+ +Running`),
			MatchRegexp(`checkpoints +Pending +5Gi`),
			MatchRegexp(`SuccessfulCreate +Job/described-node-0`),
			ContainSubstring("[31mred"), Not(ContainSubstring("\x1b")),
		))
	},

	"describe gives each cluster's reason for a job that waits": func(ctx context.Context) {
		job := team.Submit(ctx, "too-big", kit.Nodes(2, 64))
		kit.Await(ctx, hub, job, api.ConditionPending, "")
		Expect(member.run("describe", job.Name)).To(MatchRegexp(`Why no cluster takes it:\n +east .+\n +west .+`))
		var report struct {
			Reason   string
			Refusals []struct{ Cluster, Reason string }
		}
		Expect(json.Unmarshal([]byte(member.run("describe", job.Name, "-o", "json")), &report)).To(Succeed())
		Expect(report.Reason).To(Equal(api.ReasonWaitingForCluster))
		Expect(report.Refusals).To(HaveExactElements(HaveField("Cluster", "east"), HaveField("Cluster", "west")))
	},

	"The CLI completes the names of jobs, also as a kubectl plugin": func(ctx context.Context) {
		team.Submit(ctx, "completed-by-tab", kit.Suspend(true))
		Expect(hub.Kubectl(ctx, "trainyard", "__complete", "describe", "completed-b")).To(HavePrefix("completed-by-tab\n:4\n"))
		Expect(admin.run("__complete", "cordon", "e")).To(Equal("east\n:4\n"))
	},
}
