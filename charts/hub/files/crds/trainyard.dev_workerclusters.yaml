apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: workerclusters.trainyard.dev
spec:
  group: trainyard.dev
  names:
    kind: WorkerCluster
    listKind: WorkerClusterList
    plural: workerclusters
    singular: workercluster
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.scheduling
      name: Scheduling
      type: string
    - jsonPath: .status.freeGPUs
      name: Free-GPUs
      type: integer
    - jsonPath: .status.gpus
      name: GPUs
      type: integer
    - jsonPath: .status.jobs
      name: Jobs
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.version
      name: Version
      priority: 1
      type: string
    - jsonPath: .status.credentialExpiry
      name: Expiry
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: WorkerCluster registers a worker with the hub.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says how to reach the worker and which jobs it takes.
            properties:
              autoscaleTo:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  autoscaleTo is the size that the cluster can grow to. A job that asks for one of these
                  resources, and fits no cluster's nodes today, is placed against it.
                type: object
              clusterProfileRef:
                description: |-
                  clusterProfileRef takes the worker's address from a ClusterProfile instead, and the
                  credential from one of the hub's access plugins.
                properties:
                  name:
                    description: name is the ClusterProfile's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              defaultQueue:
                description: defaultQueue is the Kueue LocalQueue for jobs that name
                  none.
                maxLength: 63
                pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$
                type: string
              drain:
                description: |-
                  drain cordons the cluster and moves the jobs that may move: those that never had a pod
                  scheduled, and those with the annotation trainyard.dev/reschedule.
                type: boolean
              kubeconfigSecretRef:
                description: kubeconfigSecretRef names a Secret in the hub's namespace
                  that has the key "kubeconfig".
                properties:
                  name:
                    description: name is the Secret's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              lostAfter:
                default: 5m
                description: |-
                  lostAfter is how long the worker may be silent before it counts as lost. Values under four
                  of its heartbeats act as four heartbeats.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration from 1s to 8760h, such as 5m or 1h30m
                  rule: duration(self) >= duration('1s') && duration(self) <= duration('8760h')
              namespaceSelector:
                description: namespaceSelector chooses the hub namespaces whose jobs
                  may run here. The default is all.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          type: string
                        operator:
                          type: string
                        values:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
              preference:
                description: preference orders the clusters that can start a job now.
                  The highest goes first.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              startTimeout:
                default: 10m
                description: |-
                  startTimeout is the longest that a job waits here for its pods to be scheduled before it
                  moves, if it may.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, such as 10m or 1h30m
                  rule: duration(self) >= duration('1s')
              tunnel:
                description: tunnel has the hub reach the worker only through connections
                  that the worker opens.
                type: boolean
              unschedulable:
                description: 'unschedulable cordons the cluster: it gets no new jobs.'
                type: boolean
            type: object
            x-kubernetes-validations:
            - message: set one of kubeconfigSecretRef and clusterProfileRef
              rule: has(self.kubeconfigSecretRef) != has(self.clusterProfileRef)
            - message: a tunnel needs kubeconfigSecretRef; set it up with kubectl
                trainyard join --invite
              rule: '!self.?tunnel.orValue(false) || has(self.kubeconfigSecretRef)'
          status:
            description: status is what the hub knows of the worker.
            properties:
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                  x-kubernetes-int-or-string: true
                description: capacity is what the worker's usable nodes can allocate.
                type: object
              conditions:
                description: conditions are Ready, KubeconfigAccepted and, while they
                  apply, Avoided, ArchiveFailing, CredentialExpiring and Deleting.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              credentialExpiry:
                description: credentialExpiry is when the first of the credentials
                  between hub and worker expires, unless it is renewed.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              free:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                  x-kubernetes-int-or-string: true
                description: free is the part of capacity that no pod has requested.
                type: object
              freeGPUs:
                description: freeGPUs is the same sum over free.
                format: int64
                type: integer
              gpuModels:
                description: gpuModels divides gpus and freeGPUs by model.
                items:
                  description: GPUModel counts a cluster's GPUs of one kind.
                  properties:
                    free:
                      format: int64
                      type: integer
                    gpus:
                      format: int64
                      type: integer
                    model:
                      description: model is from the nodes' labels, or else the name
                        of the resource.
                      type: string
                  required:
                  - free
                  - gpus
                  - model
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              gpus:
                description: gpus is the sum of the resources in capacity whose names
                  end in /gpu.
                format: int64
                type: integer
              identity:
                description: identity is the UID of the worker's kube-system namespace.
                  It never changes.
                type: string
              jobs:
                description: jobs counts this hub's unfinished jobs on the worker.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              kubeconfigVersion:
                description: kubeconfigVersion is the resourceVersion of the Secret
                  whose kubeconfig is in use.
                type: string
              scheduling:
                description: scheduling is Open, Cordoned, Draining or Deleting.
                type: string
              version:
                description: version is the version of the worker's controller.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be no more than 63 characters, as it is used
            as a label value
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
