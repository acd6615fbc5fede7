package admission

import (
	"context"
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/test/seeds"
)

// oneRuntime is a cluster that holds nothing else.
type oneRuntime struct {
	client.Client
	runtime *trainerv1.ClusterTrainingRuntime
}

func (c oneRuntime) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if runtime, ok := into.(*trainerv1.ClusterTrainingRuntime); ok {
		c.runtime.DeepCopyInto(runtime)
		return nil
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (oneRuntime) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

// FuzzAdmission sends a job and a runtime through the validators, which must refuse what cannot be read.
func FuzzAdmission(f *testing.F) {
	seeds.JobsAndRuntimes(f)
	renderer, err := render.New(f.Context(), scheme.New(), nil)
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Fuzz(func(t *testing.T, jobText, runtimeText []byte) {
		var job trainerv1.TrainJob
		var runtime trainerv1.ClusterTrainingRuntime
		if json.Unmarshal(jobText, &job) != nil || json.Unmarshal(runtimeText, &runtime) != nil {
			return
		}
		cluster := oneRuntime{runtime: &runtime}
		v := &jobValidator{hub: true, renderer: renderer, cached: cluster, live: cluster, snapshots: snapshot.Store{Client: cluster, Live: cluster}}
		_, createErr := v.ValidateCreate(t.Context(), &job)
		old := job.DeepCopy()
		old.Spec.RuntimePatches, old.Spec.Suspend, old.Spec.Unreadable = nil, new(true), ""
		_, updateErr := v.ValidateUpdate(t.Context(), old, &job)
		if runtimeErrs := checkRuntimeSpec(t.Context(), (*trainerv1.TrainingRuntime)(&runtime)); runtime.Spec.Unreadable != "" {
			NewWithT(t).Expect(runtimeErrs).NotTo(BeEmpty())
		}
		if job.Spec.Unreadable != "" {
			NewWithT(t).Expect([]error{createErr, updateErr}).To(HaveEach(HaveOccurred()))
		}
	})
}
