apiVersion: v2
name: trainyard-hub
description: Accepts Kubeflow TrainJobs and runs each on one of a fleet of worker clusters.
type: application
# `make dist` replaces both versions with the release's.
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy and webhook match conditions are stable from 1.30.
kubeVersion: ">=1.30.0-0"
home: https://github.com/trainyard-dev/trainyard
keywords: [kubeflow, trainjob, multicluster]
dependencies:
  - name: trainyard-common
    version: 0.1.0
