{{- with .Values.alerts }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "trainyard.metadata" (dict "root" $ "namespace" $.Release.Namespace "labels" .labels) }}
spec:
  groups:
    # Each rule takes the max over replicas, so a change of leader does not start an alert anew.
    - name: trainyard
      rules:
        - alert: TrainyardWorkerLost
          expr: max by (cluster) (trainyard_cluster_ready) == 0
          for: {{ .workerLostFor }}
          labels: {severity: critical}
          annotations:
            summary: Worker {{ "{{ $labels.cluster }}" }} is not Ready.
            description: It gets no new jobs, and the status of its jobs is stale. `kubectl trainyard clusters` gives the cause.
        - alert: TrainyardCredentialExpiring
          expr: max by (cluster) (trainyard_cluster_credential_expiring) > 0
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: A credential between the hub and {{ "{{ $labels.cluster }}" }} is overdue for renewal.
            description: Once it expires, the cluster must join again. Its WorkerCluster has the time, and the condition CredentialExpiring the cause.
        - alert: TrainyardJobWaitingLong
          expr: max by (reason) (trainyard_oldest_pending_seconds) > {{ int64 .longWaitSeconds }}
          for: 1m
          labels: {severity: warning}
          annotations:
            summary: A job has been Pending for {{ "{{ $value | humanizeDuration }}" }} with reason {{ "{{ $labels.reason }}" }}.
            description: Find it with `kubectl get trainjobs -A`. `kubectl trainyard describe` says what it waits for.
        - alert: TrainyardJobStalled
          expr: max by (cluster) (trainyard_jobs{state="Running",reason=~"Stalled|SidecarRunning"}) > 0
          for: {{ .stalledFor }}
          labels: {severity: warning}
          annotations:
            summary: Jobs on {{ "{{ $labels.cluster }}" }} have stopped reporting progress.
            description: They still hold their nodes. Find them with `kubectl get trainjobs -A` and read `kubectl trainyard logs`.
        - alert: TrainyardArchiveFailing
          expr: max by (cluster) (trainyard_cluster_archive_failing) > 0 or max(trainyard_history_lag_seconds) > 0
          for: 2m
          labels: {severity: warning}
          annotations:
            summary: The archive does not take the writes of {{ "{{ or $labels.cluster \"the hub\" }}" }}.
            description: Jobs carry on, but logs or records will be lost. The WorkerCluster's condition ArchiveFailing, or the hub's log, has the cause.
{{- end }}
{{- end }}
