torchRuntime:
  # Install the ClusterTrainingRuntime torch-distributed. Use with `helm install --wait`.
  install: false
  image: pytorch/pytorch:2.13.0-cuda13.0-cudnn9-runtime
  # How often a job starts again as a whole after one of its pods has failed or been lost.
  maxRestarts: 3
  # Defaults for its jobs: ttlSecondsAfterFinished, activeDeadlineSeconds.
  runPolicy: {}

jobSetCRD:
  # Kueue's TrainJob integration needs the JobSet CRD even on a hub, where no JobSet runs.
  # One that is already there is left alone.
  install: false

logs:
  # Serve jobs' pods, logs and events as the aggregated API logs.trainyard.dev.
  enabled: true

gateway:
  # Let users write TrainJobs through the gateway, as the Kubeflow SDK must. Other admission webhooks and policies see the hub's account.
  writes: true

placement:
  # pack sends a job with GPUs to the tightest cluster that fits, and spread to the roomiest.
  strategy: pack
  # How long the first job in line waits before room is held for it, or never.
  reserveAfter: 4h

multiKueue:
  # Nominate clusters for MultiKueue. Set Kueue's multiKueue.dispatcherName to trainyard.dev/dispatcher too.
  dispatcher: false
  # How long a TrainJob waits for the one cluster that fits it before all that it allows are nominated.
  widenAfter: 5m

clusterProfiles:
  # Access plugins, as {name, execConfig}, for WorkerClusters with a clusterProfileRef. Needs the ClusterProfile CRD.
  providers: []
  # The one namespace whose ClusterProfiles are read; by default the release's.
  namespace: ""
  # What brings the plugins into the hub's pods.
  volumes: []
  volumeMounts: []

# Extra wait before a job with trainyard.dev/reschedule restarts away from a lost worker.
fenceMargin: 1m

alerts:
  # A PrometheusRule. Needs the Prometheus Operator.
  enabled: false
  labels: {}
  workerLostFor: 5m
  longWaitSeconds: 3600
  stalledFor: 5m

grafanaDashboard:
  # A ConfigMap for Grafana's sidecar, which looks for this label. The dashboard is files/dashboard.json.
  enabled: false
  labels: {grafana_dashboard: "1"}
  namespace: ""

# Put the end of a failed container's output in its job's status, where all who may read the job see it.
lastOutput: true

archive:
  # An S3 bucket for the history of jobs, and for reading their logs. Use the same one in both charts. Without one, nothing is archived.
  bucket: ""
  # Such as https://s3.us-east-1.amazonaws.com.
  endpoint: ""
  region: us-east-1
  prefix: ""
  # A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, for a private CA, ca.crt.
  credentialsSecret: ""
  # Take the pod's or the node's AWS role instead. This may call the metadata service.
  ambientCredentials: false

image:
  # `make images REGISTRY=...` pushes REGISTRY/trainyard-hub.
  repository: ghcr.io/trainyard-dev/trainyard-hub
  # Defaults to the chart's appVersion.
  tag: ""
  # sha256:..., to pin the image.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Every replica serves requests; the leader also reconciles.
replicas: 2
podDisruptionBudget:
  enabled: true
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 1Gi}
# The image's user is 65532.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
podLabels: {}
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}

# The pods' ports. The control plane must reach webhook and logs, which may be the same.
ports: {webhook: 9443, logs: 8444, metrics: 8443, health: 8081}
# For a control plane that cannot reach the pods' network. Each replica then needs its own node.
hostNetwork: false
# By default ClusterFirst, or with hostNetwork ClusterFirstWithHostNet.
dnsPolicy: ""

# PriorityClasses that anyone may name in trainyard.dev/priority-class.
# Those who may create runtimes can name any.
priorityClasses: []

installCheck:
  # Where Helm cannot see the cluster, as under Argo CD, look for another TrainJob controller from a hook.
  enabled: true

# info or debug.
logLevel: info
extraArgs: []
extraEnv: []

crds:
  # The CRDs upgrade with the chart and are never deleted by it. Turn off if you apply files/crds yourself.
  install: true

certManager:
  # Use cert-manager's certificate in place of one that the controller makes and renews.
  enabled: false
  # An issuer that fills in ca.crt, as {kind, name}. By default the chart makes a CA.
  issuerRef: {}

rbac:
  # Add trainyard-view, trainyard-edit and trainyard-admin to the built-in view, edit and admin roles.
  aggregate: true
  # Groups that may read ClusterTrainingRuntimes, which the Kubeflow SDK needs and a RoleBinding cannot grant.
  runtimeReaderGroups: ["system:authenticated"]

sdk:
  # An existing namespace for the ConfigMap kubeflow-trainer-public; by default the release's.
  # The SDK looks in $KUBEFLOW_SYSTEM_NAMESPACE, or else in kubeflow-system.
  namespace: ""

kueue:
  # Kueue's identity. Its updates drop ttlSecondsAfterFinished, and the webhook puts it back.
  username: system:serviceaccount:kueue-system:kueue-controller-manager

metrics:
  # Serve over TLS, and only to callers with the role trainyard-metrics-reader.
  secure: true
  # ServiceAccounts that get that role, as {name, namespace}.
  readers: []
  serviceMonitor:
    # Needs the Prometheus Operator.
    enabled: false
    interval: 30s
    # A Secret whose key token Prometheus presents in place of its own token file, as OpenShift requires.
    tokenSecret: ""
    labels: {}
