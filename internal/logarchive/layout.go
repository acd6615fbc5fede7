// Package logarchive is how logs lie in the archive, for the worker that writes and the hub that reads:
//
//	logs/v1/CLUSTER-ID/NAMESPACE/JOB/COPY-UID/CREATED_STEP_REPLICA_RANK_POD/CONTAINER/RESTART/OFFSET.gz
//
// Joined in order, a run's chunks are its log in logstream's format. The object "end" follows the last.
package logarchive

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/internal/objectstore"
)

const (
	// ChunkSize is where a chunk is closed, and maxChunk what it can then have reached.
	ChunkSize = 256 << 10
	maxChunk  = 2 * ChunkSize
	endName   = "end"
)

// Folder returns that of one attempt's logs.
func Folder(clusterID types.UID, job types.NamespacedName, copyUID types.UID) string {
	return fmt.Sprintf("logs/v1/%s/%s/%s/", clusterID, job, copyUID)
}

// Run names one run of one container.
type Run struct {
	// Created is the pod's creation, in Unix seconds.
	Created       int64
	Step          string
	Replica, Rank int
	Pod           string
	Container     string
	Init          bool
	Restart       int32
}

func (r Run) key(folder, name string) string {
	container := r.Container
	if r.Init {
		container += ".init"
	}
	return fmt.Sprintf("%s%d_%s_%d_%d_%s/%s/%d/%s", folder, r.Created, r.Step, r.Replica, r.Rank, r.Pod, container, r.Restart, name)
}

// ChunkKey returns the key of the chunk that starts this many bytes into the log.
func (r Run) ChunkKey(folder string, offset int64) string {
	return r.key(folder, fmt.Sprintf("%015d.gz", offset))
}

// EndKey returns the key that says that no more is to come.
func (r Run) EndKey(folder string) string { return r.key(folder, endName) }

var keyPattern = regexp.MustCompile(`^(\d{1,12})_([a-z0-9-]{0,63})_(\d{1,9})_(\d{1,9})_([a-z0-9.-]{1,253})/([a-z0-9-]{1,63})(\.init)?/(\d{1,9})/(?:(\d{15})\.gz|` + endName + `)$`)

// Log is what the archive has of a run.
type Log struct {
	Run
	// Chunks are their offsets, in order.
	Chunks []int64
	Ended  bool
}

// List returns the logs in a folder, the oldest pod first.
func List(ctx context.Context, store *objectstore.Store, folder string) ([]*Log, error) {
	keys, err := store.List(ctx, folder, "")
	if err != nil {
		return nil, err
	}
	var logs []*Log
	byRun := map[Run]*Log{}
	for _, key := range keys {
		part := keyPattern.FindStringSubmatch(strings.TrimPrefix(key, folder))
		if part == nil {
			continue
		}
		number := func(i int) int64 {
			// The pattern admits only numbers that fit.
			n, _ := strconv.ParseInt(part[i], 10, 64)
			return n
		}
		run := Run{number(1), part[2], int(number(3)), int(number(4)), part[5], part[6], part[7] != "", int32(number(8))}
		if byRun[run] == nil {
			byRun[run] = &Log{Run: run}
			logs = append(logs, byRun[run])
		}
		if log := byRun[run]; part[9] == "" {
			log.Ended = true
		} else {
			log.Chunks = append(log.Chunks, number(9))
		}
	}
	slices.SortFunc(logs, func(a, b *Log) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Container, b.Container), cmp.Compare(a.Restart, b.Restart))
	})
	return logs, nil
}
