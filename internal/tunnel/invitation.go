package tunnel

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trainyard-dev/trainyard/api"
)

// InvitationLifetime is how long an invitation can be redeemed.
const InvitationLifetime = time.Hour

// The hub keeps an invitation's state in an annotation of the cluster's Secret: open, or else the digest of the nonce that redeemed it.
const (
	AnnotationInvitation = api.Prefix + "invitation"
	InvitationOpen       = "open"
	// AnnotationTokenLifetime, beside it, is that of the worker's tokens for the hub.
	AnnotationTokenLifetime = api.Prefix + "token-lifetime"
)

// InvitationAccount names the ServiceAccount on the hub that may only redeem a cluster's invitation.
func InvitationAccount(cluster string) string { return "trainyard-invitation-" + cluster }

// Account names the one that may only open that cluster's tunnels, and renew its own token.
func Account(cluster string) string { return "trainyard-tunnel-" + cluster }

// Access is a worker's way to its hub: an invitation at first, and then the same with its own token.
type Access struct {
	Cluster    string `json:"cluster"`
	Server     string `json:"server"`
	ServerName string `json:"serverName,omitempty"`
	CA         []byte `json:"ca,omitempty"`
	Token      string `json:"token"`
	// LinkLifetime is that of the hub's tokens for the worker.
	LinkLifetime metav1.Duration `json:"linkLifetime"`
}

// Encode returns one word that no shell or helm --set changes.
func (a Access) Encode() string {
	// Strings always encode.
	text, _ := json.Marshal(a)
	return base64.RawURLEncoding.EncodeToString(text)
}

// Decode reads what Encode wrote, also after a mail program has folded it. No error repeats it.
func Decode(word string) (a Access, _ error) {
	text, err := base64.RawURLEncoding.DecodeString(strings.Join(strings.Fields(word), ""))
	if err != nil || json.Unmarshal(text, &a) != nil || len(validation.IsDNS1123Subdomain(a.Cluster)) > 0 || a.Token == "" || !strings.HasPrefix(a.Server, "https://") {
		return Access{}, errors.New("the invitation is damaged; copy all of it from the output of kubectl trainyard join --invite")
	}
	return a, nil
}

// Redemption is what a worker gives for its credential.
type Redemption struct {
	// Nonce is the same in each try of one worker, so that a lost answer does not spend the invitation.
	Nonce    string    `json:"nonce"`
	Identity types.UID `json:"identity"`
	// ServerName, CA and Token are what the hub needs for the worker's API server.
	ServerName string `json:"serverName"`
	CA         []byte `json:"ca"`
	Token      string `json:"token"`
}

// Grant is the hub's answer to a Redemption or a renewal.
type Grant struct {
	Token string `json:"token"`
}
