package progress

import (
	"bytes"
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/render"
)

const (
	caCheckPeriod = 10 * time.Second
	caPageSize    = 500
)

// CARefresher gives existing jobs the server's CA whenever that changes, so that a week-long job
// can still report after a renewal.
type CARefresher struct {
	Client client.Client
	Live   client.Reader
	CA     func() []byte
}

// Start implements manager.Runnable.
func (r *CARefresher) Start(ctx context.Context) error {
	var spread []byte
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ca := r.CA()
		if len(ca) == 0 || bytes.Equal(ca, spread) {
			return
		}
		if err := r.spread(ctx, string(ca)); err != nil {
			log.FromContext(ctx).Error(err, "Cannot give jobs the new CA yet")
			return
		}
		spread = ca
	}, caCheckPeriod)
	return nil
}

// spread goes on past a ConfigMap that refuses, which anyone in its namespace can bring about.
func (r *CARefresher) spread(ctx context.Context, ca string) (errs error) {
	for next := ""; ; {
		var page corev1.ConfigMapList
		if err := r.Live.List(ctx, &page, client.HasLabels{api.LabelProgressCA}, client.Limit(caPageSize), client.Continue(next)); err != nil {
			return err
		}
		for i := range page.Items {
			if configMap := &page.Items[i]; configMap.Data[render.CAKey] != ca {
				configMap.Data = map[string]string{render.CAKey: ca}
				errs = cmp.Or(errs, client.IgnoreNotFound(r.Client.Update(ctx, configMap)))
			}
		}
		if next = page.Continue; next == "" {
			return errs
		}
	}
}
