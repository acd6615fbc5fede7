# A runtime that says everything, and a job that only names it.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: two-nodes
spec:
  mlPolicy: {numNodes: 2, torch: {}}
  template:
    spec:
      replicatedJobs:
        - name: node
          template:
            metadata:
              labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
            spec:
              template:
                spec:
                  restartPolicy: Never
                  containers:
                    - name: node
                      image: localhost/trainyard-e2e/pytorch:dev
                      command: [torchrun, --no-python, python, -c]
                      args:
                        - |
                          import torch, torch.distributed as dist
                          dist.init_process_group("gloo")
                          model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1, bias=False))
                          optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
                          # Alone, rank 0 would learn 1 and rank 1 would learn 3.
                          for _ in range(50):
                              optimizer.zero_grad()
                              ((model(torch.ones(1)) - (1 + 2 * dist.get_rank())) ** 2).sum().backward()
                              optimizer.step()
                          print(f"{dist.get_world_size()} ranks learnt {model.module.weight.item():.2f}")
                          dist.destroy_process_group()
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: bare
  annotations: {trainyard.dev/cluster-selector: trainyard.dev/name=east}
spec:
  runtimeRef: {kind: TrainingRuntime, name: two-nodes}
