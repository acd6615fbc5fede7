# The runtime's image does not exist, so the job's must reach the nodes too.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: open-mpi
spec:
  mlPolicy: {numNodes: 1, mpi: {mpiImplementation: OpenMPI, runLauncherAsNode: false}}
  template:
    spec:
      network: {publishNotReadyAddresses: true}
      successPolicy: {operator: All, targetReplicatedJobs: [launcher]}
      replicatedJobs:
        - name: node
          template:
            spec:
              template:
                spec:
                  containers:
                    - name: node
                      image: set-by-the-job
                      command: [sh, -c]
                      args:
                        - |
                          mkdir -p /var/empty /run/sshd && install -m 600 /root/.ssh/id_rsa /run/key
                          exec $(command -v sshd) -De -f /dev/null -h /run/key -o StrictModes=no -o SetEnv=PATH=$PATH
                      readinessProbe: {tcpSocket: {port: 22}, periodSeconds: 1}
        - name: launcher
          dependsOn: [{name: node, status: Ready}]
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - name: node
                      image: set-by-the-job
                      env:
                        - {name: PRTE_MCA_plm_ssh_args, value: -i /run/key -o ConnectionAttempts=10 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: ranks
  annotations: {trainyard.dev/cluster-selector: trainyard.dev/name=east}
spec:
  runtimeRef: {kind: TrainingRuntime, name: open-mpi}
  trainer:
    numNodes: 2
    image: localhost/trainyard-e2e/mpi:dev
    command: [sh, -c]
    args:
      # ssh refuses root a key with Trainer's mode, 0640.
      - install -m 600 /root/.ssh/id_rsa /run/key && mpirun --version && mpirun --allow-run-as-root sh -c 'echo "rank $OMPI_COMM_WORLD_RANK on `hostname`"'
