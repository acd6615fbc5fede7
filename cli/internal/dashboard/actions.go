package dashboard

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/control"
	"github.com/trainyard-dev/trainyard/cli/internal/submit"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// action is something to do to a job. One with a Loss is confirmed first.
type action struct {
	Path, Title, Loss string
	verb              string
	applies           func(*trainerv1.TrainJob) bool
}

func unfinished(job *trainerv1.TrainJob) bool { return !lifecycle.Finished(job) }

func askedToMove(job *trainerv1.TrainJob) bool {
	chosen, _ := settings.Of(job, nil)
	return lifecycle.IsPlaced(job) && chosen.Move.CopyUID == job.Status.Placement.CopyUID
}

var actions = []action{
	{"suspend", "Suspend", "Its pods stop, and all work since its last checkpoint is lost. It keeps its cluster and its volumes.", "patch",
		func(job *trainerv1.TrainJob) bool { return unfinished(job) && !control.Suspended(job) }},
	{"resume", "Resume", "", "patch", func(job *trainerv1.TrainJob) bool { return unfinished(job) && control.Suspended(job) }},
	{"move", "Move", "Once the other cluster has room, its pods stop and it starts anew there. Its own volumes are deleted, as are its logs unless they are archived.", "patch",
		func(job *trainerv1.TrainJob) bool {
			return unfinished(job) && lifecycle.IsPlaced(job) && !askedToMove(job)
		}},
	{"stay", "Cancel the move", "", "patch", func(job *trainerv1.TrainJob) bool { return unfinished(job) && askedToMove(job) }},
	{"rerun", "Rerun", "", "create", func(*trainerv1.TrainJob) bool { return true }},
	{"delete", "Delete", "Its pods and its own volumes are deleted, as are its logs unless they are archived. This cannot be undone.", "delete",
		func(*trainerv1.TrainJob) bool { return true }},
}

// actionsOn returns those that apply, and that the user may take. A job that is gone can only be made anew.
func (s *Server) actionsOn(ctx context.Context, job *trainerv1.TrainJob, gone bool) (offered []action, _ error) {
	for _, a := range actions {
		name := job.Name
		if a.verb == "create" {
			name = ""
		} else if gone || !a.applies(job) {
			continue
		}
		if allowed, err := s.access.onJobs(ctx, a.verb, job.Namespace, name); err != nil {
			return nil, err
		} else if allowed {
			offered = append(offered, a)
		}
	}
	return offered, nil
}

var errReplaced = errors.New("another job has taken this name since the page was shown, so nothing was done; look at it first")

type confirmation struct {
	action
	Job     *trainerv1.TrainJob
	Targets []yardv1.WorkerCluster
}

func (s *Server) confirm(ctx context.Context, v *visit) (*confirmation, error) {
	job, err := s.hub.Job(ctx, v.key())
	if err != nil {
		return nil, err
	} else if string(job.UID) != v.Query.Get("uid") {
		return nil, errReplaced
	}
	offered, err := s.actionsOn(ctx, job, false)
	i := slices.IndexFunc(offered, func(a action) bool { return a.Path == v.request.PathValue("action") })
	if err != nil {
		return nil, err
	} else if i < 0 {
		return nil, fmt.Errorf("you cannot do that to job %s as it is now; go back to its page", job.Name)
	}
	c := &confirmation{action: offered[i], Job: job}
	if c.Path == "move" {
		clusters, err := s.hub.WorkerClusters(ctx, job.Namespace)
		if err != nil {
			return nil, err
		}
		c.Targets = slices.DeleteFunc(clusters.Items, func(to yardv1.WorkerCluster) bool { return to.Name == job.Status.Placement.Cluster })
	}
	return c, nil
}

// outcome is what came of an action.
type outcome struct {
	Text   string
	Failed bool
}

// act runs an action, and sends the browser to the path that it returns, to read the outcome there.
func (s *Server) act(do func(context.Context, *visit) (next, said string, err error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), loadTimeout)
		defer cancel()
		v, key := visitOf(r), rand.Text()
		next, said, err := do(ctx, v)
		id := ""
		if err != nil {
			said, id = sentence(err.Error()), v.Query.Get("id")
		}
		s.outcomes.Store(key, outcome{said, err != nil})
		http.Redirect(w, r, "/"+s.guard.token+"/"+v.To(next, "done", key, "id", id), http.StatusSeeOther)
	})
}

func (s *Server) changeJob(ctx context.Context, v *visit) (next, said string, _ error) {
	next = jobPath(v.Namespace, v.key().Name)
	job, _, err := s.hub.JobOrRecord(ctx, v.key(), v.Query.Get("id"))
	if err != nil {
		return next, "", err
	} else if string(job.UID) != v.Query.Get("uid") {
		return next, "", errReplaced
	}
	switch what := v.request.PathValue("action"); what {
	case "suspend", "resume":
		said, err = control.Suspend(ctx, s.hub, job, what == "suspend")
	case "move":
		said, err = control.Move(ctx, s.hub, job, v.request.PostFormValue("to"))
	case "stay":
		said, err = control.CancelMove(ctx, s.hub, job)
	case "delete":
		if err = s.hub.Delete(ctx, job, client.Preconditions{UID: &job.UID}); err == nil {
			next, said = "jobs", fmt.Sprintf("Job %s is deleted.", job.Name)
		}
	case "rerun":
		again, parts, failure := submit.Rerun(ctx, s.hub, job)
		if err = failure; err == nil {
			err = submit.Send(ctx, s.hub, parts, []*trainerv1.TrainJob{again}, func(*trainerv1.TrainJob) error { return nil })
		}
		if err == nil {
			next, said = jobPath(again.Namespace, again.Name), fmt.Sprintf("Submitted job %s, a rerun of %s.", again.Name, job.Name)
		}
	default:
		err = errors.New("there is no such action")
	}
	return next, said, err
}

func (s *Server) changeCluster(ctx context.Context, v *visit) (next, said string, _ error) {
	to, known := map[string]yardv1.Scheduling{
		"cordon": yardv1.SchedulingCordoned, "uncordon": yardv1.SchedulingOpen, "drain": yardv1.SchedulingDraining,
	}[v.request.PathValue("action")]
	if !known {
		return "fleet", "", errors.New("there is no such action")
	}
	cluster, err := s.hub.WorkerCluster(ctx, v.request.PathValue("cluster"))
	if err == nil {
		said, err = control.Schedule(ctx, s.hub, cluster, to)
	}
	return "fleet", said, err
}

func (s *Server) drainPlan(ctx context.Context, v *visit) (control.DrainPlan, error) {
	cluster, err := s.hub.WorkerCluster(ctx, v.request.PathValue("cluster"))
	if err != nil {
		return control.DrainPlan{}, err
	}
	plan, err := control.PlanDrain(ctx, s.hub, cluster.Name)
	return plan, errors.Join(err, ctx.Err())
}
