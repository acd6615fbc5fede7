package podfailure

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestWithOutput(t *testing.T) {
	frames := strings.Repeat("  File layer.py, line 1, in forward\n", 400)
	for name, c := range map[string]struct{ written, log, message, outputEnd string }{
		"nothing":              {message: "died"},
		"a long traceback":     {written: frames[:4000] + "\nValueError: no labels", message: "died: ValueError: no labels", outputEnd: "\nValueError: no labels"},
		"a short message":      {written: "out of\nquota", log: "step 1\n", message: "died: out of quota", outputEnd: "step 1\n\nout of\nquota"},
		"only a log":           {log: frames + "the loss is NaN\n\n", message: "died: the loss is NaN", outputEnd: "forward\nthe loss is NaN"},
		"a message of the log": {written: "bye\n", log: "hello\nbye\n", message: "died: bye", outputEnd: "hello\nbye"},
		"a progress bar":       {log: " 1%\r50%\r\x1b[31m99%\x1b[0m\r\n", message: "died: 99%", outputEnd: "99%"},
		"torchrun's own page": {
			log:     "[rank1]: torch.OutOfMemoryError: CUDA\n" + frames[:2000] + "\nerrors.ChildFailedError: \n=====\n",
			message: "died: [rank1]: torch.OutOfMemoryError: CUDA", outputEnd: "=====",
		},
	} {
		var log []Line
		for line := range strings.Lines(c.log) {
			log = append(log, Line{Text: line})
		}
		failure, _ := WithOutput(trainerv1.PodFailure{Message: "died", Output: c.written}, log)
		NewWithT(t).Expect(failure).To(And(HaveField("Message", c.message), HaveField("Output", HaveSuffix(c.outputEnd))), name)
		NewWithT(t).Expect(len(failure.Output)).To(BeNumerically("<=", trainerv1.MaxOutput), name)
	}
}
