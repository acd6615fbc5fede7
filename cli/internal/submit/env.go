package submit

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// maxSweep bounds the jobs of one sweep.
const maxSweep = logsv1.MaxPlacements

// Variable reads NAME=VALUE, or NAME for the value that it has here.
func Variable(text string) (corev1.EnvVar, error) {
	name, value, given := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); len(validation.IsEnvVarName(name)) > 0 {
		return corev1.EnvVar{}, fmt.Errorf("%q cannot name a variable; write NAME=VALUE", name)
	}
	if !given {
		if value, given = os.LookupEnv(name); !given {
			return corev1.EnvVar{}, fmt.Errorf("%s is not set here; write %[1]s=VALUE", name)
		}
	}
	return corev1.EnvVar{Name: name, Value: literal(value, "$$")}, nil
}

// FromSecret reads NAME=SECRET/KEY, or SECRET for a variable of each of its keys.
func FromSecret(ctx context.Context, hub client.Reader, namespace, text string) (variables []corev1.EnvVar, _ error) {
	add := func(name, secret, key string) {
		variables = append(variables, corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Key: key},
		}})
	}
	if name, from, one := strings.Cut(text, "="); one {
		secret, key, _ := strings.Cut(from, "/")
		if len(validation.IsEnvVarName(name))+len(validation.IsDNS1123Subdomain(secret))+len(validation.IsConfigMapKey(key)) > 0 {
			// What was given may be the secret itself.
			return nil, errors.New("--secret takes a Secret's name, or NAME=SECRET/KEY")
		}
		add(name, secret, key)
		return variables, nil
	}
	var secret corev1.Secret
	if err := hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: text}, &secret); err != nil {
		return nil, fmt.Errorf("reading the keys of a Secret, which --secret NAME=SECRET/KEY does without: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		add(key, secret.Name, key)
	}
	return variables, nil
}

// SetEnv adds or replaces variables of a job that has a trainer.
func SetEnv(job *trainerv1.TrainJob, variables ...corev1.EnvVar) {
	for _, variable := range variables {
		env := &job.Spec.Trainer.Env
		if i := slices.IndexFunc(*env, func(old corev1.EnvVar) bool { return old.Name == variable.Name }); i >= 0 {
			(*env)[i] = variable
		} else {
			*env = append(*env, variable)
		}
	}
}

// Sweep has the variables of each of its jobs.
type Sweep [][]corev1.EnvVar

// ParseSweep makes every combination of axes such as LR=1e-3,3e-4. The last varies fastest.
func ParseSweep(axes []string) (Sweep, error) {
	sweep := Sweep{nil}
	for _, axis := range axes {
		name, list, _ := strings.Cut(axis, "=")
		var values []corev1.EnvVar
		for value := range strings.SplitSeq(list, ",") {
			variable, err := Variable(name + "=" + strings.TrimSpace(value))
			switch {
			case err != nil:
				return nil, err
			case slices.ContainsFunc(sweep[0], func(other corev1.EnvVar) bool { return other.Name == variable.Name }):
				return nil, fmt.Errorf("%s is swept twice; give all its values in one --sweep", variable.Name)
			case (len(values)+1)*len(sweep) > maxSweep:
				return nil, fmt.Errorf("a sweep may have %d jobs; split this one", maxSweep)
			case variable.Value != "" && !slices.Contains(values, variable):
				values = append(values, variable)
			}
		}
		if len(values) == 0 {
			return nil, fmt.Errorf("--sweep %s has no values; write %s=1,2,3", axis, name)
		}
		var longer Sweep
		for _, earlier := range sweep {
			for _, value := range values {
				longer = append(longer, append(slices.Clone(earlier), value))
			}
		}
		sweep = longer
	}
	return sweep, nil
}

// Jobs returns those of the sweep, which takes the job's name. Without axes there is only that job.
func (s Sweep) Jobs(like *trainerv1.TrainJob) (jobs []*trainerv1.TrainJob) {
	for i, variables := range s {
		job := like.DeepCopy()
		if jobs = append(jobs, job); len(variables) > 0 {
			job.Name = fmt.Sprintf("%s-%0*d", like.Name, len(strconv.Itoa(len(s))), i+1)
			metav1.SetMetaDataLabel(&job.ObjectMeta, api.LabelSweep, like.Name)
			SetEnv(job, variables...)
		}
	}
	return jobs
}
