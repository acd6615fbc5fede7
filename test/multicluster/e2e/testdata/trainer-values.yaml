jobset:
  image: {repository: localhost/jobset, tag: e2e, pullPolicy: Never}
  controller:
    resources:
      requests: {cpu: 10m}
