package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
)

// Values of -o.
const (
	formatJSON = "json"
	formatYAML = "yaml"
	formatWide = "wide"
	formatName = "name"
)

// choice is a flag that takes one of a few words. It is empty by default.
type choice struct {
	value   string
	allowed []string
}

func addChoice(command *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	c := &choice{allowed: allowed}
	command.Flags().VarP(c, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	completeFlag(command, name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return c
}

func (c *choice) String() string { return c.value }

func (*choice) Type() string { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// addDryRun adds --dry-run, alone or in kubectl's spelling. The function tells whether it is on.
func addDryRun(command *cobra.Command, usage string) func() bool {
	c := &choice{allowed: []string{"client", "none", "true", "false"}}
	command.Flags().VarPF(c, "dry-run", "", usage).NoOptDefVal = "client"
	return func() bool { return c.value == "client" || c.value == "true" }
}

// output is the flag -o.
type output struct{ *choice }

// addOutput adds -o with json, yaml and the other formats given.
func addOutput(command *cobra.Command, others ...string) output {
	return output{addChoice(command, "output", "o", "Output format", append([]string{formatJSON, formatYAML}, others...)...)}
}

func (o output) structured() bool { return o.value == formatJSON || o.value == formatYAML }

// printer prints API objects as kubectl does: with their kind, and without managed fields.
func (o output) printer(types *runtime.Scheme) printers.ResourcePrinter {
	var printer printers.ResourcePrinter = &printers.YAMLPrinter{}
	if o.value == formatJSON {
		printer = &printers.JSONPrinter{}
	}
	return printers.NewTypeSetter(types).ToPrinter(&printers.OmitManagedFieldsPrinter{Delegate: printer})
}

// result prints what a command did: the object with -o, and otherwise the sentence.
func (o output) result(w io.Writer, hub *remote.Cluster, object runtime.Object, sentence string) error {
	if o.structured() {
		return o.printer(hub.Scheme()).PrintObj(object, w)
	}
	_, err := fmt.Fprintln(w, term.Clean(sentence))
	return err
}

// printValue prints what is not an API object.
func printValue[T any](w io.Writer, o output, value T) error {
	data, err := json.MarshalIndent(value, "", "    ")
	if data = append(data, '\n'); err == nil && o.value == formatYAML {
		data, err = yaml.JSONToYAML(data)
	}
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}
