apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: recoveries.trainyard.dev
spec:
  group: trainyard.dev
  names:
    kind: Recovery
    listKind: RecoveryList
    plural: recoveries
    singular: recovery
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.paused
      name: Paused
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Recovery is an administrator's word to a hub that has lost state, and what the hub has found on
          its workers. kubectl trainyard restore and recovery write it.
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
            description: spec is what the administrator has decided.
            properties:
              bringBack:
                description: bringBack holds the copyUID of each listed run that is
                  to get a job.
                items:
                  description: |-
                    UID is a type that holds unique ID values, including UUIDs.  Because we
                    don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                    intent and helps make sure that UIDs and names do not get conflated.
                  type: string
                type: array
                x-kubernetes-list-type: set
              delete:
                description: delete holds the copyUID of each listed run that is to
                  be deleted.
                items:
                  description: |-
                    UID is a type that holds unique ID values, including UUIDs.  Because we
                    don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                    intent and helps make sure that UIDs and names do not get conflated.
                  type: string
                type: array
                x-kubernetes-list-type: set
              paused:
                description: |-
                  paused puts the hub in recovery. It follows the runs that it finds, but starts, stops, moves
                  and deletes nothing.
                type: boolean
              restoring:
                description: restoring is true while a backup is being applied. The
                  hub leaves restored jobs alone until then.
                type: boolean
              takeOver:
                description: takeOver lists earlier hubs whose runs are this hub's
                  to take.
                items:
                  description: Predecessor is an earlier hub.
                  properties:
                    force:
                      description: force takes over even if that hub is alive.
                      type: boolean
                    hub:
                      description: hub is its identity.
                      pattern: ^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$
                      type: string
                  required:
                  - hub
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - hub
                x-kubernetes-list-type: map
              unanswered:
                description: |-
                  unanswered names the clusters that restored jobs no longer wait for. Runs that turn up there
                  without a job are listed, and not deleted.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
            type: object
          status:
            description: status is what the hub has found.
            properties:
              clusters:
                description: clusters are the hub's workers.
                items:
                  description: RecoveryCluster is what one worker has answered.
                  properties:
                    alive:
                      description: alive lists the predecessors that still use it,
                        and so are not taken over.
                      items:
                        description: |-
                          UID is a type that holds unique ID values, including UUIDs.  Because we
                          don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                          intent and helps make sure that UIDs and names do not get conflated.
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    answered:
                      description: answered is true while the hub sees the worker's
                        copies, and has taken over from every predecessor there.
                      type: boolean
                    message:
                      description: message says why it has not answered.
                      type: string
                    name:
                      description: name is the WorkerCluster.
                      type: string
                    otherHubs:
                      description: otherHubs lists hubs that have copies there, and
                        are neither this hub nor a predecessor.
                      items:
                        description: |-
                          UID is a type that holds unique ID values, including UUIDs.  Because we
                          don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                          intent and helps make sure that UIDs and names do not get conflated.
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    pending:
                      description: pending is true while the answer is expected without
                        anyone's help.
                      type: boolean
                    takenOver:
                      description: takenOver lists the predecessors that can no longer
                        use the worker.
                      items:
                        description: |-
                          UID is a type that holds unique ID values, including UUIDs.  Because we
                          don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                          intent and helps make sure that UIDs and names do not get conflated.
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                description: observedGeneration is the generation that the hub has
                  acted on.
                format: int64
                type: integer
              omittedRuns:
                description: omittedRuns counts the runs that are not listed.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              restoredJobsWaiting:
                description: restoredJobsWaiting counts the restored jobs that have
                  yet to find their run, or to learn that they have none.
                format: int32
                maximum: 2147483647
                minimum: -2147483648
                type: integer
              runs:
                description: runs are the copies that have no job.
                items:
                  description: OrphanedRun is a copy that was released for a job which
                    the hub does not have.
                  properties:
                    cluster:
                      type: string
                    copyUID:
                      description: |-
                        UID is a type that holds unique ID values, including UUIDs.  Because we
                        don't ONLY use UUIDs, this is an alias to string.  Being a type captures
                        intent and helps make sure that UIDs and names do not get conflated.
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    problem:
                      description: problem says why it could not be brought back or
                        deleted.
                      type: string
                    state:
                      description: state is the type of the copy's condition.
                      type: string
                  required:
                  - cluster
                  - copyUID
                  - name
                  - namespace
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: a hub has one Recovery, which is named hub
          rule: self.metadata.name == 'hub'
    served: true
    storage: true
    subresources:
      status: {}
