# A trainer's pod as a kubelet leaves it, with the labels that Job and JobSet give.
metadata:
  namespace: default
  creationTimestamp: &then "2026-01-01T00:00:00Z"
  labels: &labels
    batch.kubernetes.io/controller-uid: &uid 6f1d3c1e-7a52-4a0e-9a57-1b2f4e5d6c7a
    batch.kubernetes.io/job-completion-index: "0"
    batch.kubernetes.io/job-name: job-node-0
    controller-uid: *uid
    job-name: job-node-0
    jobset.sigs.k8s.io/global-replicas: "1"
    jobset.sigs.k8s.io/group-name: default
    jobset.sigs.k8s.io/group-replicas: "1"
    jobset.sigs.k8s.io/job-global-index: "0"
    jobset.sigs.k8s.io/job-group-index: "0"
    jobset.sigs.k8s.io/job-index: "0"
    jobset.sigs.k8s.io/job-key: 0f4c1a7e9b2d48c6a5e3f1b7d9c0a2e4f6b8d1c3
    jobset.sigs.k8s.io/jobset-name: job
    jobset.sigs.k8s.io/jobset-uid: *uid
    jobset.sigs.k8s.io/replicatedjob-name: node
    jobset.sigs.k8s.io/replicatedjob-replicas: "1"
    jobset.sigs.k8s.io/restart-attempt: "0"
  annotations: *labels
  finalizers: [batch.kubernetes.io/job-tracking]
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job-node-0, uid: *uid, controller: true, blockOwnerDeletion: true}]
spec:
  restartPolicy: Never
  containers:
    - name: node
      image: &image registry.example.com/pytorch:2.9.1
      command: [torchrun, train.py]
      env: [{name: PET_NNODES, value: "10"}, {name: PET_MASTER_ADDR, value: job-node-0-0.job}, {name: PET_MASTER_PORT, value: "29500"}]
      resources: &resources
        requests: {cpu: "2", memory: 16Gi, nvidia.com/gpu: "1"}
        limits: {nvidia.com/gpu: "1"}
status:
  phase: Running
  startTime: *then
  hostIP: 192.0.2.1
  podIP: 192.0.2.2
  qosClass: Burstable
  conditions:
    - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: *then}
    - {type: Initialized, status: "True", lastTransitionTime: *then}
    - {type: Ready, status: "True", lastTransitionTime: *then}
    - {type: ContainersReady, status: "True", lastTransitionTime: *then}
    - {type: PodScheduled, status: "True", lastTransitionTime: *then}
  containerStatuses:
    - name: node
      ready: true
      started: true
      image: *image
      imageID: registry.example.com/pytorch@sha256:9d2c1b7e5f3a48c6a0e4d8b2f6c1a5e9d3b7f0c4a8e2d6b1f5c9a3e7d0b4f8c2
      containerID: containerd://4e8a2c6f0b3d47e1a5c9f2b6d0e4a8c1f5b9d3e7a0c4f8b2d6e1a5c9f3b7d0e4
      state: {running: {startedAt: *then}}
      resources: *resources
      allocatedResources: {cpu: "2", memory: 16Gi, nvidia.com/gpu: "1"}
      volumeMounts: [{name: kube-api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
