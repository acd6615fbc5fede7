package hub

// What the hub's controller may do in its own cluster. The hub chart takes its rules from here.

// Jobs, their runtimes and their snapshots. Owning a snapshot takes the finalizers subresource.
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=trainjobs,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=trainjobs/status;trainjobs/finalizers,verbs=update
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=trainingruntimes;clustertrainingruntimes,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=list;create;patch

// The fleet, and what placement and propagation read. RBAC cannot select Secrets by label.
// +kubebuilder:rbac:groups=trainyard.dev,resources=workerclusters,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=trainyard.dev,resources=workerclusters/status,verbs=update
// +kubebuilder:rbac:groups="",resources=namespaces;secrets,verbs=get;list;watch
// +kubebuilder:rbac:groups=scheduling.k8s.io,resources=priorityclasses,verbs=get;list;watch
// +kubebuilder:rbac:groups=kueue.x-k8s.io,resources=workloads;workloadpriorityclasses,verbs=list;watch
// +kubebuilder:rbac:groups=kueue.x-k8s.io,resources=workloads,verbs=patch

// Recovery, in which an administrator can have a run brought back as a job.
// +kubebuilder:rbac:groups=trainyard.dev,resources=recoveries,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=trainyard.dev,resources=recoveries/status,verbs=update
// +kubebuilder:rbac:groups=trainer.kubeflow.org,resources=trainjobs;trainingruntimes,verbs=create

// Leader election, and looking for another TrainJob controller.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=list
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=trainyard-system

// Renewed tokens and its certificate, and the accounts under which workers dial it.
// +kubebuilder:rbac:groups="",resources=secrets,verbs=update,namespace=trainyard-system
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=list;watch,namespace=trainyard-system

// The CA bundles of its webhooks and its API.
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,verbs=get;list;watch
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=mutatingwebhookconfigurations;validatingwebhookconfigurations,resourceNames=trainyard-hub,verbs=update
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,verbs=get;list;watch
// +kubebuilder:rbac:groups=apiregistration.k8s.io,resources=apiservices,resourceNames=v1alpha1.logs.trainyard.dev,verbs=update

// Callers of the metrics and logs endpoints.
// +kubebuilder:rbac:groups=authentication.k8s.io,resources=tokenreviews,verbs=create
// +kubebuilder:rbac:groups=authorization.k8s.io,resources=subjectaccessreviews,verbs=create

// Writes through the gateway, which the chart can leave out. The hub may impersonate only itself.
// +kubebuilder:rbac:roleName=trainyard-hub-gateway,groups=trainer.kubeflow.org,resources=trainjobs,verbs=update;patch;deletecollection
// +kubebuilder:rbac:roleName=trainyard-hub-gateway,groups=authentication.k8s.io,resources=userextras/trainyard.dev/on-behalf-of,verbs=impersonate
// +kubebuilder:rbac:roleName=trainyard-hub-gateway,groups="",resources=serviceaccounts,resourceNames=trainyard-hub,verbs=impersonate,namespace=trainyard-system

// Nominating clusters for MultiKueue, which the chart grants only with multiKueue.dispatcher.
// +kubebuilder:rbac:roleName=trainyard-hub-multikueue,groups=kueue.x-k8s.io,resources=admissionchecks;multikueueconfigs;multikueueclusters,verbs=list;watch
// +kubebuilder:rbac:roleName=trainyard-hub-multikueue,groups=kueue.x-k8s.io,resources=workloads,verbs=get
// +kubebuilder:rbac:roleName=trainyard-hub-multikueue,groups=kueue.x-k8s.io,resources=workloads/status,verbs=patch

// Reading ClusterProfiles, which the chart grants only in clusterProfiles.namespace.
// +kubebuilder:rbac:roleName=trainyard-hub-profiles,groups=multicluster.x-k8s.io,resources=clusterprofiles,verbs=list;watch
