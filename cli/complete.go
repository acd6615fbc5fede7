package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// completionTimeout keeps a dead hub from hanging the shell.
const completionTimeout = 5 * time.Second

func completeFlag(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	utilruntime.Must(command.RegisterFlagCompletionFunc(name, complete))
}

// firstOnly completes a command's first argument, and offers the words given for its second.
func firstOnly(complete cobra.CompletionFunc, second ...string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		switch len(args) {
		case 0:
			return complete(command, args, prefix)
		case 1:
			return matching(second, prefix)
		}
		return matching(nil, prefix)
	}
}

func matching(names []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, prefix) }),
		cobra.ShellCompDirectiveNoFileComp
}

func (s *session) completeContexts(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	// A completion has nowhere to report an error, so it offers nothing.
	file, _ := s.flags.ToRawKubeConfigLoader().RawConfig()
	return matching(slices.Sorted(maps.Keys(file.Contexts)), prefix)
}

func (s *session) completeJobs(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return matching(s.names(command.Context(), trainerv1.GroupVersion.WithKind("TrainJobList")), prefix)
}

func (s *session) completeClusters(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return matching(s.names(command.Context(), yardv1.GroupVersion.WithKind("WorkerClusterList")), prefix)
}

func (s *session) completeNamespaces(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
	return matching(s.names(command.Context(), corev1.SchemeGroupVersion.WithKind("NamespaceList")), prefix)
}

func (s *session) names(ctx context.Context, kind schema.GroupVersionKind) []string {
	*s.flags.Timeout = completionTimeout.String()
	hub, err := s.hub()
	if err != nil {
		return nil
	}
	namespace, err := s.namespace()
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind)
	if err != nil || hub.List(ctx, &list, client.InNamespace(namespace)) != nil {
		return nil
	}
	var names []string
	for i := range list.Items {
		names = append(names, list.Items[i].Name)
	}
	return names
}
