package objectstore

import (
	"cmp"
	"crypto/x509"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// The files of the Secret that holds an archive's credentials. The CA is optional.
const (
	AccessKeyFile = "AWS_ACCESS_KEY_ID"
	SecretKeyFile = "AWS_SECRET_ACCESS_KEY"
	caFile        = "ca.crt"
)

// Options say where the archive is. Without a bucket there is none.
type Options struct {
	Endpoint, Bucket, Prefix, Region string
	CredentialsDir                   string
	Ambient                          bool
}

// AddFlags adds those of both controllers.
func (o *Options) AddFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.Endpoint, "archive-endpoint", "", "The URL of the archive's S3 server.")
	flags.StringVar(&o.Bucket, "archive-bucket", "", "The archive's bucket. Without one, nothing is archived.")
	flags.StringVar(&o.Prefix, "archive-prefix", "", "The folder in that bucket.")
	flags.StringVar(&o.Region, "archive-region", "us-east-1", "The bucket's region.")
	flags.StringVar(&o.CredentialsDir, "archive-credentials-dir", "", "The directory with the files "+AccessKeyFile+" and "+SecretKeyFile+", and perhaps "+caFile+".")
	flags.BoolVar(&o.Ambient, "archive-ambient-credentials", false, "Take the pod's or the node's AWS role instead, which may call the metadata service.")
}

// New returns nil if there is no archive. It makes no call.
func New(o Options) (*Store, error) {
	if o.Bucket == "" {
		return nil, nil
	}
	endpoint, err := url.Parse(strings.TrimRight(strings.TrimSpace(o.Endpoint), "/"))
	if err != nil || endpoint.Host == "" || endpoint.Path != "" || endpoint.User != nil || endpoint.Scheme != "https" && endpoint.Scheme != "http" {
		return nil, errors.New("--archive-endpoint must look like https://s3.example.com, without a bucket, path or password")
	}
	if err := s3utils.CheckValidBucketName(o.Bucket); err != nil {
		return nil, fmt.Errorf("--archive-bucket %q must be only the bucket's name: %w", o.Bucket, err)
	}
	keys := credentials.New(keyFiles(o.CredentialsDir))
	if o.Ambient {
		keys = credentials.NewIAM("")
	} else if _, err := keys.GetWithContext(nil); err != nil {
		return nil, err
	}
	secure := endpoint.Scheme == "https"
	transport, err := minio.DefaultTransport(secure)
	if err != nil {
		return nil, err
	}
	if ca, err := os.ReadFile(filepath.Join(o.CredentialsDir, caFile)); err == nil && secure {
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(ca) {
			return nil, fmt.Errorf("the archive's %s holds no PEM certificate", caFile)
		}
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{Creds: keys, Secure: secure, Region: cmp.Or(o.Region, "us-east-1"), Transport: transport, MaxRetries: 2})
	if err != nil {
		return nil, fmt.Errorf("--archive-endpoint: %w", err)
	}
	return &Store{client: client, bucket: o.Bucket, prefix: strings.TrimLeft(strings.Trim(o.Prefix, "/ ")+"/", "/")}, nil
}

// keyFiles reads a mounted Secret for each call, so that its keys can be rotated.
type keyFiles string

func (dir keyFiles) Retrieve() (credentials.Value, error) {
	id, idErr := os.ReadFile(filepath.Join(string(dir), AccessKeyFile))
	secret, secretErr := os.ReadFile(filepath.Join(string(dir), SecretKeyFile))
	if err := cmp.Or(idErr, secretErr); err != nil {
		return credentials.Value{}, fmt.Errorf("the archive needs a Secret with the keys %s and %s, or ambient credentials: %w", AccessKeyFile, SecretKeyFile, err)
	}
	return credentials.Value{AccessKeyID: strings.TrimSpace(string(id)), SecretAccessKey: strings.TrimSpace(string(secret)), SignerType: credentials.SignatureV4}, nil
}

func (dir keyFiles) RetrieveWithCredContext(*credentials.CredContext) (credentials.Value, error) {
	return dir.Retrieve()
}

func (keyFiles) IsExpired() bool { return true }
