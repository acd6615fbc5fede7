# The life of simulated pods and nodes, as KWOK stages. nodes.go describes the variables.

# A pod with a waiting reason never starts.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-wait
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.deletionTimestamp', operator: DoesNotExist}
      - jq: {key: '.status.containerStatuses', operator: DoesNotExist}
      - jq: {key: '[.spec.containers[].env[]? | select(.name == "FLEET_WAITING_REASON") | .value] | last | select(. != "")', operator: Exists}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          {{ $env := dict }}
          {{ range .spec.containers }}{{ range .env }}{{ $_ := set $env .name (or .value "") }}{{ end }}{{ end }}
          startTime: {{ Now | Quote }}
          conditions:
          - {type: Initialized, status: "True", lastTransitionTime: {{ Now | Quote }}}
          - {type: Ready, status: "False", reason: ContainersNotReady, lastTransitionTime: {{ Now | Quote }}}
          containerStatuses:
          {{ range .spec.containers }}
          - name: {{ .name | Quote }}
            image: {{ .image | Quote }}
            ready: false
            restartCount: 0
            state:
              waiting:
                reason: {{ $env.FLEET_WAITING_REASON | Quote }}
                message: {{ printf "simulated %s for image %s" $env.FLEET_WAITING_REASON .image | Quote }}
          {{ end }}
---
# A node may turn a pod away, as a kubelet with a broken device plugin does.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-reject
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.deletionTimestamp', operator: DoesNotExist}
      - jq: {key: '.status.phase', operator: In, values: [Pending]}
      - jq: {key: '.spec.nodeName as $node | [.spec.containers[].env[]? | select(.name == "FLEET_REJECTED_ON") | .value] | last | select(. != null and . != "") | . as $prefix | select($node | startswith($prefix))', operator: Exists}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          phase: Failed
          reason: UnexpectedAdmissionError
          message: "Pod was rejected: simulated failure to allocate devices"
          startTime: {{ Now | Quote }}
---
# Any other pod starts at once, its init containers having succeeded.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-start
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.deletionTimestamp', operator: DoesNotExist}
      - jq: {key: '.status.phase', operator: In, values: [Pending]}
      - jq: {key: '[.spec.containers[].env[]? | select(.name == "FLEET_WAITING_REASON") | .value] | last | select(. != "")', operator: DoesNotExist}
      - jq: {key: '.spec.nodeName as $node | [.spec.containers[].env[]? | select(.name == "FLEET_REJECTED_ON") | .value] | last | select(. != null and . != "") | . as $prefix | select($node | startswith($prefix))', operator: DoesNotExist}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          {{ $env := dict }}
          {{ range .spec.containers }}{{ range .env }}{{ $_ := set $env .name (or .value "") }}{{ end }}{{ end }}
          {{ $ready := not (has (lower (get $env "FLEET_NEVER_READY")) (list "true" "1")) }}
          {{ $now := Now | Quote }}
          phase: Running
          startTime: {{ $now }}
          podIP: {{ PodIPWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace | Quote }}
          conditions:
          - {type: Initialized, status: "True", lastTransitionTime: {{ $now }}}
          {{ range list "ContainersReady" "Ready" }}
          - {type: {{ . }}, status: "{{ ternary "True" "False" $ready }}", lastTransitionTime: {{ $now }}}
          {{ end }}
          initContainerStatuses:
          {{ range .spec.initContainers }}
          - name: {{ .name | Quote }}
            image: {{ .image | Quote }}
            ready: true
            restartCount: 0
            state:
              terminated: {exitCode: 0, reason: Completed, startedAt: {{ $now }}, finishedAt: {{ $now }}}
          {{ end }}
          containerStatuses:
          {{ range .spec.containers }}
          - name: {{ .name | Quote }}
            image: {{ .image | Quote }}
            ready: {{ $ready }}
            started: true
            restartCount: 0
            state:
              running: {startedAt: {{ $now }}}
          {{ end }}
---
# A running pod exits when its time is up.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-exit
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.deletionTimestamp', operator: DoesNotExist}
      - jq: {key: '.status.phase', operator: In, values: [Running]}
  delay:
    durationMilliseconds: 3000
    durationFrom:
      jq: {expression: '[.spec.containers[].env[]? | select(.name == "FLEET_RUN_SECONDS") | .value] | last | select(.) + "s"'}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          {{ $env := dict }}
          {{ range .spec.containers }}{{ range .env }}{{ $_ := set $env .name (or .value "") }}{{ end }}{{ end }}
          {{ $code := get $env "FLEET_EXIT_CODE" | float64 | int }}
          {{ $reason := get $env "FLEET_EXIT_REASON" | default (ternary "Completed" "Error" (eq $code 0)) }}
          {{ $now := Now | Quote }}
          phase: {{ ternary "Succeeded" "Failed" (eq $code 0) }}
          conditions:
          - {type: ContainersReady, status: "False", lastTransitionTime: {{ $now }}}
          - {type: Ready, status: "False", lastTransitionTime: {{ $now }}}
          containerStatuses:
          {{ range .status.containerStatuses }}
          - name: {{ .name | Quote }}
            image: {{ .image | Quote }}
            ready: false
            restartCount: 0
            state:
              terminated:
                exitCode: {{ $code }}
                reason: {{ $reason | Quote }}
                startedAt: {{ $.status.startTime | Quote }}
                finishedAt: {{ $now }}
          {{ end }}
---
# A deleted pod fails first, as under a kubelet, with the exit code of SIGTERM.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-stop
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.deletionTimestamp', operator: Exists}
      - jq: {key: '.status.phase', operator: In, values: [Pending, Running]}
  delay:
    durationMilliseconds: 0
    durationFrom:
      jq: {expression: '[.spec.containers[].env[]? | select(.name == "FLEET_STOP_SECONDS") | .value] | last | select(.) + "s"'}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          {{ $now := Now | Quote }}
          phase: Failed
          conditions:
          - {type: ContainersReady, status: "False", lastTransitionTime: {{ $now }}}
          - {type: Ready, status: "False", lastTransitionTime: {{ $now }}}
          containerStatuses:
          {{ range .status.containerStatuses }}
          - name: {{ .name | Quote }}
            image: {{ .image | Quote }}
            ready: false
            restartCount: 0
            state:
              terminated: {exitCode: 143, reason: Error, finishedAt: {{ $now }}}
          {{ end }}
---
# Then it goes, once its finalizers allow.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-remove
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.deletionTimestamp', operator: Exists}
      - jq: {key: '.status.phase', operator: In, values: [Succeeded, Failed]}
      - jq: {key: '.metadata.deletionGracePeriodSeconds | select(. > 0)', operator: Exists}
  steps:
    - delete: true
---
# An API server that dies halfway through a deletion leaves a pod that only its kubelet would remove.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-remove-late
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - jq: {key: '.metadata.deletionGracePeriodSeconds | select(. == 0)', operator: Exists}
      - jq: {key: '.status.phase', operator: In, values: [Succeeded, Failed]}
      - jq: {key: '.metadata.finalizers', operator: DoesNotExist}
  delay: {durationMilliseconds: 2000}
  steps:
    - delete: true
---
# A node created without conditions becomes Ready. KWOK ignores all pods unless it has a node stage.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: node-start
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - jq: {key: '.status.conditions', operator: DoesNotExist}
  steps:
    - patch:
        subresource: status
        root: status
        type: strategic
        template: |
          conditions:
          - {type: Ready, status: "True", reason: Simulated, lastHeartbeatTime: {{ Now | Quote }}, lastTransitionTime: {{ Now | Quote }}}
