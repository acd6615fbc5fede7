apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: workerreports.trainyard.dev
spec:
  group: trainyard.dev
  names:
    kind: WorkerReport
    listKind: WorkerReportList
    plural: workerreports
    singular: workerreport
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .status.jobSet
      name: JobSet
      type: boolean
    - jsonPath: .status.kueue
      name: Kueue
      type: boolean
    - jsonPath: .status.heartbeatTime
      name: Heartbeat
      type: date
    - jsonPath: .status.tunnel.message
      name: Tunnel
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'WorkerReport is what a worker tells its hubs: that it is alive,
          and what room it has.'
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
          status:
            description: status is the report.
            properties:
              archiveProblem:
                description: archiveProblem says why the worker's uploads of logs
                  are late, if they are.
                type: string
              archives:
                description: archives is true if the worker uploads logs.
                type: boolean
              besideHub:
                description: besideHub is true if the worker runs in its hub's cluster,
                  where copies are TrainJobCopies.
                type: boolean
              counted:
                description: |-
                  counted holds the ShortUID of each copy whose pods all have nodes, and so are already taken
                  out of the free figures. The hub subtracts its other jobs itself.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              heartbeatInterval:
                description: heartbeatInterval is the longest time between two reports.
                type: string
              heartbeatTime:
                description: heartbeatTime is when the report was written, by the
                  worker's clock.
                format: date-time
                pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                type: string
              jobSet:
                description: jobSet is true if the cluster serves the JobSet API.
                type: boolean
              kueue:
                description: kueue is true if the cluster serves Kueue's API.
                type: boolean
              lastOutput:
                description: lastOutput is true if the worker lets a failed container's
                  output into its job's status.
                type: boolean
              leaseNamespace:
                description: leaseNamespace is where each hub renews its Lease.
                type: string
              moreOmittedLabels:
                description: moreOmittedLabels is true if omittedLabels is cut short.
                  Any label that no shape has may be one.
                type: boolean
              namespaces:
                description: namespaces are open to the hub, in order.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              newNamespaceLabels:
                additionalProperties:
                  type: string
                description: 'newNamespaceLabels is set if the hub may create a missing
                  namespace: the labels it must use.'
                type: object
              nodeShapes:
                description: nodeShapes are the nodes that can take pods, grouped
                  by what a scheduler sees of them.
                items:
                  description: NodeShape is a set of nodes with the same labels, taints
                    and size.
                  properties:
                    allocatable:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      description: allocatable is the size of one node.
                      type: object
                    free:
                      description: free groups the nodes by what is left on each.
                      items:
                        description: FreeNodes is a number of nodes that each have
                          the same resources left.
                        properties:
                          eventual:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                              x-kubernetes-int-or-string: true
                            type: object
                          nodes:
                            format: int32
                            maximum: 2147483647
                            minimum: -2147483648
                            type: integer
                          preempted:
                            items:
                              properties:
                                priority:
                                  format: int32
                                  maximum: 2147483647
                                  minimum: -2147483648
                                  type: integer
                                resources:
                                  additionalProperties:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                                    x-kubernetes-int-or-string: true
                                  type: object
                              required:
                              - priority
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          resources:
                            additionalProperties:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                              x-kubernetes-int-or-string: true
                            type: object
                        required:
                        - nodes
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    labels:
                      additionalProperties:
                        type: string
                      type: object
                    taints:
                      items:
                        description: |-
                          The node this Taint is attached to has the "effect" on
                          any pod that does not tolerate the Taint.
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          timeAdded:
                            format: date-time
                            pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                            type: string
                          value:
                            type: string
                        required:
                        - effect
                        - key
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              omitted:
                description: omitted says, for people, what was left out to keep the
                  report small.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              omittedLabels:
                description: |-
                  omittedLabels are node labels left out of the shapes, to keep those few and small.
                  The hub leaves selectors on them to the worker's scheduler.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              packsPods:
                description: packsPods is true if the worker steers small GPU pods
                  onto the fullest node that fits.
                type: boolean
              policies:
                description: policies are those of the open namespaces that have any.
                items:
                  description: NamespacePolicy is what a worker adds to the pods of
                    a namespace, and what it refuses them.
                  properties:
                    claimTemplates:
                      additionalProperties:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                          x-kubernetes-int-or-string: true
                        description: ResourceList is a set of (resource name, quantity)
                          pairs.
                        type: object
                      description: claimTemplates hold, by name, the devices that
                        each ResourceClaimTemplate asks for.
                      type: object
                    defaultRequests:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      description: defaultRequests are what LimitRanges give a container
                        that asks for none.
                      type: object
                    freeQuota:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      description: freeQuota is the least that one has left.
                      type: object
                    namespace:
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    quota:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      description: quota is the least that a ResourceQuota allows
                        of each request.
                      type: object
                    rejection:
                      description: rejection is set while nodes keep rejecting the
                        namespace's pods, and is their latest reason.
                      type: string
                    tolerations:
                      items:
                        description: |-
                          The pod this Toleration is attached to tolerates any taint that matches
                          the triple <key,value,effect> using the matching operator <operator>.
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
                  required:
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              priorityClasses:
                items:
                  description: PriorityClass is one whose pods may preempt others
                    on a worker.
                  properties:
                    name:
                      description: name is empty for the pods that name no class.
                      type: string
                    value:
                      format: int32
                      maximum: 2147483647
                      minimum: -2147483648
                      type: integer
                  required:
                  - value
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              protocol:
                description: protocol is the version of the exchange with the hub.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              queues:
                description: queues are the LocalQueues of the open namespaces.
                items:
                  description: Queue is a Kueue LocalQueue and an estimate of its
                    room.
                  properties:
                    active:
                      description: active is true if the queue admits jobs.
                      type: boolean
                    clusterQueue:
                      description: clusterQueue holds the quota, which other LocalQueues
                        may share.
                      type: string
                    excluded:
                      description: excluded is true if the ClusterQueue's namespaceSelector
                        is why the queue is not active.
                      type: boolean
                    free:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      description: free is nominal quota less reservations, summed
                        over flavors. Borrowing is not counted.
                      type: object
                    most:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      description: most is the largest amount that one flavor can
                        ever give. It lacks what may be borrowed without limit.
                      type: object
                    name:
                      type: string
                    namespace:
                      type: string
                    tolerations:
                      description: tolerations are those that the queue's flavors
                        add to pods.
                      items:
                        description: |-
                          The pod this Toleration is attached to tolerates any taint that matches
                          the triple <key,value,effect> using the matching operator <operator>.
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
                  required:
                  - name
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              revision:
                description: revision is the last addition to the protocol that the
                  worker knows.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              runtimeClasses:
                items:
                  description: RuntimeClass is what a worker adds to the pods that
                    name it.
                  properties:
                    name:
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      type: object
                    overhead:
                      additionalProperties:
                        anyOf:
                        - type: integer
                        - type: string
                        pattern: ^(\+|-)?(([0-9]{1,30}(\.[0-9]{0,30})?)|(\.[0-9]{1,30}))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?[0-9]{1,2}))?$
                        x-kubernetes-int-or-string: true
                      description: ResourceList is a set of (resource name, quantity)
                        pairs.
                      type: object
                    tolerations:
                      items:
                        description: |-
                          The pod this Toleration is attached to tolerates any taint that matches
                          the triple <key,value,effect> using the matching operator <operator>.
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
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              sharedOwners:
                description: sharedOwners is true if the worker removes the owners
                  of propagated objects.
                type: boolean
              stalled:
                description: stalled says why the worker's controller makes no progress,
                  if so.
                type: string
              tunnel:
                description: tunnel is set once the worker has been given an invitation.
                properties:
                  credentialExpiry:
                    description: credentialExpiry is when the worker's credential
                      for the hub expires, unless it is renewed.
                    format: date-time
                    pattern: ^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$
                    type: string
                  message:
                    description: message says how many are open, or why none is.
                    type: string
                  renewalProblem:
                    description: renewalProblem says why that credential has not been
                      renewed in time, if so.
                    type: string
                type: object
              version:
                description: version is the version of the worker's controller.
                type: string
            required:
            - heartbeatInterval
            - heartbeatTime
            - leaseNamespace
            - protocol
            - version
            type: object
        required:
        - status
        type: object
    served: true
    storage: true
    subresources: {}
