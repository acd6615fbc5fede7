package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

var marks = []string{api.AnnotationJobUID, api.AnnotationAttempt, api.AnnotationHold, api.AnnotationFenceAfter, api.AnnotationSharedOwners, api.AnnotationHubPatches, api.AnnotationHideOutput, api.AnnotationInheritedJobSet}

func isSetting(key string) bool { return slices.Contains(settings.Keys, key) }

// checkAnnotations refuses what would otherwise be silently ignored.
func checkAnnotations(annotations map[string]string, isCopy bool) field.ErrorList {
	var errs field.ErrorList
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		path := field.NewPath("metadata", "annotations").Key(key)
		switch {
		case isSetting(key):
			if err := new(settings.Settings).Set(key, annotations[key]); err != nil {
				errs = append(errs, field.Invalid(path, annotations[key], err.Error()))
			}
		case slices.Contains(marks, key):
			if !isCopy {
				errs = append(errs, field.Forbidden(path, "is set by the hub on the copy of a job; remove it"))
			}
		case key == api.AnnotationSubmittedBy:
		case looksLikeOurs(key):
			errs = append(errs, field.Forbidden(path, fmt.Sprintf("is not one of Trainyard's annotations, which are %s", strings.Join(settings.Keys, ", "))))
		}
	}
	return errs
}

func checkRuntimeAnnotations(annotations map[string]string) field.ErrorList {
	errs := checkAnnotations(annotations, false)
	for _, key := range settings.Keys {
		if _, set := annotations[key]; set && settings.OnlyOnJobs(key) {
			errs = append(errs, field.Forbidden(field.NewPath("metadata", "annotations").Key(key), "applies only to a job; remove it"))
		}
	}
	return errs
}

// looksLikeOurs also catches a known name under a near miss of the prefix, such as trainyard.io/.
func looksLikeOurs(key string) bool {
	prefix, name, _ := strings.Cut(strings.ToLower(key), "/")
	return prefix+"/" == api.Prefix || strings.HasPrefix(prefix, "trainyard") && isSetting(api.Prefix+name)
}
