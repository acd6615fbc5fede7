// Package objectstore is the archive's bucket: small gzipped objects, each written in one call.
package objectstore

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	callTimeout = 20 * time.Second
	// maxKeys bounds a list, as a worker can write any number of objects.
	maxKeys = 500_000
	// readAhead is how many objects Each fetches at once.
	readAhead = 16
)

// ErrNotFound says that there is no such object.
var ErrNotFound = errors.New("the archive has no such object")

// Store is a folder of a bucket. Keys are relative to it.
type Store struct {
	client         *minio.Core
	bucket, prefix string
}

// compressors are few, as each takes a megabyte.
var compressors = func() chan *gzip.Writer {
	pool := make(chan *gzip.Writer, 4)
	for range cap(pool) {
		writer, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed)
		pool <- writer
	}
	return pool
}()

// Compress returns an object's bytes. The note goes in the header, where gunzip ignores it. It must be ASCII.
func Compress(content []byte, note string) []byte {
	writer := <-compressors
	defer func() { compressors <- writer }()
	var object bytes.Buffer
	writer.Reset(&object)
	writer.Comment = note
	// A buffer takes every write.
	_, _ = writer.Write(content)
	_ = writer.Close()
	return object.Bytes()
}

// Put writes what Compress returned.
func (s *Store) Put(ctx context.Context, key string, object []byte) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A plain body with its MD5 is what every S3 server takes.
	_, err := s.client.Client.PutObject(ctx, s.bucket, s.prefix+key, bytes.NewReader(object), int64(len(object)),
		minio.PutObjectOptions{ContentType: "application/gzip", DisableMultipart: true, DisableContentSha256: true, SendContentMd5: true})
	return err
}

// Get returns an object's content, of at most limit bytes, and its note.
func (s *Store) Get(ctx context.Context, key string, limit int64) (content []byte, note string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, _, _, err := s.client.GetObject(ctx, s.bucket, s.prefix+key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, "", ErrNotFound
	} else if err != nil {
		return nil, "", err
	}
	defer body.Close()
	reader, err := gzip.NewReader(io.LimitReader(body, 2*limit))
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(reader, limit+1))
	}
	if err != nil {
		return nil, "", fmt.Errorf("reading %s: %w", key, err)
	} else if int64(len(content)) > limit {
		return nil, "", fmt.Errorf("%s holds more than %d bytes", key, limit)
	}
	return content, reader.Comment, nil
}

// Delete removes an object, if it is there.
func (s *Store) Delete(ctx context.Context, key string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return s.client.RemoveObject(ctx, s.bucket, s.prefix+key, minio.RemoveObjectOptions{})
}

// List returns the keys under a folder, which ends in a slash, that sort after a name in it.
func (s *Store) List(ctx context.Context, folder, after string) (keys []string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, 2*callTimeout)
	defer cancel()
	options := minio.ListObjectsOptions{Prefix: s.prefix + folder, Recursive: true}
	if after != "" {
		options.StartAfter = options.Prefix + after
	}
	for object := range s.client.ListObjectsIter(ctx, s.bucket, options) {
		if object.Err != nil {
			return nil, object.Err
		} else if len(keys) == maxKeys {
			return nil, fmt.Errorf("%s has more than %d objects", folder, maxKeys)
		}
		keys = append(keys, strings.TrimPrefix(object.Key, s.prefix))
	}
	// The iterator ends in silence when its time is up.
	return keys, ctx.Err()
}

// Each reads ahead, and yields what read makes of each key, in order.
func Each[K, T any](ctx context.Context, keys []K, read func(context.Context, K) (T, error)) iter.Seq2[T, error] {
	type result struct {
		value T
		err   error
	}
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var ahead []chan result
		for i := range keys {
			for next := i + len(ahead); next < len(keys) && len(ahead) < readAhead; next++ {
				done := make(chan result, 1)
				ahead = append(ahead, done)
				go func() {
					value, err := read(ctx, keys[next])
					done <- result{value, err}
				}()
			}
			r := <-ahead[0]
			if ahead = ahead[1:]; !yield(r.value, r.err) {
				return
			}
		}
	}
}
