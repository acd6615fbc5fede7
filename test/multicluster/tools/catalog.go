// Package tools gets the pinned programs that the local fleet and the Makefile run.
//
// A tool is fetched or built on first use and kept, by version, in the user's cache directory, so
// every checkout on a machine shares it. Versions built from source are pinned by the modules
// under hack/tools; versions from conda-forge are pinned here.
package tools

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Tool names a pinned program.
type Tool string

// The pinned tools.
const (
	Actionlint        Tool = "actionlint"
	APIServer         Tool = "kube-apiserver"
	ControllerGen     Tool = "controller-gen"
	ControllerManager Tool = "kube-controller-manager"
	Etcd              Tool = "etcd"
	GolangciLint      Tool = "golangci-lint"
	Helm              Tool = "helm"
	JobSet            Tool = "jobset"
	Kind              Tool = "kind"
	Kubectl           Tool = "kubectl"
	Kueue             Tool = "kueue"
	KWOK              Tool = "kwok"
	Scheduler         Tool = "kube-scheduler"
	Trainer           Tool = "trainer"
	Weed              Tool = "weed"
)

// source says where a tool comes from.
type source struct {
	pinnedIn string // The directory under hack/tools whose go.mod pins the module.
	module   string
	command  string // The main package, relative to the module.
	conda    string // "package=version" on conda-forge, for tools that are slow to build.
}

const (
	kubernetesModule = "k8s.io/kubernetes"
	condaServer      = "kubernetes-server=1.34.3"
	condaClient      = "kubernetes-client=1.34.3"
)

var catalog = map[Tool]source{
	Actionlint:        {"actionlint", "github.com/rhysd/actionlint", "cmd/actionlint", "actionlint=1.7.12"},
	APIServer:         {"kubernetes", kubernetesModule, "cmd/kube-apiserver", condaServer},
	ControllerGen:     {"controllers", "sigs.k8s.io/controller-tools", "cmd/controller-gen", ""},
	ControllerManager: {"kubernetes", kubernetesModule, "cmd/kube-controller-manager", condaServer},
	Etcd:              {"etcd", "go.etcd.io/etcd/server/v3", "", ""},
	GolangciLint:      {"golangci-lint", "github.com/golangci/golangci-lint/v2", "cmd/golangci-lint", "golangci-lint=2.12.2"},
	Helm:              {"helm", "helm.sh/helm/v4", "cmd/helm", "kubernetes-helm=4.2.0"},
	JobSet:            {"controllers", "sigs.k8s.io/jobset", "", ""},
	Kind:              {"kind", "sigs.k8s.io/kind", "", ""},
	Kubectl:           {"kubernetes", kubernetesModule, "cmd/kubectl", condaClient},
	Kueue:             {"kueue", "sigs.k8s.io/kueue", "cmd/kueue", ""},
	KWOK:              {"kwok", "sigs.k8s.io/kwok", "cmd/kwok", ""},
	Scheduler:         {"kubernetes", kubernetesModule, "cmd/kube-scheduler", condaServer},
	Trainer:           {"controllers", "github.com/kubeflow/trainer/v2", "cmd/trainer-controller-manager", ""},
	Weed:              {conda: "seaweedfs=4.18"},
}

// Names lists every tool, sorted.
func Names() []string {
	var names []string
	for tool := range maps.Keys(catalog) {
		names = append(names, string(tool))
	}
	slices.Sort(names)
	return names
}

func (t Tool) source() (source, error) {
	src, ok := catalog[t]
	if !ok {
		return source{}, fmt.Errorf("unknown tool %q: choose one of %s", t, strings.Join(Names(), ", "))
	}
	return src, nil
}
