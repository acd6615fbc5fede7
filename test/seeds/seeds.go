// Package seeds holds the first inputs of fuzz targets.
package seeds

import "testing"

// JobsAndRuntimes adds pairs of a job and its runtime, as JSON.
func JobsAndRuntimes(f *testing.F) {
	for _, policy := range []string{`"torch": {}`, `"mpi": {"numProcPerNode": 1, "mpiImplementation": "OpenMPI", "sshAuthMountPath": "/s", "runLauncherAsNode": true}`, `"flux": {}`} {
		for _, cpu := range []string{"2", "1e1.5", "1e999999999", "1e-999999999", "9e99"} {
			f.Add([]byte(`{"metadata": {"name": "job", "annotations": {"trainyard.dev/reschedule": "yes"}}, "spec": {"runtimeRef": {"name": "r"},
				"trainer": {"numNodes": 2, "command": ["torchrun"], "env": [{"name": "A"}], "resourcesPerNode": {"requests": {"cpu": "`+cpu+`"}}},
				"runtimePatches": [{"manager": "m", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": [{"name": "node"}]}}}}]}}`),
				[]byte(`{"metadata": {"name": "r"}, "spec": {"mlPolicy": {"numNodes": 1, `+policy+`}, "template": {"spec": {"replicatedJobs": [{"name": "node", "replicas": 1,
				"template": {"metadata": {"labels": {"trainer.kubeflow.org/trainjob-ancestor-step": "trainer"}},
				"spec": {"template": {"spec": {"containers": [{"name": "node", "resources": {"limits": {"cpu": "1"}}}]}}}}}]}}}}`))
		}
	}
}
