# Run in the hub's own cluster, whose chart then owns the CRDs, the webhooks and people's roles.
besideHub: false

tunnel:
  # From kubectl trainyard join --invite: this cluster then dials the hub. Once used, it may be left out.
  invitation: ""

# Let the hub create a job's namespace if it is missing here.
createNamespaces: false
# The labels of such a namespace, beside trainyard.dev/hub-access=true. The hub can set no others.
namespaceLabels: {}

progress:
  # Accept progress reports from training pods.
  enabled: true

# Have the small GPU pods of the hub's jobs prefer nodes that are partly used.
packPods: true

# Let the hub's users exec into, copy from and forward ports to their jobs' pods.
allowExec: false

# Leave Pending and Running off jobs submitted to this cluster, so that the Kubeflow SDK can report Running.
sdkStatus: false
# How often the worker tells the hub that it is alive.
heartbeatInterval: 10s
# How long a runtime from the hub stays after its last job has gone.
runtimeRetention: 1h

# Put the end of a failed container's output in its job's status, where all who may read the job see it.
lastOutput: true

archive:
  # An S3 bucket for the logs of the hub's jobs. Use the same one in both charts. Without one, nothing is archived.
  bucket: ""
  # Such as https://s3.us-east-1.amazonaws.com.
  endpoint: ""
  region: us-east-1
  prefix: ""
  # A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and, for a private CA, ca.crt.
  credentialsSecret: ""
  # Take the pod's or the node's AWS role instead. This may call the metadata service.
  ambientCredentials: false
  # The most that is kept of one attempt of a job.
  maxJobBytes: 10Gi

image:
  # `make images REGISTRY=...` pushes REGISTRY/trainyard-worker.
  repository: ghcr.io/trainyard-dev/trainyard-worker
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

# The pods' ports. The control plane must reach webhook.
ports: {webhook: 9443, progress: 10443, metrics: 8443, health: 8081}
# For a control plane that cannot reach the pods' network. Each replica then needs its own node.
hostNetwork: false
# By default ClusterFirst, or with hostNetwork ClusterFirstWithHostNet.
dnsPolicy: ""

# PriorityClasses that anyone may name in trainyard.dev/priority-class on a job submitted here.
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
