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

// Store writes objects, with their statuses, straight to storage, many times faster than the API
// server would. The folder is theirs under /registry, such as pods or trainer.kubeflow.org/trainjobs.
func (c *Cluster) Store(ctx context.Context, folder string, count int, objectOf func(i int) client.Object) error {
	etcd, err := c.Etcd(ctx)
	if err != nil {
		return err
	}
	defer etcd.Close()
	var batch []clientv3.Op
	for i := range count {
		object := objectOf(i)
		kind, err := c.Client.GroupVersionKindFor(object)
		if err != nil {
			return err
		}
		object.GetObjectKind().SetGroupVersionKind(kind)
		object.SetResourceVersion("")
		stored, err := json.Marshal(object)
		if err != nil {
			return err
		}
		if batch = append(batch, clientv3.OpPut(path.Join("/registry", folder, object.GetNamespace(), object.GetName()), string(stored))); len(batch) == 50 || i == count-1 {
			if _, err := etcd.Txn(ctx).Then(batch...).Commit(); err != nil {
				return err
			}
			batch = nil
		}
	}
	return nil
}

// JobsFolder is that of TrainJobs, for Store.
const JobsFolder = "trainer.kubeflow.org/trainjobs"
