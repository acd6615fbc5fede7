package fleet

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Etcd connects to the cluster's storage. Close the client after use.
func (c *Cluster) Etcd(ctx context.Context) (*clientv3.Client, error) {
	return clientv3.New(clientv3.Config{Context: ctx, Endpoints: []string{c.etcdPort.http()}, Logger: zap.NewNop()})
}

// EtcdDir returns the directory of the cluster's storage.
func (c *Cluster) EtcdDir() string { return c.path("etcd") }

// Corrupt replaces text in a stored TrainJob or runtime, past the schema and every webhook.
func (c *Cluster) Corrupt(ctx context.Context, resource string, object client.Object, old, replacement string) error {
	etcd, err := c.Etcd(ctx)
	if err != nil {
		return err
	}
	defer etcd.Close()
	key := path.Join("/registry", trainerv1.GroupVersion.Group, resource, object.GetNamespace(), object.GetName())
	for {
		found, err := etcd.Get(ctx, key)
		if err != nil {
			return err
		} else if len(found.Kvs) == 0 || !bytes.Contains(found.Kvs[0].Value, []byte(old)) {
			return fmt.Errorf("%s on %s does not hold %s", key, c.Name, old)
		}
		written, err := etcd.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(key), "=", found.Kvs[0].ModRevision)).
			Then(clientv3.OpPut(key, strings.ReplaceAll(string(found.Kvs[0].Value), old, replacement))).Commit()
		if err != nil || written.Succeeded {
			return err
		}
	}
}

// StoreJobs writes TrainJobs with their statuses straight to storage, many times faster than the API server would.
func (c *Cluster) StoreJobs(ctx context.Context, count int, jobOf func(i int) *trainerv1.TrainJob) error {
	etcd, err := c.Etcd(ctx)
	if err != nil {
		return err
	}
	defer etcd.Close()
	for i := range count {
		job := jobOf(i)
		job.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))
		job.ResourceVersion = ""
		stored, err := json.Marshal(job)
		if err == nil {
			_, err = etcd.Put(ctx, path.Join("/registry", trainerv1.GroupVersion.Group, "trainjobs", job.Namespace, job.Name), string(stored))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
