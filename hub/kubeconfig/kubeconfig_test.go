package kubeconfig_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
)

const plain = `apiVersion: v1
kind: Config
current-context: east
contexts:
- name: east
  context: {cluster: east, user: hub}
clusters:
- name: east
  cluster:
    server: https://east.example:6443
    tls-server-name: api.east.example
    proxy-url: http://proxy.example:3128
users:
- name: hub
  user:
    token: s3cr3t
`

func edit(old, replacement string) string { return strings.Replace(plain, old, replacement, 1) }

func TestKubeconfigsAsPeopleSaveThem(t *testing.T) {
	asJSON, err := yaml.YAMLToJSON([]byte(plain))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	asUTF16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for name, text := range map[string]string{
		"plain": plain, "CRLF": strings.ReplaceAll(plain, "\n", "\r\n"), "JSON": string(asJSON), "UTF-16": asUTF16,
		"byte order mark": "\ufeff" + plain, "JSON with a byte order mark": "\ufeff" + string(asJSON),
		"no current context":            edit("current-context: east\n", ""),
		"token with a final line break": edit("s3cr3t", `"s3cr3t\n"`),
		"other contexts, even unsafe ones": edit("contexts:\n", "contexts:\n- name: admin\n  context: {cluster: east, user: admin}\n") +
			"- name: admin\n  user: {tokenFile: /token}\n",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			config, err := kubeconfig.Parse([]byte(text))
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect([]string{config.Host, config.ServerName, config.BearerToken}).To(Equal([]string{"https://east.example:6443", "api.east.example", "s3cr3t"}))
			g.Expect(config.Proxy(nil)).To(HaveField("Host", "proxy.example:3128"))
		})
	}
}

func TestRefusalsNameTheCauseAndNeverTheCredential(t *testing.T) {
	for says, text := range map[string]string{
		"empty":                           " \n",
		"larger than 256 KiB":             plain + strings.Repeat("#", kubeconfig.MaxSize),
		"near line":                       edit("token: s3cr3t", "token: s3cr3t: x"),
		"not a kubeconfig":                edit("token: s3cr3t", "token: [s3cr3t]"),
		"current-context to one of east":  edit("current-context: east", "current-context: west"),
		"a user that it does not":         edit("user: hub", "user: nobody"),
		"not an https:// URL":             edit("https://east.example:6443", "east.example:6443"),
		"holds a user":                    edit("https://", "https://me:s3cr3t@"),
		"proxy-url":                       edit("http://proxy", "ftp://me:s3cr3t@proxy"),
		"no token or client":              edit("token: s3cr3t", "username: s3cr3t"),
		"stray character":                 edit("s3cr3t", "s3cr3t s3cr3t"),
		"not valid base64":                edit("    server:", "    certificate-authority-data: s3cr3t!\n    server:"),
		"no context":                      "kind: Config\n",
		"a cluster that it does not":      edit("cluster: east,", "cluster: west,"),
		"exec plugin":                     edit("token: s3cr3t", "exec: {command: s3cr3t}"),
		"auth provider":                   edit("token: s3cr3t", "auth-provider: {name: s3cr3t}"),
		"tokenFile is a file":             edit("token: s3cr3t", "tokenFile: s3cr3t"),
		"client-key is a file":            edit("token: s3cr3t", "client-key: s3cr3t"),
		"certificate-authority is a file": edit("    server:", "    certificate-authority: s3cr3t\n    server:"),
		"plain HTTP":                      edit("https://east", "http://east"),
		"insecure-skip-tls-verify":        edit("    server:", "    insecure-skip-tls-verify: true\n    server:"),
		"contradict each other":           edit("token: s3cr3t", "{token: s3cr3t, username: me, password: s3cr3t}"),
		"not valid PEM":                   edit("    server:", "    certificate-authority-data: czNjcjN0\n    server:"),
	} {
		_, err := kubeconfig.Parse([]byte(text))
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(says), Not(ContainSubstring("s3cr3t")))))
	}
}
