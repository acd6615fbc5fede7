package render

import (
	"strings"

	"github.com/kubeflow/trainer/v2/pkg/statusserver"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
)

// CAKey is the key of the CA in the ConfigMap that CAConfigMapName names.
const CAKey = "ca.crt"

const urlVariable = "KUBEFLOW_TRAINER_SERVER_URL"

// Progress tells pods where to report.
type Progress struct {
	// URL is the server's address, without a path.
	URL string
	// CA returns the PEM certificates that pods verify the server with.
	CA func() []byte
}

// CAConfigMapName names the companion in which Trainer's plugin hands a job's pods the CA.
func CAConfigMapName(job string) string { return job + "-tls-config" }

// setURL corrects the address that Trainer's plugin wrote, which assumes Trainer's own Service.
func (p *Progress) setURL(set *jobset.JobSet) {
	if p == nil {
		return
	}
	for _, job := range set.Spec.ReplicatedJobs {
		for _, container := range job.Template.Spec.Template.Spec.Containers {
			for i := range container.Env {
				if container.Env[i].Name == urlVariable {
					container.Env[i].Value = strings.TrimSuffix(p.URL, "/") + statusserver.StatusUrl(set.Namespace, set.Name)
				}
			}
		}
	}
}
