package fleet

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// AuditEvents returns the requests that the API server has finished, oldest first, without their
// bodies. It needs Options.Audit.
func (c *Cluster) AuditEvents() ([]auditv1.Event, error) {
	log, err := os.ReadFile(c.AuditLogPath())
	if err != nil {
		return nil, fmt.Errorf("reading %s's audit log (is Options.Audit set?): %w", c.Name, err)
	}
	var events []auditv1.Event
	// The last line may still be being written.
	for line := range bytes.Lines(log[:bytes.LastIndexByte(log, '\n')+1]) {
		var event auditv1.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.AuditLogPath(), err)
		}
		events = append(events, event)
	}
	return events, nil
}

// AuditLogPath returns the file behind AuditEvents, which has one JSON event on each line.
func (c *Cluster) AuditLogPath() string { return c.logPath("audit") }

func (c *Cluster) auditFlags() ([]string, error) {
	if !c.fleet.options.Audit {
		return nil, nil
	}
	policy, err := writeYAML(c, "audit-policy.yaml", auditv1.Policy{
		TypeMeta:   metav1.TypeMeta{APIVersion: auditv1.SchemeGroupVersion.String(), Kind: "Policy"},
		OmitStages: []auditv1.Stage{auditv1.StageRequestReceived, auditv1.StageResponseStarted},
		Rules: []auditv1.PolicyRule{
			{Level: auditv1.LevelNone, Users: []string{"system:apiserver"}},
			{Level: auditv1.LevelMetadata},
		},
	})
	// The size, in megabytes, keeps the log from being rotated.
	return []string{"--audit-policy-file=" + policy, "--audit-log-path=" + c.AuditLogPath(), "--audit-log-maxsize=100000"}, err
}
