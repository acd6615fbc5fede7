apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: trainingruntimes.trainer.kubeflow.org
spec:
  group: trainer.kubeflow.org
  names:
    kind: TrainingRuntime
    listKind: TrainingRuntimeList
    plural: trainingruntimes
    singular: trainingruntime
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: TrainingRuntime is a template for the TrainJobs of its namespace.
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
            description: spec describes the runtime.
            minProperties: 1
            properties:
              mlPolicy:
                description: mlPolicy provides the ML-specific parameters for the
                  model training.
                properties:
                  flux:
                    description: flux defines the configuration for the Flux runtime.
                    properties:
                      numProcPerNode:
                        default: 1
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                        x-kubernetes-validations:
                        - message: NumProcPerNode in fluxPolicy must be >= 1
                          rule: self >= 1
                    type: object
                  jax:
                    description: jax defines the configuration for the JAX Runtime
                    type: object
                  mpi:
                    description: mpi defines the configuration for the MPI Runtime.
                    properties:
                      mpiImplementation:
                        default: OpenMPI
                        enum:
                        - OpenMPI
                        - ""
                        type: string
                      numProcPerNode:
                        default: 1
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                      runLauncherAsNode:
                        default: false
                        type: boolean
                      sshAuthMountPath:
                        default: /root/.ssh
                        maxLength: 4096
                        type: string
                    type: object
                  numNodes:
                    description: |-
                      numNodes is the number of training nodes.
                      Defaults to 1.
                    format: int32
                    maximum: 2147483647
                    minimum: -2147483648
                    type: integer
                  torch:
                    description: torch defines the configuration for the PyTorch runtime.
                    properties:
                      elasticPolicy:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'elasticPolicy was removed in Trainer v2.2: use
                            mlPolicy.numNodes, and the JobSet''s failurePolicy.maxRestarts'
                          optionalOldSelf: true
                          rule: oldSelf.hasValue()
                      envInjection:
                        properties:
                          targets:
                            items:
                              properties:
                                containerNames:
                                  items:
                                    maxLength: 63
                                    type: string
                                  maxItems: 8
                                  minItems: 1
                                  type: array
                                  x-kubernetes-list-type: set
                                  x-kubernetes-validations:
                                  - message: containerNames must not include the main
                                      node container because PET_* envs are always
                                      injected into it
                                    rule: '!self.exists(c, c == ''node'')'
                                jobName:
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - containerNames
                              - jobName
                              type: object
                            maxItems: 16
                            type: array
                            x-kubernetes-list-map-keys:
                            - jobName
                            x-kubernetes-list-type: map
                        type: object
                      numProcPerNode:
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                        - message: 'numProcPerNode was removed in Trainer v2.2: remove
                            it for one process a GPU, or set the job''s spec.trainer.numProcPerNode'
                          optionalOldSelf: true
                          rule: oldSelf.hasValue()
                    type: object
                  xgboost:
                    description: xgboost defines the configuration for the XGBoost
                      Runtime.
                    type: object
                type: object
                x-kubernetes-validations:
                - message: Only one of the policy can be configured
                  rule: '[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost),has(self.flux)].filter(x,
                    x).size() <= 1'
              podGroupPolicy:
                description: podGroupPolicy defines the configuration for the PodGroup
                  to enable gang-scheduling via supported plugins.
                properties:
                  coscheduling:
                    description: coscheduling plugin from the Kubernetes scheduler-plugins
                      for gang-scheduling.
                    properties:
                      scheduleTimeoutSeconds:
                        default: 60
                        format: int32
                        maximum: 2147483647
                        minimum: -2147483648
                        type: integer
                    type: object
                  volcano:
                    description: volcano plugin for gang-scheduling.
                    properties:
                      networkTopology:
                        properties:
                          highestTierAllowed:
                            default: 1
                            minimum: 0
                            type: integer
                          mode:
                            default: hard
                            enum:
                            - hard
                            - soft
                            type: string
                        type: object
                    type: object
                type: object
              runPolicy:
                description: |-
                  runPolicy gives defaults for jobs that do not set these fields themselves. A job keeps the
                  values that the runtime had when the job was first seen.
                properties:
                  activeDeadlineSeconds:
                    description: activeDeadlineSeconds is the default for the TrainJob
                      field of that name.
                    format: int64
                    minimum: 1
                    type: integer
                  ttlSecondsAfterFinished:
                    description: ttlSecondsAfterFinished is the default for the TrainJob
                      field of that name.
                    format: int32
                    maximum: 2147483647
                    minimum: 0
                    type: integer
                type: object
              scheduling:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: 'scheduling is new in Trainer v2.4: use spec.podGroupPolicy
                    for gang scheduling'
                  optionalOldSelf: true
                  rule: oldSelf.hasValue()
              template:
                description: template for the JobSet which will be used by TrainJob.
                minProperties: 1
                properties:
                  metadata:
                    description: |-
                      metadata for custom JobSet's labels and annotations.
                      JobSet name and namespace is equal to the TrainJob's name and namespace.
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
                    description: spec of the desired JobSet which will be created
                      from TrainJob.
                    properties:
                      activeDeadlineSeconds:
                        type: integer
                        x-kubernetes-validations:
                        - message: 'activeDeadlineSeconds is new in Trainer v2.4:
                            set spec.runPolicy.activeDeadlineSeconds instead'
                          optionalOldSelf: true
                          rule: oldSelf.hasValue()
                      coordinator:
                        properties:
                          jobIndex:
                            type: integer
                          podIndex:
                            type: integer
                          replicatedJob:
                            type: string
                        required:
                        - replicatedJob
                        type: object
                      failurePolicy:
                        properties:
                          maxRestarts:
                            format: int32
                            maximum: 2147483647
                            minimum: -2147483648
                            type: integer
                          restartStrategy:
                            default: Recreate
                            enum:
                            - Recreate
                            - BlockingRecreate
                            - InPlaceRestart
                            type: string
                          rules:
                            items:
                              properties:
                                action:
                                  enum:
                                  - FailJobSet
                                  - RestartJobSet
                                  - RestartJobSetAndIgnoreMaxRestarts
                                  - RestartJob
                                  - RestartJobAndIgnoreMaxRestarts
                                  type: string
                                name:
                                  type: string
                                onJobFailureMessagePatterns:
                                  items:
                                    type: string
                                  type: array
                                onJobFailureReasons:
                                  items:
                                    type: string
                                  type: array
                                targetReplicatedJobs:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - action
                              - name
                              type: object
                            type: array
                        type: object
                        x-kubernetes-validations:
                        - message: Value is immutable
                          rule: self == oldSelf
                      managedBy:
                        type: string
                      network:
                        properties:
                          enableDNSHostnames:
                            type: boolean
                          publishNotReadyAddresses:
                            type: boolean
                          subdomain:
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - message: Value is immutable
                          rule: self == oldSelf
                      replicatedJobs:
                        items:
                          properties:
                            dependsOn:
                              items:
                                properties:
                                  name:
                                    type: string
                                  status:
                                    enum:
                                    - Ready
                                    - Complete
                                    type: string
                                required:
                                - name
                                - status
                                type: object
                              maxItems: 5
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                              x-kubernetes-validations:
                              - message: Value is immutable
                                rule: self == oldSelf
                            groupName:
                              default: default
                              type: string
                            name:
                              type: string
                            replicas:
                              default: 1
                              format: int32
                              maximum: 2147483647
                              minimum: -2147483648
                              type: integer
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
                                    activeDeadlineSeconds:
                                      format: int64
                                      type: integer
                                    backoffLimit:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    backoffLimitPerIndex:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    completionMode:
                                      type: string
                                    completions:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    managedBy:
                                      type: string
                                    manualSelector:
                                      type: boolean
                                    maxFailedIndexes:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    parallelism:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                    podFailurePolicy:
                                      properties:
                                        rules:
                                          items:
                                            properties:
                                              action:
                                                type: string
                                              onExitCodes:
                                                properties:
                                                  containerName:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      format: int32
                                                      maximum: 2147483647
                                                      minimum: -2147483648
                                                      type: integer
                                                    type: array
                                                    x-kubernetes-list-type: set
                                                required:
                                                - operator
                                                - values
                                                type: object
                                              onPodConditions:
                                                items:
                                                  properties:
                                                    status:
                                                      type: string
                                                    type:
                                                      type: string
                                                  required:
                                                  - type
                                                  type: object
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - action
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      required:
                                      - rules
                                      type: object
                                    podReplacementPolicy:
                                      type: string
                                    scheduling:
                                      type: object
                                      x-kubernetes-preserve-unknown-fields: true
                                      x-kubernetes-validations:
                                      - message: 'scheduling is new in Trainer v2.4:
                                          use spec.podGroupPolicy for gang scheduling'
                                        rule: "false"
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
                                    successPolicy:
                                      properties:
                                        rules:
                                          items:
                                            properties:
                                              succeededCount:
                                                format: int32
                                                maximum: 2147483647
                                                minimum: -2147483648
                                                type: integer
                                              succeededIndexes:
                                                type: string
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      required:
                                      - rules
                                      type: object
                                    suspend:
                                      type: boolean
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
                                            activeDeadlineSeconds:
                                              format: int64
                                              type: integer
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
                                            automountServiceAccountToken:
                                              type: boolean
                                            containers:
                                              items:
                                                properties:
                                                  args:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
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
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - name
                                                    x-kubernetes-list-type: map
                                                  envFrom:
                                                    items:
                                                      properties:
                                                        configMapRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        prefix:
                                                          type: string
                                                        secretRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  image:
                                                    type: string
                                                  imagePullPolicy:
                                                    type: string
                                                  lifecycle:
                                                    properties:
                                                      postStart:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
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
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                                x-kubernetes-validations:
                                                                - message: 'protocol
                                                                    is new in Kubernetes
                                                                    1.37, which Trainyard
                                                                    cannot pass on
                                                                    yet: remove it'
                                                                  rule: "false"
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      preStop:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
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
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                                x-kubernetes-validations:
                                                                - message: 'protocol
                                                                    is new in Kubernetes
                                                                    1.37, which Trainyard
                                                                    cannot pass on
                                                                    yet: remove it'
                                                                  rule: "false"
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      stopSignal:
                                                        type: string
                                                    type: object
                                                  livenessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  name:
                                                    type: string
                                                  ports:
                                                    items:
                                                      properties:
                                                        containerPort:
                                                          format: int32
                                                          maximum: 2147483647
                                                          minimum: -2147483648
                                                          type: integer
                                                        hostIP:
                                                          type: string
                                                        hostPort:
                                                          format: int32
                                                          maximum: 2147483647
                                                          minimum: -2147483648
                                                          type: integer
                                                        name:
                                                          type: string
                                                        protocol:
                                                          default: TCP
                                                          type: string
                                                      required:
                                                      - containerPort
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - containerPort
                                                    - protocol
                                                    x-kubernetes-list-type: map
                                                  readinessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  resizePolicy:
                                                    items:
                                                      properties:
                                                        resourceName:
                                                          type: string
                                                        restartPolicy:
                                                          type: string
                                                      required:
                                                      - resourceName
                                                      - restartPolicy
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  resources:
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
                                                  restartPolicy:
                                                    type: string
                                                  restartPolicyRules:
                                                    items:
                                                      properties:
                                                        action:
                                                          type: string
                                                        exitCodes:
                                                          properties:
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                format: int32
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                type: integer
                                                              type: array
                                                              x-kubernetes-list-type: set
                                                          required:
                                                          - operator
                                                          type: object
                                                      required:
                                                      - action
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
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
                                                  startupProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  stdin:
                                                    type: boolean
                                                  stdinOnce:
                                                    type: boolean
                                                  terminationMessagePath:
                                                    type: string
                                                  terminationMessagePolicy:
                                                    type: string
                                                  tty:
                                                    type: boolean
                                                  volumeDevices:
                                                    items:
                                                      properties:
                                                        devicePath:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - devicePath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - devicePath
                                                    x-kubernetes-list-type: map
                                                  volumeMounts:
                                                    items:
                                                      properties:
                                                        bindMountOptions:
                                                          items:
                                                            type: string
                                                          type: array
                                                          x-kubernetes-validations:
                                                          - message: 'bindMountOptions
                                                              is new in Kubernetes
                                                              1.37, which Trainyard
                                                              cannot pass on yet:
                                                              remove it'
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
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - mountPath
                                                    x-kubernetes-list-type: map
                                                  workingDir:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            dnsConfig:
                                              properties:
                                                nameservers:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                options:
                                                  items:
                                                    properties:
                                                      name:
                                                        type: string
                                                      value:
                                                        type: string
                                                    type: object
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                                searches:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              type: object
                                            dnsPolicy:
                                              type: string
                                            enableServiceLinks:
                                              type: boolean
                                            ephemeralContainers:
                                              items:
                                                properties:
                                                  args:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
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
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - name
                                                    x-kubernetes-list-type: map
                                                  envFrom:
                                                    items:
                                                      properties:
                                                        configMapRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        prefix:
                                                          type: string
                                                        secretRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  image:
                                                    type: string
                                                  imagePullPolicy:
                                                    type: string
                                                  lifecycle:
                                                    properties:
                                                      postStart:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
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
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                                x-kubernetes-validations:
                                                                - message: 'protocol
                                                                    is new in Kubernetes
                                                                    1.37, which Trainyard
                                                                    cannot pass on
                                                                    yet: remove it'
                                                                  rule: "false"
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      preStop:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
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
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                                x-kubernetes-validations:
                                                                - message: 'protocol
                                                                    is new in Kubernetes
                                                                    1.37, which Trainyard
                                                                    cannot pass on
                                                                    yet: remove it'
                                                                  rule: "false"
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      stopSignal:
                                                        type: string
                                                    type: object
                                                  livenessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  name:
                                                    type: string
                                                  ports:
                                                    items:
                                                      properties:
                                                        containerPort:
                                                          format: int32
                                                          maximum: 2147483647
                                                          minimum: -2147483648
                                                          type: integer
                                                        hostIP:
                                                          type: string
                                                        hostPort:
                                                          format: int32
                                                          maximum: 2147483647
                                                          minimum: -2147483648
                                                          type: integer
                                                        name:
                                                          type: string
                                                        protocol:
                                                          default: TCP
                                                          type: string
                                                      required:
                                                      - containerPort
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - containerPort
                                                    - protocol
                                                    x-kubernetes-list-type: map
                                                  readinessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  resizePolicy:
                                                    items:
                                                      properties:
                                                        resourceName:
                                                          type: string
                                                        restartPolicy:
                                                          type: string
                                                      required:
                                                      - resourceName
                                                      - restartPolicy
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  resources:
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
                                                  restartPolicy:
                                                    type: string
                                                  restartPolicyRules:
                                                    items:
                                                      properties:
                                                        action:
                                                          type: string
                                                        exitCodes:
                                                          properties:
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                format: int32
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                type: integer
                                                              type: array
                                                              x-kubernetes-list-type: set
                                                          required:
                                                          - operator
                                                          type: object
                                                      required:
                                                      - action
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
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
                                                  startupProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  stdin:
                                                    type: boolean
                                                  stdinOnce:
                                                    type: boolean
                                                  targetContainerName:
                                                    type: string
                                                  terminationMessagePath:
                                                    type: string
                                                  terminationMessagePolicy:
                                                    type: string
                                                  tty:
                                                    type: boolean
                                                  volumeDevices:
                                                    items:
                                                      properties:
                                                        devicePath:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - devicePath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - devicePath
                                                    x-kubernetes-list-type: map
                                                  volumeMounts:
                                                    items:
                                                      properties:
                                                        bindMountOptions:
                                                          items:
                                                            type: string
                                                          type: array
                                                          x-kubernetes-validations:
                                                          - message: 'bindMountOptions
                                                              is new in Kubernetes
                                                              1.37, which Trainyard
                                                              cannot pass on yet:
                                                              remove it'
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
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - mountPath
                                                    x-kubernetes-list-type: map
                                                  workingDir:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            evictionResponders:
                                              items:
                                                type: object
                                                x-kubernetes-preserve-unknown-fields: true
                                              type: array
                                              x-kubernetes-validations:
                                              - message: 'evictionResponders is new
                                                  in Kubernetes 1.37, which Trainyard
                                                  cannot pass on yet: remove it'
                                                rule: "false"
                                            hostAliases:
                                              items:
                                                properties:
                                                  hostnames:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  ip:
                                                    type: string
                                                required:
                                                - ip
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - ip
                                              x-kubernetes-list-type: map
                                            hostIPC:
                                              type: boolean
                                            hostNetwork:
                                              type: boolean
                                            hostPID:
                                              type: boolean
                                            hostUsers:
                                              type: boolean
                                            hostname:
                                              type: string
                                            hostnameOverride:
                                              type: string
                                            imagePullSecrets:
                                              items:
                                                properties:
                                                  name:
                                                    default: ""
                                                    type: string
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            initContainers:
                                              items:
                                                properties:
                                                  args:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  command:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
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
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - name
                                                    x-kubernetes-list-type: map
                                                  envFrom:
                                                    items:
                                                      properties:
                                                        configMapRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                        prefix:
                                                          type: string
                                                        secretRef:
                                                          properties:
                                                            name:
                                                              default: ""
                                                              type: string
                                                            optional:
                                                              type: boolean
                                                          type: object
                                                          x-kubernetes-map-type: atomic
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  image:
                                                    type: string
                                                  imagePullPolicy:
                                                    type: string
                                                  lifecycle:
                                                    properties:
                                                      postStart:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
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
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                                x-kubernetes-validations:
                                                                - message: 'protocol
                                                                    is new in Kubernetes
                                                                    1.37, which Trainyard
                                                                    cannot pass on
                                                                    yet: remove it'
                                                                  rule: "false"
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      preStop:
                                                        properties:
                                                          exec:
                                                            properties:
                                                              command:
                                                                items:
                                                                  type: string
                                                                type: array
                                                                x-kubernetes-list-type: atomic
                                                            type: object
                                                          httpGet:
                                                            properties:
                                                              host:
                                                                type: string
                                                              httpHeaders:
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
                                                              path:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                              protocol:
                                                                type: string
                                                                x-kubernetes-validations:
                                                                - message: 'protocol
                                                                    is new in Kubernetes
                                                                    1.37, which Trainyard
                                                                    cannot pass on
                                                                    yet: remove it'
                                                                  rule: "false"
                                                              scheme:
                                                                type: string
                                                            required:
                                                            - port
                                                            type: object
                                                          sleep:
                                                            properties:
                                                              seconds:
                                                                format: int64
                                                                type: integer
                                                            required:
                                                            - seconds
                                                            type: object
                                                          tcpSocket:
                                                            properties:
                                                              host:
                                                                type: string
                                                              port:
                                                                anyOf:
                                                                - type: integer
                                                                - type: string
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                x-kubernetes-int-or-string: true
                                                            required:
                                                            - port
                                                            type: object
                                                        type: object
                                                      stopSignal:
                                                        type: string
                                                    type: object
                                                  livenessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  name:
                                                    type: string
                                                  ports:
                                                    items:
                                                      properties:
                                                        containerPort:
                                                          format: int32
                                                          maximum: 2147483647
                                                          minimum: -2147483648
                                                          type: integer
                                                        hostIP:
                                                          type: string
                                                        hostPort:
                                                          format: int32
                                                          maximum: 2147483647
                                                          minimum: -2147483648
                                                          type: integer
                                                        name:
                                                          type: string
                                                        protocol:
                                                          default: TCP
                                                          type: string
                                                      required:
                                                      - containerPort
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - containerPort
                                                    - protocol
                                                    x-kubernetes-list-type: map
                                                  readinessProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  resizePolicy:
                                                    items:
                                                      properties:
                                                        resourceName:
                                                          type: string
                                                        restartPolicy:
                                                          type: string
                                                      required:
                                                      - resourceName
                                                      - restartPolicy
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                  resources:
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
                                                  restartPolicy:
                                                    type: string
                                                  restartPolicyRules:
                                                    items:
                                                      properties:
                                                        action:
                                                          type: string
                                                        exitCodes:
                                                          properties:
                                                            operator:
                                                              type: string
                                                            values:
                                                              items:
                                                                format: int32
                                                                maximum: 2147483647
                                                                minimum: -2147483648
                                                                type: integer
                                                              type: array
                                                              x-kubernetes-list-type: set
                                                          required:
                                                          - operator
                                                          type: object
                                                      required:
                                                      - action
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-type: atomic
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
                                                  startupProbe:
                                                    properties:
                                                      exec:
                                                        properties:
                                                          command:
                                                            items:
                                                              type: string
                                                            type: array
                                                            x-kubernetes-list-type: atomic
                                                        type: object
                                                      failureThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      grpc:
                                                        properties:
                                                          mode:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'mode is new
                                                                in Kubernetes 1.37,
                                                                which Trainyard cannot
                                                                pass on yet: remove
                                                                it'
                                                              rule: "false"
                                                          port:
                                                            format: int32
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            type: integer
                                                          service:
                                                            default: ""
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      httpGet:
                                                        properties:
                                                          host:
                                                            type: string
                                                          httpHeaders:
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
                                                          path:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                          protocol:
                                                            type: string
                                                            x-kubernetes-validations:
                                                            - message: 'protocol is
                                                                new in Kubernetes
                                                                1.37, which Trainyard
                                                                cannot pass on yet:
                                                                remove it'
                                                              rule: "false"
                                                          scheme:
                                                            type: string
                                                        required:
                                                        - port
                                                        type: object
                                                      initialDelaySeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      periodSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      successThreshold:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                      tcpSocket:
                                                        properties:
                                                          host:
                                                            type: string
                                                          port:
                                                            anyOf:
                                                            - type: integer
                                                            - type: string
                                                            maximum: 2147483647
                                                            minimum: -2147483648
                                                            x-kubernetes-int-or-string: true
                                                        required:
                                                        - port
                                                        type: object
                                                      terminationGracePeriodSeconds:
                                                        format: int64
                                                        type: integer
                                                      timeoutSeconds:
                                                        format: int32
                                                        maximum: 2147483647
                                                        minimum: -2147483648
                                                        type: integer
                                                    type: object
                                                  stdin:
                                                    type: boolean
                                                  stdinOnce:
                                                    type: boolean
                                                  terminationMessagePath:
                                                    type: string
                                                  terminationMessagePolicy:
                                                    type: string
                                                  tty:
                                                    type: boolean
                                                  volumeDevices:
                                                    items:
                                                      properties:
                                                        devicePath:
                                                          type: string
                                                        name:
                                                          type: string
                                                      required:
                                                      - devicePath
                                                      - name
                                                      type: object
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - devicePath
                                                    x-kubernetes-list-type: map
                                                  volumeMounts:
                                                    items:
                                                      properties:
                                                        bindMountOptions:
                                                          items:
                                                            type: string
                                                          type: array
                                                          x-kubernetes-validations:
                                                          - message: 'bindMountOptions
                                                              is new in Kubernetes
                                                              1.37, which Trainyard
                                                              cannot pass on yet:
                                                              remove it'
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
                                                    type: array
                                                    x-kubernetes-list-map-keys:
                                                    - mountPath
                                                    x-kubernetes-list-type: map
                                                  workingDir:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            nodeName:
                                              type: string
                                            nodeSelector:
                                              additionalProperties:
                                                type: string
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            os:
                                              properties:
                                                name:
                                                  type: string
                                              required:
                                              - name
                                              type: object
                                            overhead:
                                              additionalProperties:
                                                anyOf:
                                                - type: integer
                                                - type: string
                                                pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                                x-kubernetes-int-or-string: true
                                              type: object
                                            preemptionPolicy:
                                              type: string
                                            priority:
                                              format: int32
                                              maximum: 2147483647
                                              minimum: -2147483648
                                              type: integer
                                            priorityClassName:
                                              type: string
                                            readinessGates:
                                              items:
                                                properties:
                                                  conditionType:
                                                    type: string
                                                required:
                                                - conditionType
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            resourceClaims:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                  resourceClaimName:
                                                    type: string
                                                  resourceClaimTemplateName:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            resources:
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
                                            restartPolicy:
                                              type: string
                                            runtimeClassName:
                                              type: string
                                            schedulerName:
                                              type: string
                                            schedulingGates:
                                              items:
                                                properties:
                                                  name:
                                                    type: string
                                                required:
                                                - name
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                            schedulingGroup:
                                              properties:
                                                podGroupName:
                                                  type: string
                                              type: object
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
                                            serviceAccount:
                                              type: string
                                            serviceAccountName:
                                              type: string
                                            setHostnameAsFQDN:
                                              type: boolean
                                            shareProcessNamespace:
                                              type: boolean
                                            subdomain:
                                              type: string
                                            terminationGracePeriodSeconds:
                                              format: int64
                                              type: integer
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
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            topologySpreadConstraints:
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
                                                  maxSkew:
                                                    format: int32
                                                    maximum: 2147483647
                                                    minimum: -2147483648
                                                    type: integer
                                                  minDomains:
                                                    format: int32
                                                    maximum: 2147483647
                                                    minimum: -2147483648
                                                    type: integer
                                                  nodeAffinityPolicy:
                                                    type: string
                                                  nodeTaintsPolicy:
                                                    type: string
                                                  topologyKey:
                                                    type: string
                                                  whenUnsatisfiable:
                                                    type: string
                                                required:
                                                - maxSkew
                                                - topologyKey
                                                - whenUnsatisfiable
                                                type: object
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - topologyKey
                                              - whenUnsatisfiable
                                              x-kubernetes-list-type: map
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
                                                        - message: 'defaultUser is
                                                            new in Kubernetes 1.37,
                                                            which Trainyard cannot
                                                            pass on yet: remove it'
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
                                                              - message: 'user is
                                                                  new in Kubernetes
                                                                  1.37, which Trainyard
                                                                  cannot pass on yet:
                                                                  remove it'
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
                                                        - message: 'defaultUser is
                                                            new in Kubernetes 1.37,
                                                            which Trainyard cannot
                                                            pass on yet: remove it'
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
                                                              - message: 'user is
                                                                  new in Kubernetes
                                                                  1.37, which Trainyard
                                                                  cannot pass on yet:
                                                                  remove it'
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
                                                        - message: 'mode is new in
                                                            Kubernetes 1.37, which
                                                            Trainyard cannot pass
                                                            on yet: remove it'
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
                                                        - message: 'defaultUser is
                                                            new in Kubernetes 1.37,
                                                            which Trainyard cannot
                                                            pass on yet: remove it'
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
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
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
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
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
                                                                      is new in Kubernetes
                                                                      1.37, which
                                                                      Trainyard cannot
                                                                      pass on yet:
                                                                      remove it'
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
                                                        - message: 'defaultUser is
                                                            new in Kubernetes 1.37,
                                                            which Trainyard cannot
                                                            pass on yet: remove it'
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
                                                              - message: 'user is
                                                                  new in Kubernetes
                                                                  1.37, which Trainyard
                                                                  cannot pass on yet:
                                                                  remove it'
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
                                              type: array
                                              x-kubernetes-list-map-keys:
                                              - name
                                              x-kubernetes-list-type: map
                                          required:
                                          - containers
                                          type: object
                                      type: object
                                    ttlSecondsAfterFinished:
                                      format: int32
                                      maximum: 2147483647
                                      minimum: -2147483648
                                      type: integer
                                  required:
                                  - template
                                  type: object
                              type: object
                          required:
                          - name
                          - template
                          type: object
                        type: array
                        x-kubernetes-list-map-keys:
                        - name
                        x-kubernetes-list-type: map
                      scheduling:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        x-kubernetes-validations:
                        - message: 'scheduling is new in Trainer v2.4: use spec.podGroupPolicy
                            for gang scheduling'
                          optionalOldSelf: true
                          rule: oldSelf.hasValue()
                      startupPolicy:
                        properties:
                          startupPolicyOrder:
                            enum:
                            - AnyOrder
                            - InOrder
                            type: string
                        required:
                        - startupPolicyOrder
                        type: object
                        x-kubernetes-validations:
                        - message: Value is immutable
                          rule: self == oldSelf
                      successPolicy:
                        properties:
                          operator:
                            enum:
                            - All
                            - Any
                            type: string
                          targetReplicatedJobs:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - operator
                        type: object
                        x-kubernetes-validations:
                        - message: Value is immutable
                          rule: self == oldSelf
                      suspend:
                        type: boolean
                      ttlSecondsAfterFinished:
                        format: int32
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                      volumeClaimPolicies:
                        items:
                          properties:
                            retentionPolicy:
                              properties:
                                whenDeleted:
                                  default: Delete
                                  enum:
                                  - Delete
                                  - Retain
                                  type: string
                              type: object
                            templates:
                              items:
                                properties:
                                  apiVersion:
                                    type: string
                                  kind:
                                    type: string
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
                                  status:
                                    properties:
                                      accessModes:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      allocatedResourceStatuses:
                                        additionalProperties:
                                          type: string
                                        type: object
                                        x-kubernetes-map-type: granular
                                      allocatedResources:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      capacity:
                                        additionalProperties:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                          x-kubernetes-int-or-string: true
                                        type: object
                                      conditions:
                                        items:
                                          properties:
                                            lastProbeTime:
                                              format: date-time
                                              pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                                              type: string
                                            lastTransitionTime:
                                              format: date-time
                                              pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                                              type: string
                                            message:
                                              type: string
                                            reason:
                                              type: string
                                            status:
                                              type: string
                                            type:
                                              type: string
                                          required:
                                          - status
                                          - type
                                          type: object
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - type
                                        x-kubernetes-list-type: map
                                      currentVolumeAttributesClassName:
                                        type: string
                                      healthStatus:
                                        type: object
                                        x-kubernetes-preserve-unknown-fields: true
                                        x-kubernetes-validations:
                                        - message: 'healthStatus is new in Kubernetes
                                            1.37, which Trainyard cannot pass on yet:
                                            remove it'
                                          rule: "false"
                                      modifyVolumeStatus:
                                        properties:
                                          status:
                                            type: string
                                          targetVolumeAttributesClassName:
                                            type: string
                                        required:
                                        - status
                                        type: object
                                      phase:
                                        type: string
                                    type: object
                                type: object
                              maxItems: 50
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                          x-kubernetes-validations:
                          - message: namespace cannot be set for VolumeClaimPolicies
                              templates
                            rule: self.templates.all(t, !has(t.metadata.namespace)
                              || size(t.metadata.namespace) == 0)
                        maxItems: 50
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: Value is immutable
                          rule: self == oldSelf
                    type: object
                    x-kubernetes-validations:
                    - message: StartupPolicy and DependsOn APIs are mutually exclusive
                      rule: '!(has(self.startupPolicy) && self.startupPolicy.startupPolicyOrder
                        == ''InOrder'' && self.replicatedJobs.exists(x, has(x.dependsOn)))'
                type: object
            type: object
            x-kubernetes-validations:
            - message: 'the JobSet''s ttlSecondsAfterFinished is not allowed: set
                spec.runPolicy.ttlSecondsAfterFinished instead'
              rule: '!self.?template.?spec.?ttlSecondsAfterFinished.hasValue()'
            - message: 'a Job''s ttlSecondsAfterFinished is not allowed: set spec.runPolicy.ttlSecondsAfterFinished
                instead'
              rule: '!has(self.template) || !has(self.template.spec) || !has(self.template.spec.replicatedJobs)
                || self.template.spec.replicatedJobs.all(j, !has(j.template.spec)
                || !has(j.template.spec.ttlSecondsAfterFinished))'
            - message: 'a Job''s activeDeadlineSeconds is not allowed: set spec.runPolicy.activeDeadlineSeconds
                instead'
              rule: '!has(self.template) || !has(self.template.spec) || !has(self.template.spec.replicatedJobs)
                || self.template.spec.replicatedJobs.all(j, !has(j.template.spec)
                || !has(j.template.spec.activeDeadlineSeconds))'
            - message: 'a Pod''s activeDeadlineSeconds is not allowed: set spec.runPolicy.activeDeadlineSeconds
                instead'
              rule: '!has(self.template) || !has(self.template.spec) || !has(self.template.spec.replicatedJobs)
                || self.template.spec.replicatedJobs.all(j, !has(j.template.spec)
                || !has(j.template.spec.template.spec) || !has(j.template.spec.template.spec.activeDeadlineSeconds))'
        type: object
    served: true
    storage: true
