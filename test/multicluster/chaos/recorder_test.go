package chaos

import (
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func put(revision int64, key, value string) clientv3.WatchResponse {
	return clientv3.WatchResponse{Events: []*clientv3.Event{{Kv: &mvccpb.KeyValue{Key: []byte(key), Value: []byte(value), ModRevision: revision}}}}
}

func testRecorder() *recorder {
	return &recorder{namespace: "ours", reached: 10, stored: map[string]client.Object{}, decoder: clientscheme.Codecs.UniversalDeserializer()}
}

const storedPod = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod"}}`

func TestRecorderDatesAWriteByTheLastProbeThatMissedIt(t *testing.T) {
	r, start := testRecorder(), time.Unix(1e9, 0)
	r.probes = []probe{{10, start}, {11, start.Add(time.Second)}, {12, start.Add(2 * time.Second)}}
	r.add(put(11, "/registry/pods/ours-not/pod", storedPod))
	r.add(put(12, "/registry/pods/ours/pod", storedPod))
	if r.err != nil || len(r.events) != 1 || !r.events[0].Earliest.Equal(start.Add(time.Second)) {
		t.Errorf("got events %v and error %v", r.events, r.err)
	}
}

func TestRecorderAdmitsWhatItMissed(t *testing.T) {
	for name, batch := range map[string]clientv3.WatchResponse{
		"a gap":            put(12, "/registry/pods/ours/pod", storedPod),
		"an unknown value": put(11, "/registry/things/ours/thing", "?"),
		"a compaction":     {CompactRevision: 20},
	} {
		r := testRecorder()
		if r.add(batch); r.err == nil {
			t.Errorf("%s went unnoticed", name)
		}
	}
}
