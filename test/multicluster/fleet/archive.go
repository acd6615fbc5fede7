package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// ArchiveBucket is the archive's bucket, and ArchiveAdmin a user who may do anything with it.
const ArchiveBucket, ArchiveAdmin = "trainyard", "admin"

// Archive is an S3 server. With micromamba it is SeaweedFS, where each cluster has the policy in
// examples/archive. Without, it is gofakes3, which checks no key and keeps its objects in memory.
type Archive struct {
	// Endpoint is its URL.
	Endpoint string

	dir, address string
	ports        portPool
	secret       string
	weed         *Process
	objects      *s3mem.Backend
	fake         *http.Server
}

// NewArchive prepares a server that keeps its state in dir and listens on host.
func NewArchive(ctx context.Context, dir, host string) (*Archive, error) {
	a := &Archive{dir: dir, secret: rand.Text()}
	var s3, s3RPC, master, masterRPC, volume, volumeRPC, filer, filerRPC port
	if err := errors.Join(a.ports.take(&s3, &s3RPC, &master, &masterRPC, &volume, &volumeRPC, &filer, &filerRPC), os.MkdirAll(filepath.Join(dir, "data"), 0o700)); err != nil {
		return nil, err
	}
	a.address = net.JoinHostPort(host, s3.String())
	a.Endpoint = "http://" + a.address
	program, err := tools.Path(ctx, tools.Weed)
	if errors.Is(err, tools.ErrNeedsMicromamba) {
		a.objects = s3mem.New()
		return a, a.objects.CreateBucket(ArchiveBucket)
	}
	a.weed = &Process{
		Component: "weed", cluster: "the archive", program: program, LogPath: filepath.Join(dir, "weed.log"), env: []string{"HOME=" + dir}, ready: a.takesWrites,
		args: []string{
			"-logdir=" + dir, "server", "-dir=" + filepath.Join(dir, "data"), "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false", "-master.volumeSizeLimitMB=256", "-volume.max=100",
			"-master.port=" + master.String(), "-master.port.grpc=" + masterRPC.String(), "-volume.port=" + volume.String(), "-volume.port.grpc=" + volumeRPC.String(),
			"-filer.port=" + filer.String(), "-filer.port.grpc=" + filerRPC.String(),
			// With its IAM API on, it ignores the policies in the file.
			"-s3", "-s3.iam=false", "-s3.ip.bind=" + host, "-s3.port=" + s3.String(), "-s3.port.grpc=" + s3RPC.String(), "-s3.port.iceberg=0", "-s3.config=" + filepath.Join(dir, "users.json"),
		},
	}
	return a, err
}

// Real tells whether the server checks keys and policies.
func (a *Archive) Real() bool { return a.weed != nil }

// Keys writes a user's keys as a Secret would be mounted, and returns the directory.
func (a *Archive) Keys(user string) (string, error) {
	dir := filepath.Join(a.dir, "keys", user)
	return dir, errors.Join(os.MkdirAll(dir, 0o700),
		os.WriteFile(filepath.Join(dir, objectstore.AccessKeyFile), []byte(user), 0o600), os.WriteFile(filepath.Join(dir, objectstore.SecretKeyFile), []byte(a.secret+user), 0o600))
}

// Store returns the bucket as a user sees it.
func (a *Archive) Store(user string) (*objectstore.Store, error) {
	keys, err := a.Keys(user)
	if err != nil {
		return nil, err
	}
	return objectstore.New(objectstore.Options{Endpoint: a.Endpoint, Bucket: ArchiveBucket, CredentialsDir: keys})
}

// Admit makes users of the hub and of these workers, by name and identity, from the next Start.
func (a *Archive) Admit(workers map[string]types.UID) error {
	type key struct {
		AccessKey string `json:"accessKey"`
		SecretKey string `json:"secretKey"`
	}
	type identity struct {
		Name        string   `json:"name"`
		Credentials []key    `json:"credentials"`
		Actions     []string `json:"actions,omitempty"`
		PolicyNames []string `json:"policyNames,omitempty"`
	}
	type policy struct {
		Name    string `json:"name"`
		Content string `json:"content"`
	}
	var config struct {
		Identities []identity `json:"identities"`
		Policies   []policy   `json:"policies"`
	}
	config.Identities = []identity{{Name: ArchiveAdmin, Credentials: []key{{ArchiveAdmin, a.secret + ArchiveAdmin}}, Actions: []string{"Admin"}}}
	root, err := tools.Root()
	add := func(user string, role role, id types.UID) {
		text, readErr := os.ReadFile(filepath.Join(root, "examples", "archive", string(role)+"-policy.json"))
		err = errors.Join(err, readErr)
		config.Identities = append(config.Identities, identity{Name: user, Credentials: []key{{user, a.secret + user}}, PolicyNames: []string{user}})
		config.Policies = append(config.Policies, policy{user, strings.NewReplacer("BUCKET", ArchiveBucket, "CLUSTER-ID", string(id)).Replace(string(text))})
	}
	add(HubName, hubRole, "")
	for name, id := range workers {
		add(name, workerRole, id)
	}
	text, encodeErr := json.Marshal(config)
	return errors.Join(err, encodeErr, os.WriteFile(filepath.Join(a.dir, "users.json"), text, 0o600))
}

// Start starts the server, unless it is running.
func (a *Archive) Start(ctx context.Context) error {
	if a.Real() {
		return a.weed.Start(ctx)
	} else if a.fake != nil {
		return nil
	}
	listener, err := net.Listen("tcp", a.address)
	if err != nil {
		return fmt.Errorf("starting the archive: %w", err)
	}
	server := &http.Server{Handler: gofakes3.New(a.objects).Server()}
	a.fake = server
	go func() { _ = server.Serve(listener) }() // Ends with Close.
	return nil
}

// Stop kills the server. Its objects stay.
func (a *Archive) Stop() {
	if a.Real() {
		a.weed.Stop()
	} else if a.fake != nil {
		_ = a.fake.Close()
		a.fake = nil
	}
}

// Close stops the server for good.
func (a *Archive) Close() {
	a.Stop()
	a.ports.release()
}

func (a *Archive) takesWrites(ctx context.Context) error {
	client, err := minio.New(a.address, &minio.Options{Creds: credentials.NewStaticV4(ArchiveAdmin, a.secret+ArchiveAdmin, ""), Region: "us-east-1", MaxRetries: 1})
	if err != nil {
		return err
	}
	// From the second time on the bucket exists, and the write shows whether it does.
	_ = client.MakeBucket(ctx, ArchiveBucket, minio.MakeBucketOptions{})
	_, err = client.PutObject(ctx, ArchiveBucket, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
	return err
}

// archiveValues are the chart's. The keys' directory takes the place of the Secret.
func (c *Cluster) archiveValues() []string {
	if c.fleet.Archive == nil || c.release != "" {
		return nil
	}
	return []string{"archive.endpoint=" + c.fleet.Archive.Endpoint, "archive.bucket=" + ArchiveBucket, "archive.credentialsSecret=archive"}
}

func (f *Fleet) startArchive(ctx context.Context) error {
	workers := map[string]types.UID{}
	for _, worker := range f.Workers() {
		system := namespace("kube-system")
		if err := worker.Client.Get(ctx, types.NamespacedName{Name: system.Name}, system); err != nil {
			return err
		}
		workers[worker.Name] = system.UID
	}
	f.report("starting the archive at %s", f.Archive.Endpoint)
	if err := f.Archive.Admit(workers); err != nil {
		return err
	}
	return f.Archive.Start(ctx)
}
