{{- if .Values.torchRuntime.install }}
{{- /* Kept, because Kueue refuses every update of a job whose runtime is gone. */}}
{{- $annotations := include "trainyard.keep" . | fromYaml }}
{{- if not (.Capabilities.APIVersions.Has "trainer.kubeflow.org/v1alpha1/ClusterTrainingRuntime") }}
{{- /*
Helm cannot send an object in the same batch as its CRD. So the first install creates the runtime
in a hook, marked as this release's, and every later upgrade manages it as an ordinary object.
The hook needs --wait, or it may run before the CRD is served. Its delete policy replaces the
default, which would delete a runtime that is already there.
*/}}
{{- $annotations = merge $annotations (dict "helm.sh/hook" "post-install,post-upgrade" "helm.sh/hook-delete-policy" "hook-failed" "meta.helm.sh/release-name" .Release.Name "meta.helm.sh/release-namespace" .Release.Namespace) }}
{{- end }}
{{- $labels := dict "trainer.kubeflow.org/framework" "torch" "trainer.kubeflow.org/webhook-validation" "disabled" }}
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
{{ include "trainyard.metadata" (dict "root" . "name" "torch-distributed" "labels" $labels "annotations" $annotations) }}
spec:
  {{- with .Values.torchRuntime.runPolicy }}
  runPolicy:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  mlPolicy:
    numNodes: 1
    torch: {}
  template:
    spec:
      # The ranks of a job cannot go on without one of them, so all start again.
      failurePolicy:
        maxRestarts: {{ int .Values.torchRuntime.maxRestarts }}
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              backoffLimit: 0
              template:
                spec:
                  # Under OnFailure, Kubernetes deletes the pods of a Job that fails.
                  restartPolicy: Never
                  containers:
                    - name: node
                      image: {{ .Values.torchRuntime.image | quote }}
{{- end }}
