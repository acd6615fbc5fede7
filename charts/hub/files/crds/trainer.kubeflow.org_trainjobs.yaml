apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: trainjobs.trainer.kubeflow.org
spec:
  group: trainer.kubeflow.org
  names:
    kind: TrainJob
    listKind: TrainJobList
    plural: trainjobs
    singular: trainjob
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[-1:].type
      name: State
      type: string
    - jsonPath: .status.conditions[-1:].reason
      name: Reason
      type: string
    - jsonPath: .status.placement.cluster
      name: Cluster
      type: string
    - jsonPath: .status.trainerStatus.progressPercentage
      name: Progress
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[-1:].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: TrainJob is a training job. Submitted to a hub, it runs on one
          of the hub's workers.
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
            description: spec describes the job.
            properties:
              activeDeadlineSeconds:
                description: |-
                  activeDeadlineSeconds specifies the duration in seconds relative to the TrainJob
                  start time (which resets on resume from suspension) that the TrainJob may be active
                  before the system tries to terminate it. Value must be a positive integer.
                  Once reached, all running Pods are terminated and the TrainJob status becomes
                  Failed with reason: DeadlineExceeded.
                format: int64
                minimum: 1
                type: integer
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
              annotations:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'annotations was removed in Trainer v2.2: write it in spec.runtimePatches[].trainingRuntimeSpec.template.metadata.annotations'
                  optionalOldSelf: true
                  rule: oldSelf.hasValue()
              initializer:
                description: initializer defines the configuration of the initializer.
                properties:
                  dataset:
                    description: dataset defines the configuration for the dataset
                      initialization and pre-processing.
                    properties:
                      env:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      default: ""
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fileKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    optional:
                                      default: false
                                      type: boolean
                                    path:
                                      type: string
                                    volumeName:
                                      type: string
                                  required:
                                  - key
                                  - path
                                  - volumeName
                                  type: object
                                  x-kubernetes-map-type: atomic
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      default: ""
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                          required:
                          - name
                          type: object
                        maxItems: 128
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      secretRef:
                        properties:
                          name:
                            default: ""
                            type: string
                        type: object
                        x-kubernetes-map-type: atomic
                      storageUri:
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: storageUri may be empty, or it must be a valid
                            URI (scheme://...)
                          rule: self == '' || self.matches('^[A-Za-z][A-Za-z0-9+.-]*://.+$')
                    type: object
                  model:
                    description: model defines the configuration for the pre-trained
                      model initialization
                    properties:
                      env:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                            valueFrom:
                              properties:
                                configMapKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      default: ""
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fieldRef:
                                  properties:
                                    apiVersion:
                                      type: string
                                    fieldPath:
                                      type: string
                                  required:
                                  - fieldPath
                                  type: object
                                  x-kubernetes-map-type: atomic
                                fileKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    optional:
                                      default: false
                                      type: boolean
                                    path:
                                      type: string
                                    volumeName:
                                      type: string
                                  required:
                                  - key
                                  - path
                                  - volumeName
                                  type: object
                                  x-kubernetes-map-type: atomic
                                resourceFieldRef:
                                  properties:
                                    containerName:
                                      type: string
                                    divisor:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                      x-kubernetes-int-or-string: true
                                    resource:
                                      type: string
                                  required:
                                  - resource
                                  type: object
                                  x-kubernetes-map-type: atomic
                                secretKeyRef:
                                  properties:
                                    key:
                                      type: string
                                    name:
                                      default: ""
                                      type: string
                                    optional:
                                      type: boolean
                                  required:
                                  - key
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                          required:
                          - name
                          type: object
                        maxItems: 128
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      secretRef:
                        properties:
                          name:
                            default: ""
                            type: string
                        type: object
                        x-kubernetes-map-type: atomic
                      storageUri:
                        maxLength: 2048
                        type: string
                        x-kubernetes-validations:
                        - message: storageUri may be empty, or it must be a valid
                            URI (scheme://...)
                          rule: self == '' || self.matches('^[A-Za-z][A-Za-z0-9+.-]*://.+$')
                    type: object
                type: object
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
              labels:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'labels was removed in Trainer v2.2: write it in spec.runtimePatches[].trainingRuntimeSpec.template.metadata.labels'
                  optionalOldSelf: true
                  rule: oldSelf.hasValue()
              managedBy:
                default: trainer.kubeflow.org/trainjob-controller
                description: |-
                  managedBy is used to indicate the controller or entity that manages a TrainJob.
                  The value must be either an empty, `trainer.kubeflow.org/trainjob-controller` or
                  `kueue.x-k8s.io/multikueue`. The built-in TrainJob controller reconciles TrainJob which
                  don't have this field at all or the field value is the reserved string
                  `trainer.kubeflow.org/trainjob-controller`, but delegates reconciling TrainJobs
                  with a 'kueue.x-k8s.io/multikueue' to the Kueue. The field is immutable.
                maxLength: 253
                type: string
                x-kubernetes-validations:
                - message: ManagedBy must be trainer.kubeflow.org/trainjob-controller
                    or kueue.x-k8s.io/multikueue if set
                  rule: self in ['trainer.kubeflow.org/trainjob-controller', 'kueue.x-k8s.io/multikueue']
                - message: field is immutable
                  rule: self == oldSelf
              podSpecOverrides:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
                x-kubernetes-validations:
                - message: 'podSpecOverrides was removed in Trainer v2.2: write it
                    in spec.runtimePatches[].trainingRuntimeSpec.template.spec.replicatedJobs[].template.spec.template.spec'
                  optionalOldSelf: true
                  rule: oldSelf.hasValue()
              podTemplateOverrides:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
                x-kubernetes-validations:
                - message: 'podTemplateOverrides was removed in Trainer v2.2: write
                    it in spec.runtimePatches[].trainingRuntimeSpec.template.spec.replicatedJobs[].template.spec.template'
                  optionalOldSelf: true
                  rule: oldSelf.hasValue()
              runtimePatches:
                description: |-
                  runtimePatches defines custom patches applied to the TrainJob's Runtime.
                  Patches are keyed by manager to provide clear ownership and avoid conflicts between controllers.
                items:
                  description: |-
                    RuntimePatch represents a custom patch applied to the TrainJob's training runtime template.
                    Patches are keyed by manager to provide clear ownership and avoid conflicts between controllers.
                  properties:
                    manager:
                      description: |-
                        manager indicates who owns this patch entry. It can be set by the user, external
                        controllers, or admission webhooks to track ownership and avoid conflicts.
                        For example, Kueue sets this field to "kueue.x-k8s.io/manager".
                      maxLength: 253
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: field is immutable
                        rule: self == oldSelf
                    time:
                      description: |-
                        time is the timestamp of when this patch was last written.
                        Set by the Trainer admission webhook on each create or update. Used for observability only,
                        not used as a list map key.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    trainingRuntimeSpec:
                      description: trainingRuntimeSpec defines allowed patches for
                        ClusterTrainingRuntime or TrainingRuntime-based jobs.
                      properties:
                        template:
                          properties:
                            metadata:
                              properties:
                                annotations:
                                  additionalProperties:
                                    type: string
                                  type: object
                                finalizers:
                                  items:
                                    type: string
                                  type: array
                                labels:
                                  additionalProperties:
                                    type: string
                                  type: object
                                name:
                                  type: string
                                namespace:
                                  type: string
                              type: object
                            spec:
                              properties:
                                replicatedJobs:
                                  items:
                                    properties:
                                      name:
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      template:
                                        properties:
                                          metadata:
                                            properties:
                                              annotations:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                              finalizers:
                                                items:
                                                  type: string
                                                type: array
                                              labels:
                                                additionalProperties:
                                                  type: string
                                                type: object
                                              name:
                                                type: string
                                              namespace:
                                                type: string
                                            type: object
                                          spec:
                                            properties:
                                              template:
                                                properties:
                                                  metadata:
                                                    properties:
                                                      annotations:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                      finalizers:
                                                        items:
                                                          type: string
                                                        type: array
                                                      labels:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                      name:
                                                        type: string
                                                      namespace:
                                                        type: string
                                                    type: object
                                                  spec:
                                                    properties:
                                                      affinity:
                                                        properties:
                                                          nodeAffinity:
                                                            properties:
                                                              preferredDuringSchedulingIgnoredDuringExecution:
                                                                items:
                                                                  properties:
                                                                    preference:
                                                                      properties:
                                                                        matchExpressions:
                                                                          items:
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
                                                                        matchFields:
                                                                          items:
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
                                                                      type: object
                                                                      x-kubernetes-map-type: atomic
                                                                    weight:
                                                                      format: int32
                                                                      maximum: 2147483647
                                                                      minimum: -2147483648
                                                                      type: integer
                                                                  required:
                                                                  - preference
                                                                  - weight
                                                                  type: object
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                              requiredDuringSchedulingIgnoredDuringExecution:
                                                                properties:
                                                                  nodeSelectorTerms:
                                                                    items:
                                                                      properties:
                                                                        matchExpressions:
                                                                          items:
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
                                                                        matchFields:
                                                                          items:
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
                                                                      type: object
                                                                      x-kubernetes-map-type: atomic
                                                                    type: array
                                                                    x-kubernetes-list-type: atomic
                                                                required:
                                                                - nodeSelectorTerms
                                                                type: object
                                                                x-kubernetes-map-type: atomic
                                                            type: object
                                                          podAffinity:
                                                            properties:
                                                              preferredDuringSchedulingIgnoredDuringExecution:
                                                                items:
                                                                  properties:
                                                                    podAffinityTerm:
                                                                      properties:
                                                                        labelSelector:
                                                                          properties:
                                                                            matchExpressions:
                                                                              items:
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
                                                                              type: object
                                                                          type: object
                                                                          x-kubernetes-map-type: atomic
                                                                        matchLabelKeys:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                          x-kubernetes-list-type: atomic
                                                                        mismatchLabelKeys:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                          x-kubernetes-list-type: atomic
                                                                        namespaceSelector:
                                                                          properties:
                                                                            matchExpressions:
                                                                              items:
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
                                                                              type: object
                                                                          type: object
                                                                          x-kubernetes-map-type: atomic
                                                                        namespaces:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                          x-kubernetes-list-type: atomic
                                                                        topologyKey:
                                                                          type: string
                                                                      required:
                                                                      - topologyKey
                                                                      type: object
                                                                    weight:
                                                                      format: int32
                                                                      maximum: 2147483647
                                                                      minimum: -2147483648
                                                                      type: integer
                                                                  required:
                                                                  - podAffinityTerm
                                                                  - weight
                                                                  type: object
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                              requiredDuringSchedulingIgnoredDuringExecution:
                                                                items:
                                                                  properties:
                                                                    labelSelector:
                                                                      properties:
                                                                        matchExpressions:
                                                                          items:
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
                                                                          type: object
                                                                      type: object
                                                                      x-kubernetes-map-type: atomic
                                                                    matchLabelKeys:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    mismatchLabelKeys:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    namespaceSelector:
                                                                      properties:
                                                                        matchExpressions:
                                                                          items:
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
                                                                          type: object
                                                                      type: object
                                                                      x-kubernetes-map-type: atomic
                                                                    namespaces:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    topologyKey:
                                                                      type: string
                                                                  required:
                                                                  - topologyKey
                                                                  type: object
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                          podAntiAffinity:
                                                            properties:
                                                              preferredDuringSchedulingIgnoredDuringExecution:
                                                                items:
                                                                  properties:
                                                                    podAffinityTerm:
                                                                      properties:
                                                                        labelSelector:
                                                                          properties:
                                                                            matchExpressions:
                                                                              items:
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
                                                                              type: object
                                                                          type: object
                                                                          x-kubernetes-map-type: atomic
                                                                        matchLabelKeys:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                          x-kubernetes-list-type: atomic
                                                                        mismatchLabelKeys:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                          x-kubernetes-list-type: atomic
                                                                        namespaceSelector:
                                                                          properties:
                                                                            matchExpressions:
                                                                              items:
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
                                                                              type: object
                                                                          type: object
                                                                          x-kubernetes-map-type: atomic
                                                                        namespaces:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                          x-kubernetes-list-type: atomic
                                                                        topologyKey:
                                                                          type: string
                                                                      required:
                                                                      - topologyKey
                                                                      type: object
                                                                    weight:
                                                                      format: int32
                                                                      maximum: 2147483647
                                                                      minimum: -2147483648
                                                                      type: integer
                                                                  required:
                                                                  - podAffinityTerm
                                                                  - weight
                                                                  type: object
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                              requiredDuringSchedulingIgnoredDuringExecution:
                                                                items:
                                                                  properties:
                                                                    labelSelector:
                                                                      properties:
                                                                        matchExpressions:
                                                                          items:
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
                                                                          type: object
                                                                      type: object
                                                                      x-kubernetes-map-type: atomic
                                                                    matchLabelKeys:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    mismatchLabelKeys:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    namespaceSelector:
                                                                      properties:
                                                                        matchExpressions:
                                                                          items:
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
                                                                          type: object
                                                                      type: object
                                                                      x-kubernetes-map-type: atomic
                                                                    namespaces:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    topologyKey:
                                                                      type: string
                                                                  required:
                                                                  - topologyKey
                                                                  type: object
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                        type: object
                                                      containers:
                                                        items:
                                                          properties:
                                                            env:
                                                              items:
                                                                properties:
                                                                  name:
                                                                    type: string
                                                                  value:
                                                                    type: string
                                                                  valueFrom:
                                                                    properties:
                                                                      configMapKeyRef:
                                                                        properties:
                                                                          key:
                                                                            type: string
                                                                          name:
                                                                            default: ""
                                                                            type: string
                                                                          optional:
                                                                            type: boolean
                                                                        required:
                                                                        - key
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      fieldRef:
                                                                        properties:
                                                                          apiVersion:
                                                                            type: string
                                                                          fieldPath:
                                                                            type: string
                                                                        required:
                                                                        - fieldPath
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      fileKeyRef:
                                                                        properties:
                                                                          key:
                                                                            type: string
                                                                          optional:
                                                                            default: false
                                                                            type: boolean
                                                                          path:
                                                                            type: string
                                                                          volumeName:
                                                                            type: string
                                                                        required:
                                                                        - key
                                                                        - path
                                                                        - volumeName
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      resourceFieldRef:
                                                                        properties:
                                                                          containerName:
                                                                            type: string
                                                                          divisor:
                                                                            anyOf:
                                                                            - type: integer
                                                                            - type: string
                                                                            pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                                            x-kubernetes-int-or-string: true
                                                                          resource:
                                                                            type: string
                                                                        required:
                                                                        - resource
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      secretKeyRef:
                                                                        properties:
                                                                          key:
                                                                            type: string
                                                                          name:
                                                                            default: ""
                                                                            type: string
                                                                          optional:
                                                                            type: boolean
                                                                        required:
                                                                        - key
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                    type: object
                                                                required:
                                                                - name
                                                                type: object
                                                              maxItems: 128
                                                              type: array
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                              x-kubernetes-list-type: map
                                                            name:
                                                              maxLength: 253
                                                              minLength: 1
                                                              type: string
                                                            resources:
                                                              type: object
                                                              x-kubernetes-preserve-unknown-fields: true
                                                              x-kubernetes-validations:
                                                              - message: 'resources
                                                                  is new in Trainer
                                                                  v2.4: use spec.trainer.resourcesPerNode,
                                                                  or set it in the
                                                                  runtime'
                                                                rule: "false"
                                                            securityContext:
                                                              properties:
                                                                allowPrivilegeEscalation:
                                                                  type: boolean
                                                                appArmorProfile:
                                                                  properties:
                                                                    localhostProfile:
                                                                      type: string
                                                                    type:
                                                                      type: string
                                                                  required:
                                                                  - type
                                                                  type: object
                                                                capabilities:
                                                                  properties:
                                                                    add:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    drop:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                  type: object
                                                                privileged:
                                                                  type: boolean
                                                                procMount:
                                                                  type: string
                                                                readOnlyRootFilesystem:
                                                                  type: boolean
                                                                runAsGroup:
                                                                  format: int64
                                                                  type: integer
                                                                runAsNonRoot:
                                                                  type: boolean
                                                                runAsUser:
                                                                  format: int64
                                                                  type: integer
                                                                seLinuxOptions:
                                                                  properties:
                                                                    level:
                                                                      type: string
                                                                    role:
                                                                      type: string
                                                                    type:
                                                                      type: string
                                                                    user:
                                                                      type: string
                                                                  type: object
                                                                seccompProfile:
                                                                  properties:
                                                                    localhostProfile:
                                                                      type: string
                                                                    type:
                                                                      type: string
                                                                  required:
                                                                  - type
                                                                  type: object
                                                                windowsOptions:
                                                                  properties:
                                                                    gmsaCredentialSpec:
                                                                      type: string
                                                                    gmsaCredentialSpecName:
                                                                      type: string
                                                                    hostProcess:
                                                                      type: boolean
                                                                    runAsUserName:
                                                                      type: string
                                                                  type: object
                                                              type: object
                                                            volumeMounts:
                                                              items:
                                                                properties:
                                                                  bindMountOptions:
                                                                    items:
                                                                      type: string
                                                                    type: array
                                                                    x-kubernetes-validations:
                                                                    - message: 'bindMountOptions
                                                                        is new in
                                                                        Kubernetes
                                                                        1.37, which
                                                                        Trainyard
                                                                        cannot pass
                                                                        on yet: remove
                                                                        it'
                                                                      rule: "false"
                                                                  mountPath:
                                                                    type: string
                                                                  mountPropagation:
                                                                    type: string
                                                                  name:
                                                                    type: string
                                                                  readOnly:
                                                                    type: boolean
                                                                  recursiveReadOnly:
                                                                    type: string
                                                                  subPath:
                                                                    type: string
                                                                  subPathExpr:
                                                                    type: string
                                                                required:
                                                                - mountPath
                                                                - name
                                                                type: object
                                                              maxItems: 128
                                                              type: array
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                              x-kubernetes-list-type: map
                                                          required:
                                                          - name
                                                          type: object
                                                        maxItems: 64
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                        x-kubernetes-validations:
                                                        - message: field is immutable
                                                          rule: self == oldSelf
                                                      imagePullSecrets:
                                                        items:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        maxItems: 64
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                        x-kubernetes-validations:
                                                        - message: field is immutable
                                                          rule: self == oldSelf
                                                      initContainers:
                                                        items:
                                                          properties:
                                                            env:
                                                              items:
                                                                properties:
                                                                  name:
                                                                    type: string
                                                                  value:
                                                                    type: string
                                                                  valueFrom:
                                                                    properties:
                                                                      configMapKeyRef:
                                                                        properties:
                                                                          key:
                                                                            type: string
                                                                          name:
                                                                            default: ""
                                                                            type: string
                                                                          optional:
                                                                            type: boolean
                                                                        required:
                                                                        - key
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      fieldRef:
                                                                        properties:
                                                                          apiVersion:
                                                                            type: string
                                                                          fieldPath:
                                                                            type: string
                                                                        required:
                                                                        - fieldPath
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      fileKeyRef:
                                                                        properties:
                                                                          key:
                                                                            type: string
                                                                          optional:
                                                                            default: false
                                                                            type: boolean
                                                                          path:
                                                                            type: string
                                                                          volumeName:
                                                                            type: string
                                                                        required:
                                                                        - key
                                                                        - path
                                                                        - volumeName
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      resourceFieldRef:
                                                                        properties:
                                                                          containerName:
                                                                            type: string
                                                                          divisor:
                                                                            anyOf:
                                                                            - type: integer
                                                                            - type: string
                                                                            pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                                            x-kubernetes-int-or-string: true
                                                                          resource:
                                                                            type: string
                                                                        required:
                                                                        - resource
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      secretKeyRef:
                                                                        properties:
                                                                          key:
                                                                            type: string
                                                                          name:
                                                                            default: ""
                                                                            type: string
                                                                          optional:
                                                                            type: boolean
                                                                        required:
                                                                        - key
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                    type: object
                                                                required:
                                                                - name
                                                                type: object
                                                              maxItems: 128
                                                              type: array
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                              x-kubernetes-list-type: map
                                                            name:
                                                              maxLength: 253
                                                              minLength: 1
                                                              type: string
                                                            resources:
                                                              type: object
                                                              x-kubernetes-preserve-unknown-fields: true
                                                              x-kubernetes-validations:
                                                              - message: 'resources
                                                                  is new in Trainer
                                                                  v2.4: use spec.trainer.resourcesPerNode,
                                                                  or set it in the
                                                                  runtime'
                                                                rule: "false"
                                                            securityContext:
                                                              properties:
                                                                allowPrivilegeEscalation:
                                                                  type: boolean
                                                                appArmorProfile:
                                                                  properties:
                                                                    localhostProfile:
                                                                      type: string
                                                                    type:
                                                                      type: string
                                                                  required:
                                                                  - type
                                                                  type: object
                                                                capabilities:
                                                                  properties:
                                                                    add:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                    drop:
                                                                      items:
                                                                        type: string
                                                                      type: array
                                                                      x-kubernetes-list-type: atomic
                                                                  type: object
                                                                privileged:
                                                                  type: boolean
                                                                procMount:
                                                                  type: string
                                                                readOnlyRootFilesystem:
                                                                  type: boolean
                                                                runAsGroup:
                                                                  format: int64
                                                                  type: integer
                                                                runAsNonRoot:
                                                                  type: boolean
                                                                runAsUser:
                                                                  format: int64
                                                                  type: integer
                                                                seLinuxOptions:
                                                                  properties:
                                                                    level:
                                                                      type: string
                                                                    role:
                                                                      type: string
                                                                    type:
                                                                      type: string
                                                                    user:
                                                                      type: string
                                                                  type: object
                                                                seccompProfile:
                                                                  properties:
                                                                    localhostProfile:
                                                                      type: string
                                                                    type:
                                                                      type: string
                                                                  required:
                                                                  - type
                                                                  type: object
                                                                windowsOptions:
                                                                  properties:
                                                                    gmsaCredentialSpec:
                                                                      type: string
                                                                    gmsaCredentialSpecName:
                                                                      type: string
                                                                    hostProcess:
                                                                      type: boolean
                                                                    runAsUserName:
                                                                      type: string
                                                                  type: object
                                                              type: object
                                                            volumeMounts:
                                                              items:
                                                                properties:
                                                                  bindMountOptions:
                                                                    items:
                                                                      type: string
                                                                    type: array
                                                                    x-kubernetes-validations:
                                                                    - message: 'bindMountOptions
                                                                        is new in
                                                                        Kubernetes
                                                                        1.37, which
                                                                        Trainyard
                                                                        cannot pass
                                                                        on yet: remove
                                                                        it'
                                                                      rule: "false"
                                                                  mountPath:
                                                                    type: string
                                                                  mountPropagation:
                                                                    type: string
                                                                  name:
                                                                    type: string
                                                                  readOnly:
                                                                    type: boolean
                                                                  recursiveReadOnly:
                                                                    type: string
                                                                  subPath:
                                                                    type: string
                                                                  subPathExpr:
                                                                    type: string
                                                                required:
                                                                - mountPath
                                                                - name
                                                                type: object
                                                              maxItems: 128
                                                              type: array
                                                              x-kubernetes-list-map-keys:
                                                              - name
                                                              x-kubernetes-list-type: map
                                                          required:
                                                          - name
                                                          type: object
                                                        maxItems: 64
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                        x-kubernetes-validations:
                                                        - message: field is immutable
                                                          rule: self == oldSelf
                                                      nodeSelector:
                                                        additionalProperties:
                                                          type: string
                                                        type: object
                                                      priorityClassName:
                                                        type: string
                                                        x-kubernetes-validations:
                                                        - message: 'priorityClassName
                                                            cannot be patched: set
                                                            the annotation trainyard.dev/priority-class
                                                            instead'
                                                          rule: "false"
                                                      resourceClaims:
                                                        items:
                                                          type: object
                                                          x-kubernetes-preserve-unknown-fields: true
                                                        type: array
                                                        x-kubernetes-validations:
                                                        - message: 'resourceClaims
                                                            is new in Trainer v2.4:
                                                            set it in the runtime
                                                            instead'
                                                          rule: "false"
                                                      schedulerName:
                                                        type: string
                                                        x-kubernetes-validations:
                                                        - message: 'schedulerName
                                                            is new in Trainer v2.4:
                                                            set it in the runtime
                                                            instead'
                                                          rule: "false"
                                                      schedulingGates:
                                                        items:
                                                          properties:
                                                            name:
                                                              type: string
                                                          required:
                                                          - name
                                                          type: object
                                                        maxItems: 16
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                      securityContext:
                                                        properties:
                                                          appArmorProfile:
                                                            properties:
                                                              localhostProfile:
                                                                type: string
                                                              type:
                                                                type: string
                                                            required:
                                                            - type
                                                            type: object
                                                          fsGroup:
                                                            format: int64
                                                            type: integer
                                                          fsGroupChangePolicy:
                                                            type: string
                                                          runAsGroup:
                                                            format: int64
                                                            type: integer
                                                          runAsNonRoot:
                                                            type: boolean
                                                          runAsUser:
                                                            format: int64
                                                            type: integer
                                                          seLinuxChangePolicy:
                                                            type: string
                                                          seLinuxOptions:
                                                            properties:
                                                              level:
                                                                type: string
                                                              role:
                                                                type: string
                                                              type:
                                                                type: string
                                                              user:
                                                                type: string
                                                            type: object
                                                          seccompProfile:
                                                            properties:
                                                              localhostProfile:
                                                                type: string
                                                              type:
                                                                type: string
                                                            required:
                                                            - type
                                                            type: object
                                                          supplementalGroups:
                                                            items:
                                                              format: int64
                                                              type: integer
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          supplementalGroupsPolicy:
                                                            type: string
                                                          sysctls:
                                                            items:
                                                              properties:
                                                                name:
                                                                  type: string
                                                                value:
                                                                  type: string
                                                              required:
                                                              - name
                                                              - value
                                                              type: object
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                          windowsOptions:
                                                            properties:
                                                              gmsaCredentialSpec:
                                                                type: string
                                                              gmsaCredentialSpecName:
                                                                type: string
                                                              hostProcess:
                                                                type: boolean
                                                              runAsUserName:
                                                                type: string
                                                            type: object
                                                        type: object
                                                        x-kubernetes-validations:
                                                        - message: field is immutable
                                                          rule: self == oldSelf
                                                      serviceAccountName:
                                                        maxLength: 253
                                                        type: string
                                                        x-kubernetes-validations:
                                                        - message: field is immutable
                                                          rule: self == oldSelf
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        minimum: 0
                                                        type: integer
                                                        x-kubernetes-validations:
                                                        - message: field is immutable
                                                          rule: self == oldSelf
                                                      tolerations:
                                                        items:
                                                          properties:
                                                            effect:
                                                              type: string
                                                            key:
                                                              type: string
                                                            operator:
                                                              type: string
                                                            tolerationSeconds:
                                                              format: int64
                                                              type: integer
                                                            value:
                                                              type: string
                                                          type: object
                                                        maxItems: 128
                                                        type: array
                                                        x-kubernetes-list-type: atomic
                                                      volumes:
                                                        items:
                                                          properties:
                                                            awsElasticBlockStore:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                partition:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                readOnly:
                                                                  type: boolean
                                                                volumeID:
                                                                  type: string
                                                              required:
                                                              - volumeID
                                                              type: object
                                                            azureDisk:
                                                              properties:
                                                                cachingMode:
                                                                  type: string
                                                                diskName:
                                                                  type: string
                                                                diskURI:
                                                                  type: string
                                                                fsType:
                                                                  default: ext4
                                                                  type: string
                                                                kind:
                                                                  type: string
                                                                readOnly:
                                                                  default: false
                                                                  type: boolean
                                                              required:
                                                              - diskName
                                                              - diskURI
                                                              type: object
                                                            azureFile:
                                                              properties:
                                                                readOnly:
                                                                  type: boolean
                                                                secretName:
                                                                  type: string
                                                                shareName:
                                                                  type: string
                                                              required:
                                                              - secretName
                                                              - shareName
                                                              type: object
                                                            cephfs:
                                                              properties:
                                                                monitors:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                                path:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                secretFile:
                                                                  type: string
                                                                secretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                user:
                                                                  type: string
                                                              required:
                                                              - monitors
                                                              type: object
                                                            cinder:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                secretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                volumeID:
                                                                  type: string
                                                              required:
                                                              - volumeID
                                                              type: object
                                                            configMap:
                                                              properties:
                                                                defaultMode:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                defaultUser:
                                                                  type: integer
                                                                  x-kubernetes-validations:
                                                                  - message: 'defaultUser
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
                                                                    rule: "false"
                                                                items:
                                                                  items:
                                                                    properties:
                                                                      key:
                                                                        type: string
                                                                      mode:
                                                                        format: int32
                                                                        maximum: 2147483647
                                                                        minimum: -2147483648
                                                                        type: integer
                                                                      path:
                                                                        type: string
                                                                      user:
                                                                        type: integer
                                                                        x-kubernetes-validations:
                                                                        - message: 'user
                                                                            is new
                                                                            in Kubernetes
                                                                            1.37,
                                                                            which
                                                                            Trainyard
                                                                            cannot
                                                                            pass on
                                                                            yet: remove
                                                                            it'
                                                                          rule: "false"
                                                                    required:
                                                                    - key
                                                                    - path
                                                                    type: object
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                                name:
                                                                  default: ""
                                                                  type: string
                                                                optional:
                                                                  type: boolean
                                                              type: object
                                                              x-kubernetes-map-type: atomic
                                                            csi:
                                                              properties:
                                                                driver:
                                                                  type: string
                                                                fsType:
                                                                  type: string
                                                                nodePublishSecretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                readOnly:
                                                                  type: boolean
                                                                volumeAttributes:
                                                                  additionalProperties:
                                                                    type: string
                                                                  type: object
                                                              required:
                                                              - driver
                                                              type: object
                                                            downwardAPI:
                                                              properties:
                                                                defaultMode:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                defaultUser:
                                                                  type: integer
                                                                  x-kubernetes-validations:
                                                                  - message: 'defaultUser
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
                                                                    rule: "false"
                                                                items:
                                                                  items:
                                                                    properties:
                                                                      fieldRef:
                                                                        properties:
                                                                          apiVersion:
                                                                            type: string
                                                                          fieldPath:
                                                                            type: string
                                                                        required:
                                                                        - fieldPath
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      mode:
                                                                        format: int32
                                                                        maximum: 2147483647
                                                                        minimum: -2147483648
                                                                        type: integer
                                                                      path:
                                                                        type: string
                                                                      resourceFieldRef:
                                                                        properties:
                                                                          containerName:
                                                                            type: string
                                                                          divisor:
                                                                            anyOf:
                                                                            - type: integer
                                                                            - type: string
                                                                            pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                                            x-kubernetes-int-or-string: true
                                                                          resource:
                                                                            type: string
                                                                        required:
                                                                        - resource
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      user:
                                                                        type: integer
                                                                        x-kubernetes-validations:
                                                                        - message: 'user
                                                                            is new
                                                                            in Kubernetes
                                                                            1.37,
                                                                            which
                                                                            Trainyard
                                                                            cannot
                                                                            pass on
                                                                            yet: remove
                                                                            it'
                                                                          rule: "false"
                                                                    required:
                                                                    - path
                                                                    type: object
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              type: object
                                                            emptyDir:
                                                              properties:
                                                                medium:
                                                                  type: string
                                                                mode:
                                                                  type: integer
                                                                  x-kubernetes-validations:
                                                                  - message: 'mode
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
                                                                    rule: "false"
                                                                sizeLimit:
                                                                  anyOf:
                                                                  - type: integer
                                                                  - type: string
                                                                  pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                                  x-kubernetes-int-or-string: true
                                                              type: object
                                                            ephemeral:
                                                              properties:
                                                                volumeClaimTemplate:
                                                                  properties:
                                                                    metadata:
                                                                      properties:
                                                                        annotations:
                                                                          additionalProperties:
                                                                            type: string
                                                                          type: object
                                                                        finalizers:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                        labels:
                                                                          additionalProperties:
                                                                            type: string
                                                                          type: object
                                                                        name:
                                                                          type: string
                                                                        namespace:
                                                                          type: string
                                                                      type: object
                                                                    spec:
                                                                      properties:
                                                                        accessModes:
                                                                          items:
                                                                            type: string
                                                                          type: array
                                                                          x-kubernetes-list-type: atomic
                                                                        dataSource:
                                                                          properties:
                                                                            apiGroup:
                                                                              type: string
                                                                            kind:
                                                                              type: string
                                                                            name:
                                                                              type: string
                                                                          required:
                                                                          - kind
                                                                          - name
                                                                          type: object
                                                                          x-kubernetes-map-type: atomic
                                                                        dataSourceRef:
                                                                          properties:
                                                                            apiGroup:
                                                                              type: string
                                                                            kind:
                                                                              type: string
                                                                            name:
                                                                              type: string
                                                                            namespace:
                                                                              type: string
                                                                          required:
                                                                          - kind
                                                                          - name
                                                                          type: object
                                                                        resources:
                                                                          properties:
                                                                            limits:
                                                                              additionalProperties:
                                                                                anyOf:
                                                                                - type: integer
                                                                                - type: string
                                                                                pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                                                x-kubernetes-int-or-string: true
                                                                              type: object
                                                                            requests:
                                                                              additionalProperties:
                                                                                anyOf:
                                                                                - type: integer
                                                                                - type: string
                                                                                pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                                                x-kubernetes-int-or-string: true
                                                                              type: object
                                                                          type: object
                                                                        selector:
                                                                          properties:
                                                                            matchExpressions:
                                                                              items:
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
                                                                              type: object
                                                                          type: object
                                                                          x-kubernetes-map-type: atomic
                                                                        storageClassName:
                                                                          type: string
                                                                        volumeAttributesClassName:
                                                                          type: string
                                                                        volumeMode:
                                                                          type: string
                                                                        volumeName:
                                                                          type: string
                                                                      type: object
                                                                  required:
                                                                  - spec
                                                                  type: object
                                                              type: object
                                                            fc:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                lun:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                readOnly:
                                                                  type: boolean
                                                                targetWWNs:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                                wwids:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              type: object
                                                            flexVolume:
                                                              properties:
                                                                driver:
                                                                  type: string
                                                                fsType:
                                                                  type: string
                                                                options:
                                                                  additionalProperties:
                                                                    type: string
                                                                  type: object
                                                                readOnly:
                                                                  type: boolean
                                                                secretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                              required:
                                                              - driver
                                                              type: object
                                                            flocker:
                                                              properties:
                                                                datasetName:
                                                                  type: string
                                                                datasetUUID:
                                                                  type: string
                                                              type: object
                                                            gcePersistentDisk:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                partition:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                pdName:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                              required:
                                                              - pdName
                                                              type: object
                                                            gitRepo:
                                                              properties:
                                                                directory:
                                                                  type: string
                                                                repository:
                                                                  type: string
                                                                revision:
                                                                  type: string
                                                              required:
                                                              - repository
                                                              type: object
                                                            glusterfs:
                                                              properties:
                                                                endpoints:
                                                                  type: string
                                                                path:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                              required:
                                                              - endpoints
                                                              - path
                                                              type: object
                                                            hostPath:
                                                              properties:
                                                                path:
                                                                  type: string
                                                                type:
                                                                  type: string
                                                              required:
                                                              - path
                                                              type: object
                                                            image:
                                                              properties:
                                                                pullPolicy:
                                                                  type: string
                                                                reference:
                                                                  type: string
                                                              type: object
                                                            iscsi:
                                                              properties:
                                                                chapAuthDiscovery:
                                                                  type: boolean
                                                                chapAuthSession:
                                                                  type: boolean
                                                                fsType:
                                                                  type: string
                                                                initiatorName:
                                                                  type: string
                                                                iqn:
                                                                  type: string
                                                                iscsiInterface:
                                                                  default: default
                                                                  type: string
                                                                lun:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                portals:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                                readOnly:
                                                                  type: boolean
                                                                secretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                targetPortal:
                                                                  type: string
                                                              required:
                                                              - iqn
                                                              - lun
                                                              - targetPortal
                                                              type: object
                                                            name:
                                                              type: string
                                                            nfs:
                                                              properties:
                                                                path:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                server:
                                                                  type: string
                                                              required:
                                                              - path
                                                              - server
                                                              type: object
                                                            persistentVolumeClaim:
                                                              properties:
                                                                claimName:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                              required:
                                                              - claimName
                                                              type: object
                                                            photonPersistentDisk:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                pdID:
                                                                  type: string
                                                              required:
                                                              - pdID
                                                              type: object
                                                            portworxVolume:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                volumeID:
                                                                  type: string
                                                              required:
                                                              - volumeID
                                                              type: object
                                                            projected:
                                                              properties:
                                                                defaultMode:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                defaultUser:
                                                                  type: integer
                                                                  x-kubernetes-validations:
                                                                  - message: 'defaultUser
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
                                                                    rule: "false"
                                                                sources:
                                                                  items:
                                                                    properties:
                                                                      clusterTrustBundle:
                                                                        properties:
                                                                          labelSelector:
                                                                            properties:
                                                                              matchExpressions:
                                                                                items:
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
                                                                                type: object
                                                                            type: object
                                                                            x-kubernetes-map-type: atomic
                                                                          name:
                                                                            type: string
                                                                          optional:
                                                                            type: boolean
                                                                          path:
                                                                            type: string
                                                                          signerName:
                                                                            type: string
                                                                          user:
                                                                            type: integer
                                                                            x-kubernetes-validations:
                                                                            - message: 'user
                                                                                is
                                                                                new
                                                                                in
                                                                                Kubernetes
                                                                                1.37,
                                                                                which
                                                                                Trainyard
                                                                                cannot
                                                                                pass
                                                                                on
                                                                                yet:
                                                                                remove
                                                                                it'
                                                                              rule: "false"
                                                                        required:
                                                                        - path
                                                                        type: object
                                                                      configMap:
                                                                        properties:
                                                                          items:
                                                                            items:
                                                                              properties:
                                                                                key:
                                                                                  type: string
                                                                                mode:
                                                                                  format: int32
                                                                                  maximum: 2147483647
                                                                                  minimum: -2147483648
                                                                                  type: integer
                                                                                path:
                                                                                  type: string
                                                                                user:
                                                                                  type: integer
                                                                                  x-kubernetes-validations:
                                                                                  - message: 'user
                                                                                      is
                                                                                      new
                                                                                      in
                                                                                      Kubernetes
                                                                                      1.37,
                                                                                      which
                                                                                      Trainyard
                                                                                      cannot
                                                                                      pass
                                                                                      on
                                                                                      yet:
                                                                                      remove
                                                                                      it'
                                                                                    rule: "false"
                                                                              required:
                                                                              - key
                                                                              - path
                                                                              type: object
                                                                            type: array
                                                                            x-kubernetes-list-type: atomic
                                                                          name:
                                                                            default: ""
                                                                            type: string
                                                                          optional:
                                                                            type: boolean
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      downwardAPI:
                                                                        properties:
                                                                          items:
                                                                            items:
                                                                              properties:
                                                                                fieldRef:
                                                                                  properties:
                                                                                    apiVersion:
                                                                                      type: string
                                                                                    fieldPath:
                                                                                      type: string
                                                                                  required:
                                                                                  - fieldPath
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                mode:
                                                                                  format: int32
                                                                                  maximum: 2147483647
                                                                                  minimum: -2147483648
                                                                                  type: integer
                                                                                path:
                                                                                  type: string
                                                                                resourceFieldRef:
                                                                                  properties:
                                                                                    containerName:
                                                                                      type: string
                                                                                    divisor:
                                                                                      anyOf:
                                                                                      - type: integer
                                                                                      - type: string
                                                                                      pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                                                      x-kubernetes-int-or-string: true
                                                                                    resource:
                                                                                      type: string
                                                                                  required:
                                                                                  - resource
                                                                                  type: object
                                                                                  x-kubernetes-map-type: atomic
                                                                                user:
                                                                                  type: integer
                                                                                  x-kubernetes-validations:
                                                                                  - message: 'user
                                                                                      is
                                                                                      new
                                                                                      in
                                                                                      Kubernetes
                                                                                      1.37,
                                                                                      which
                                                                                      Trainyard
                                                                                      cannot
                                                                                      pass
                                                                                      on
                                                                                      yet:
                                                                                      remove
                                                                                      it'
                                                                                    rule: "false"
                                                                              required:
                                                                              - path
                                                                              type: object
                                                                            type: array
                                                                            x-kubernetes-list-type: atomic
                                                                        type: object
                                                                      podCertificate:
                                                                        properties:
                                                                          certificateChainPath:
                                                                            type: string
                                                                          credentialBundlePath:
                                                                            type: string
                                                                          keyPath:
                                                                            type: string
                                                                          keyType:
                                                                            type: string
                                                                          maxExpirationSeconds:
                                                                            format: int32
                                                                            maximum: 2147483647
                                                                            minimum: -2147483648
                                                                            type: integer
                                                                          signerName:
                                                                            type: string
                                                                          user:
                                                                            type: integer
                                                                            x-kubernetes-validations:
                                                                            - message: 'user
                                                                                is
                                                                                new
                                                                                in
                                                                                Kubernetes
                                                                                1.37,
                                                                                which
                                                                                Trainyard
                                                                                cannot
                                                                                pass
                                                                                on
                                                                                yet:
                                                                                remove
                                                                                it'
                                                                              rule: "false"
                                                                          userAnnotations:
                                                                            additionalProperties:
                                                                              type: string
                                                                            type: object
                                                                        required:
                                                                        - keyType
                                                                        - signerName
                                                                        type: object
                                                                      secret:
                                                                        properties:
                                                                          items:
                                                                            items:
                                                                              properties:
                                                                                key:
                                                                                  type: string
                                                                                mode:
                                                                                  format: int32
                                                                                  maximum: 2147483647
                                                                                  minimum: -2147483648
                                                                                  type: integer
                                                                                path:
                                                                                  type: string
                                                                                user:
                                                                                  type: integer
                                                                                  x-kubernetes-validations:
                                                                                  - message: 'user
                                                                                      is
                                                                                      new
                                                                                      in
                                                                                      Kubernetes
                                                                                      1.37,
                                                                                      which
                                                                                      Trainyard
                                                                                      cannot
                                                                                      pass
                                                                                      on
                                                                                      yet:
                                                                                      remove
                                                                                      it'
                                                                                    rule: "false"
                                                                              required:
                                                                              - key
                                                                              - path
                                                                              type: object
                                                                            type: array
                                                                            x-kubernetes-list-type: atomic
                                                                          name:
                                                                            default: ""
                                                                            type: string
                                                                          optional:
                                                                            type: boolean
                                                                        type: object
                                                                        x-kubernetes-map-type: atomic
                                                                      serviceAccountToken:
                                                                        properties:
                                                                          audience:
                                                                            type: string
                                                                          expirationSeconds:
                                                                            format: int64
                                                                            type: integer
                                                                          path:
                                                                            type: string
                                                                          user:
                                                                            type: integer
                                                                            x-kubernetes-validations:
                                                                            - message: 'user
                                                                                is
                                                                                new
                                                                                in
                                                                                Kubernetes
                                                                                1.37,
                                                                                which
                                                                                Trainyard
                                                                                cannot
                                                                                pass
                                                                                on
                                                                                yet:
                                                                                remove
                                                                                it'
                                                                              rule: "false"
                                                                        required:
                                                                        - path
                                                                        type: object
                                                                    type: object
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                              type: object
                                                            quobyte:
                                                              properties:
                                                                group:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                registry:
                                                                  type: string
                                                                tenant:
                                                                  type: string
                                                                user:
                                                                  type: string
                                                                volume:
                                                                  type: string
                                                              required:
                                                              - registry
                                                              - volume
                                                              type: object
                                                            rbd:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                image:
                                                                  type: string
                                                                keyring:
                                                                  default: /etc/ceph/keyring
                                                                  type: string
                                                                monitors:
                                                                  items:
                                                                    type: string
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                                pool:
                                                                  default: rbd
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                secretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                user:
                                                                  default: admin
                                                                  type: string
                                                              required:
                                                              - image
                                                              - monitors
                                                              type: object
                                                            scaleIO:
                                                              properties:
                                                                fsType:
                                                                  default: xfs
                                                                  type: string
                                                                gateway:
                                                                  type: string
                                                                protectionDomain:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                secretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                sslEnabled:
                                                                  type: boolean
                                                                storageMode:
                                                                  default: ThinProvisioned
                                                                  type: string
                                                                storagePool:
                                                                  type: string
                                                                system:
                                                                  type: string
                                                                volumeName:
                                                                  type: string
                                                              required:
                                                              - gateway
                                                              - secretRef
                                                              - system
                                                              type: object
                                                            secret:
                                                              properties:
                                                                defaultMode:
                                                                  format: int32
                                                                  maximum: 2147483647
                                                                  minimum: -2147483648
                                                                  type: integer
                                                                defaultUser:
                                                                  type: integer
                                                                  x-kubernetes-validations:
                                                                  - message: 'defaultUser
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
                                                                    rule: "false"
                                                                items:
                                                                  items:
                                                                    properties:
                                                                      key:
                                                                        type: string
                                                                      mode:
                                                                        format: int32
                                                                        maximum: 2147483647
                                                                        minimum: -2147483648
                                                                        type: integer
                                                                      path:
                                                                        type: string
                                                                      user:
                                                                        type: integer
                                                                        x-kubernetes-validations:
                                                                        - message: 'user
                                                                            is new
                                                                            in Kubernetes
                                                                            1.37,
                                                                            which
                                                                            Trainyard
                                                                            cannot
                                                                            pass on
                                                                            yet: remove
                                                                            it'
                                                                          rule: "false"
                                                                    required:
                                                                    - key
                                                                    - path
                                                                    type: object
                                                                  type: array
                                                                  x-kubernetes-list-type: atomic
                                                                optional:
                                                                  type: boolean
                                                                secretName:
                                                                  type: string
                                                              type: object
                                                            storageos:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                readOnly:
                                                                  type: boolean
                                                                secretRef:
                                                                  properties:
                                                                    name:
                                                                      default: ""
                                                                      type: string
                                                                  type: object
                                                                  x-kubernetes-map-type: atomic
                                                                volumeName:
                                                                  type: string
                                                                volumeNamespace:
                                                                  type: string
                                                              type: object
                                                            vsphereVolume:
                                                              properties:
                                                                fsType:
                                                                  type: string
                                                                storagePolicyID:
                                                                  type: string
                                                                storagePolicyName:
                                                                  type: string
                                                                volumePath:
                                                                  type: string
                                                              required:
                                                              - volumePath
                                                              type: object
                                                          required:
                                                          - name
                                                          type: object
                                                        maxItems: 128
                                                        type: array
                                                        x-kubernetes-list-map-keys:
                                                        - name
                                                        x-kubernetes-list-type: map
                                                        x-kubernetes-validations:
                                                        - message: field is immutable
                                                          rule: self == oldSelf
                                                    type: object
                                                type: object
                                            type: object
                                        type: object
                                    required:
                                    - name
                                    type: object
                                  maxItems: 100
                                  type: array
                                  x-kubernetes-list-map-keys:
                                  - name
                                  x-kubernetes-list-type: map
                              type: object
                          type: object
                      type: object
                  required:
                  - manager
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - manager
                x-kubernetes-list-type: map
              runtimeRef:
                description: runtimeRef is the reference to the training runtime.
                properties:
                  apiGroup:
                    default: trainer.kubeflow.org
                    description: |-
                      apiGroup of the runtime being referenced.
                      Defaults to `trainer.kubeflow.org`.
                    maxLength: 253
                    type: string
                  kind:
                    default: ClusterTrainingRuntime
                    description: |-
                      kind of the runtime being referenced.
                      Defaults to ClusterTrainingRuntime.
                    maxLength: 253
                    type: string
                  name:
                    description: |-
                      name of the runtime being referenced.
                      When namespaced-scoped TrainingRuntime is used, the TrainJob must have
                      the same namespace as the deployed runtime.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
              suspend:
                default: false
                description: suspend defines whether to suspend the running TrainJob.
                type: boolean
              trainer:
                description: trainer defines the configuration of the trainer.
                properties:
                  args:
                    description: args for the entrypoint for the training container.
                    items:
                      maxLength: 1048576
                      type: string
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  command:
                    description: command for the entrypoint of the training container.
                    items:
                      maxLength: 1048576
                      type: string
                    maxItems: 128
                    type: array
                    x-kubernetes-list-type: atomic
                  env:
                    description: |-
                      env is the list of environment variables to set in the training container.
                      These values will be merged with the TrainingRuntime's trainer environments.
                    items:
                      description: EnvVar represents an environment variable present
                        in a Container.
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  default: ""
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  default: false
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  default: ""
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      required:
                      - name
                      type: object
                    maxItems: 128
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  image:
                    description: image is the container image for the training container.
                    maxLength: 500
                    type: string
                  numNodes:
                    description: numNodes is the number of training nodes.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  numProcPerNode:
                    description: |-
                      numProcPerNode is the number of processes/workers/slots on every training node.
                      For the MPI runtime only int value can be set to represent number of slots per node.
                      For the Torch runtime the value defaults to `auto` and can be overridden with an int.
                    maximum: 2147483647
                    minimum: -2147483648
                    x-kubernetes-int-or-string: true
                    x-kubernetes-validations:
                    - message: 'must be a number since Trainer v2.2: leave it out
                        for one process a GPU'
                      rule: type(self) == int
                  resourceClaimsPerNode:
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                    x-kubernetes-validations:
                    - message: 'resourceClaimsPerNode is new in Trainer v2.4: give
                        the runtime''s pods resourceClaims instead'
                      optionalOldSelf: true
                      rule: oldSelf.hasValue()
                  resourcesPerNode:
                    description: resourcesPerNode defines the compute resources for
                      each training node.
                    properties:
                      claims:
                        items:
                          properties:
                            name:
                              type: string
                            request:
                              type: string
                          required:
                          - name
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        type: object
                    type: object
                type: object
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
              ttlSecondsAfterFinished:
                description: |-
                  ttlSecondsAfterFinished deletes the job, its pods and their logs this long after it has
                  finished; 0 deletes at once. It may be changed at any time. When unset, the runtime's
                  runPolicy applies.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
            required:
            - runtimeRef
            type: object
          status:
            description: status is the job's state, as its owner last saw it.
            minProperties: 1
            properties:
              adoptedUID:
                description: |-
                  adoptedUID is the job's own UID once a job that was restored from a backup has its run back,
                  or is known to have none. Until then it may be the UID that the job had. Only a hub and a restore set it.
                type: string
              attempts:
                description: attempts are those whose pods were given nodes, the latest
                  last. Only a hub sets them.
                items:
                  description: Attempt is a copy of a job whose pods were given nodes.
                  properties:
                    cluster:
                      description: cluster is the WorkerCluster that held the copy.
                      type: string
                    clusterID:
                      description: clusterID is the identity of that cluster.
                      type: string
                    copyUID:
                      description: copyUID is the UID of the copy, under which its
                        logs are archived.
                      type: string
                    number:
                      description: number is the placement's attempt.
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    usage:
                      description: usage is the GPU time of its pods.
                      items:
                        description: Usage is a stretch of time in which a job's pods
                          held GPUs of one model.
                        properties:
                          end:
                            format: date-time
                            pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                            type: string
                          gpuSeconds:
                            format: int64
                            type: integer
                          gpus:
                            format: int64
                            type: integer
                          model:
                            type: string
                          start:
                            format: date-time
                            pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                            type: string
                        required:
                        - end
                        - model
                        - start
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - cluster
                  - copyUID
                  - number
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              completionTime:
                description: completionTime is when the job completed or failed. The
                  TTL counts from it.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              conditions:
                description: conditions for the TrainJob.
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
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              execution:
                description: execution is what a worker must remember about the job's
                  pods. Only a worker sets it.
                properties:
                  fenceArmed:
                    description: fenceArmed is true once the worker has seen that
                      it must fence this copy.
                    type: boolean
                  fenced:
                    description: fenced is true if the worker stopped this copy for
                      good, having lost contact with the hub.
                    type: boolean
                  held:
                    description: held is true while the copy's conditions describe
                      the hub's hold.
                    type: boolean
                  idleGPUs:
                    description: idleGPUs counts the GPUs that the job's pods hold
                      while another of them cannot start.
                    format: int64
                    type: integer
                  jobSetUID:
                    description: jobSetUID is the UID of the job's one JobSet.
                    type: string
                  lastFailure:
                    description: lastFailure describes the pod that set off the job's
                      latest failure.
                    properties:
                      container:
                        type: string
                      exitCode:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      message:
                        type: string
                      node:
                        type: string
                      output:
                        type: string
                      pod:
                        type: string
                      rank:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      restarts:
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      time:
                        format: date-time
                        pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                        type: string
                    required:
                    - message
                    - time
                    type: object
                  lastReportTime:
                    description: lastReportTime is when the worker last received a
                      progress report, by its own clock.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  lingering:
                    description: lingering names a pod that was deleted and refuses
                      to go.
                    type: string
                  neverRan:
                    description: neverRan is true until any container of the job may
                      have started.
                    type: boolean
                  quotaRefused:
                    description: quotaRefused is true while Kueue has looked at the
                      job, and has no quota for it.
                    type: boolean
                  scheduled:
                    description: scheduled is true once any pod of the job has been
                      given a node.
                    type: boolean
                  stoppedFor:
                    description: stoppedFor echoes the token of the copy's hold once
                      no pod is left.
                    type: string
                  stuck:
                    description: stuck is the reason why the scheduled pods of a job
                      that never ran cannot start.
                    maxLength: 64
                    type: string
                type: object
              jobsStatus:
                description: jobsStatus tracks the child Jobs in TrainJob.
                items:
                  properties:
                    active:
                      description: |-
                        active is the number of child Jobs with at least 1 pod in a running or pending state
                        which are not marked for deletion.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    failed:
                      description: failed is the number of failed child Jobs.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    name:
                      description: name of the child Job.
                      maxLength: 253
                      minLength: 1
                      type: string
                    ready:
                      description: |-
                        ready is the number of child Jobs where the number of ready pods and completed pods
                        is greater than or equal to the total expected pod count for the child Job.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    succeeded:
                      description: succeeded is the number of successfully completed
                        child Jobs.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    suspended:
                      description: suspended is the number of child Jobs which are
                        in a suspended state.
                      format: int32
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                  required:
                  - active
                  - failed
                  - name
                  - ready
                  - succeeded
                  - suspended
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              lastFailure:
                description: lastFailure describes the pod that set off the job's
                  latest failure or restart. Only a hub sets it.
                properties:
                  container:
                    description: container is the one that failed, if any did.
                    type: string
                  exitCode:
                    description: exitCode is that container's.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  message:
                    description: message names the pod, its exit code and the reason.
                    type: string
                  node:
                    description: node is the Kubernetes node that ran the pod.
                    type: string
                  output:
                    description: 'output is the end of that container''s log, and
                      its termination message: at most 8 KiB.'
                    type: string
                  pod:
                    description: pod is the pod's name.
                    type: string
                  rank:
                    description: rank is the pod's index within its Job. For a trainer,
                      that is its node rank.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  restarts:
                    description: restarts is how often the JobSet had restarted when
                      the pod was made.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  time:
                    description: time is when the pod failed.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - message
                - time
                type: object
              metricHistory:
                description: metricHistory keeps the metrics of trainerStatus over
                  the whole run. Only a hub sets it.
                properties:
                  metrics:
                    description: metrics are the first twelve that were reported as
                      numbers.
                    items:
                      description: MetricSeries is one metric of a MetricHistory.
                      properties:
                        name:
                          type: string
                        values:
                          type: string
                      required:
                      - name
                      - values
                      type: object
                    maxItems: 12
                    type: array
                    x-kubernetes-list-type: atomic
                  seconds:
                    description: seconds has the time of each point, counted from
                      start.
                    items:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  start:
                    description: start is when the hub saw the first report.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  stepSeconds:
                    description: stepSeconds is the stretch of time of which one point
                      is kept. It doubles as the run goes on.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                required:
                - metrics
                - seconds
                - start
                - stepSeconds
                type: object
              omittedRefusals:
                description: omittedRefusals counts the clusters whose refusals are
                  left out, to keep the status small.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              placement:
                description: placement is where the hub has sent the job. Only a hub
                  sets it.
                properties:
                  attempt:
                    description: attempt counts the job's copies, from 1.
                    format: int32
                    maximum: 2147483647
                    minimum: 1
                    type: integer
                  cluster:
                    description: cluster is the WorkerCluster that holds the copy.
                      It is empty between attempts.
                    type: string
                  clusterID:
                    description: clusterID is the identity of that cluster.
                    type: string
                  copyUID:
                    description: copyUID is the UID of the copy. No other copy is
                      ever released.
                    type: string
                  departures:
                    description: departures are the clusters that the job has left,
                      the latest last.
                    items:
                      description: Departure records why a job left a cluster.
                      properties:
                        cluster:
                          type: string
                        message:
                          type: string
                        reason:
                          type: string
                        time:
                          format: date-time
                          pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                          type: string
                      required:
                      - cluster
                      - reason
                      - time
                      type: object
                    maxItems: 8
                    type: array
                    x-kubernetes-list-type: atomic
                  fenceAfter:
                    description: |-
                      fenceAfter is set if this attempt may be rescheduled: the time without contact after which
                      the worker stops its pods.
                    type: string
                  gracePeriod:
                    description: 'gracePeriod goes with fenceAfter: the longest that
                      one of the job''s pods may take to stop.'
                    type: string
                  move:
                    description: move is set while the job is leaving the cluster.
                    properties:
                      confirmed:
                        type: boolean
                      message:
                        type: string
                      reason:
                        type: string
                      token:
                        type: string
                    required:
                    - reason
                    - token
                    type: object
                  started:
                    description: |-
                      started is true once a pod of this attempt has been scheduled, unless the worker knows that
                      none has run or can.
                    type: boolean
                  time:
                    description: time is when the copy was recorded.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                required:
                - attempt
                type: object
              refusals:
                description: refusals say why each cluster cannot take a job that
                  waits for one. Only a hub sets them.
                items:
                  description: Refusal is one cluster's reason not to take a job.
                  properties:
                    cluster:
                      description: cluster is the WorkerCluster.
                      type: string
                    message:
                      description: message is its reason.
                      type: string
                  required:
                  - cluster
                  - message
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              scheduling:
                description: scheduling is what orders the job among those that wait.
                  Only a hub sets it.
                properties:
                  gpus:
                    description: gpus is what all its pods ask for, but through resource
                      claims.
                    format: int64
                    type: integer
                  priority:
                    description: priority is the value of its class on the hub.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  roomHeldOn:
                    description: roomHeldOn is the cluster where other jobs are being
                      kept out for this one.
                    type: string
                type: object
              startTime:
                description: startTime is when the job was last seen to become unsuspended.
                  The deadline counts from it.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              trainerStatus:
                description: |-
                  trainerStatus contains the latest observed runtime status of the
                  Trainer step of the TrainJob. It reflects progress, remaining time,
                  metrics, and the last update timestamp.

                  This field is nil if the TrainJob does not report trainer-level
                  status, or if no status has been observed yet (for example,
                  immediately after the TrainJob is created).

                  This is an alpha feature and requires enabling the TrainJobStatus feature gate.
                properties:
                  estimatedRemainingSeconds:
                    description: |-
                      estimatedRemainingSeconds gives the estimated remaining training time in seconds
                      before the train job is completed.
                      The value will be empty if it is unknown.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                  lastUpdatedTime:
                    description: lastUpdatedTime is the timestamp when the runtime
                      status was observed.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  metrics:
                    description: metrics contains the current metrics for the model.
                    items:
                      properties:
                        name:
                          maxLength: 64
                          minLength: 1
                          type: string
                        value:
                          maxLength: 64
                          minLength: 1
                          type: string
                      required:
                      - name
                      - value
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                  progressPercentage:
                    description: |-
                      progressPercentage gives an estimate of how complete the TrainJob is as a percentage.
                      The value will be between 0 and 100, or empty if unknown.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                type: object
                x-kubernetes-validations:
                - message: lastUpdatedTime is required when trainerStatus is present
                  rule: has(self.lastUpdatedTime)
              usage:
                description: usage is the GPU time of the job's pods in this cluster.
                  Only a worker sets it.
                items:
                  description: Usage is a stretch of time in which a job's pods held
                    GPUs of one model.
                  properties:
                    end:
                      description: end is the time up to which gpuSeconds is counted.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                    gpuSeconds:
                      description: gpuSeconds is the sum of each pod's GPUs times
                        its seconds on a node.
                      format: int64
                      type: integer
                    gpus:
                      description: gpus counts those that pods have held since end,
                        and still hold.
                      format: int64
                      type: integer
                    model:
                      description: model is from a label of the nodes, or else the
                        name of the resource.
                      type: string
                    start:
                      description: start is when the first pod was given a node.
                      format: date-time
                      pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                      type: string
                  required:
                  - end
                  - model
                  - start
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name must be an RFC 1035 label: lower-case letters, digits
            and ''-'', starting with a letter'
          rule: self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
        - message: metadata.name must be no more than 63 characters
          rule: size(self.metadata.name) <= 63
        - message: spec, spec.trainer and spec.initializer cannot be added or removed;
            submit a new job
          rule: has(self.spec) == has(oldSelf.spec) && self.?spec.?trainer.hasValue()
            == oldSelf.?spec.?trainer.hasValue() && self.?spec.?initializer.hasValue()
            == oldSelf.?spec.?initializer.hasValue()
    selectableFields:
    - jsonPath: .status.placement.cluster
    served: true
    storage: true
    subresources:
      status: {}
