package worker

// What the worker's controller may do. The worker chart takes its rules from here.

// Jobs and their runtimes. Owning objects takes the finalizers subresource.
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=trainjobs,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=trainjobs/status;trainjobs/finalizers,verbs=update
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=trainingruntimes,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=clustertrainingruntimes,verbs=get;list;watch

// Beside a hub, the same for its copies.
// +kubebuilder:rbac:groups=trainyard.dev,resources=trainjobcopies,verbs=get;list;watch
// +kubebuilder:rbac:groups=trainyard.dev,resources=trainjobcopies/status,verbs=update

// What a job is built from, and what its pods need.
// +kubebuilder:rbac:groups=jobset.x-k8s.io,resources=jobsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=batch,resources=jobs,verbs=list;watch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;create
// +kubebuilder:rbac:groups="",resources=serviceaccounts;persistentvolumeclaims,verbs=get
// +kubebuilder:rbac:groups=scheduling.x-k8s.io;scheduling.volcano.sh,resources=podgroups,verbs=get;create;delete
// +kubebuilder:rbac:groups=scheduling.k8s.io,resources=priorityclasses,verbs=get;list;watch
// +kubebuilder:rbac:groups=node.k8s.io,resources=runtimeclasses,verbs=get;list;watch
// +kubebuilder:rbac:groups=resource.k8s.io,resources=resourceclaims;resourceclaimtemplates,verbs=get;list;watch
// +kubebuilder:rbac:groups=kueue.x-k8s.io,resources=workloads,verbs=list;watch;patch

// Diagnosis and the report.
// +kubebuilder:rbac:groups="",resources=pods;nodes;namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=limitranges;resourcequotas,verbs=list;watch
// +kubebuilder:rbac:groups=resource.k8s.io,resources=deviceclasses;resourceslices,verbs=list;watch
// +kubebuilder:rbac:groups="",resources=events,verbs=list;watch;create;patch
// +kubebuilder:rbac:groups=kueue.x-k8s.io,resources=localqueues;clusterqueues;resourceflavors,verbs=list;watch
// +kubebuilder:rbac:groups=trainyard.dev,resources=workerreports,verbs=get;create;update

// The last output of a failed container, and the archive.
// +kubebuilder:rbac:groups="",resources=pods/log,verbs=get

// Opening a labelled namespace to the hub.
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,verbs=create
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=rolebindings,resourceNames=trainyard-hub-access,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterroles,resourceNames=trainyard-hub-access,verbs=bind

// Leader election, the hubs' Leases, and looking for another TrainJob controller.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;watch;create;update,namespace=trainyard-system

// Certificates.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=list;watch,namespace=trainyard-system
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=trainyard-worker-cert,verbs=update,namespace=trainyard-system
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,verbs=get;list;watch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,resourceNames=trainyard-worker,verbs=update

// The tunnel: the worker's own credential for the hub, and the hub's first for the worker.
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=trainyard-hub-link-tunnel,verbs=update,namespace=trainyard-system
// +kubebuilder:rbac:groups="",resources=serviceaccounts/token,resourceNames=trainyard-hub-link,verbs=create,namespace=trainyard-system

// Callers of the metrics and progress endpoints.
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// What the hub's credential may do anywhere on the worker: watch, and renew its Lease and itself.
// +kubebuilder:rbac:roleName=trainyard-hub-link,groups=trainer.kubeflow.org,resources=trainjobs,verbs=get;list;watch
// +kubebuilder:rbac:roleName=trainyard-hub-link,groups=trainyard.dev,resources=workerreports;trainjobcopies,verbs=get;list;watch
// +kubebuilder:rbac:roleName=trainyard-hub-link,groups="",resources=namespaces,resourceNames=kube-system,verbs=get
// +kubebuilder:rbac:roleName=trainyard-hub-link,groups=coordination.k8s.io,resources=leases,verbs=create;patch,namespace=trainyard-system
// +kubebuilder:rbac:roleName=trainyard-hub-link,groups="",resources=serviceaccounts/token,resourceNames=trainyard-hub-link,verbs=create,namespace=trainyard-system

// What the hub's credential may do in a namespace that is open to it.
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups=trainer.kubeflow.org,resources=trainjobs,verbs=create;patch;delete
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups=trainyard.dev,resources=trainjobcopies,verbs=create;patch;delete
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups=trainer.kubeflow.org,resources=trainingruntimes,verbs=get;create
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups="",resources=secrets;configmaps,verbs=get;create;update;delete
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups=jobset.x-k8s.io,resources=jobsets,verbs=get
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups="",resources=pods,verbs=get;list;watch
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups="",resources=pods/log,verbs=get
// +kubebuilder:rbac:roleName=trainyard-hub-access,groups="",resources=events;persistentvolumeclaims,verbs=list
