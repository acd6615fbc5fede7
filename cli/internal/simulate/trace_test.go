package simulate

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, name, content string) ([]Job, error) {
	path := filepath.Join(t.TempDir(), name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return ReadTrace(path)
}

const header = "submission_time,duration,num_gpu\n"

func TestVariationsOfATraceReadTheSame(t *testing.T) {
	const plain = header + "0,60,1\n5,1.5,8\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for _, content := range []string{
		plain, wide, "\ufeff" + plain, header + "5,1.5,8.0\n0,6e1,1",
		"\r\n Num_GPU , id,DURATION,submission_time,priority\r\n\"1\",\"a,b\",60 ,0\r\n,,,\r\n8,c,1.5,5,0,\r\n",
	} {
		NewWithT(t).Expect(read(t, "jobs.csv", content)).To(Equal([]Job{{Duration: 60, GPUs: 1}, {Submitted: 5, Duration: 1.5, GPUs: 8}}), "%q", content)
	}
}

func TestABadTraceNamesItsFault(t *testing.T) {
	for content, problem := range map[string]string{
		"":                      "has no jobs",
		header:                  "has no jobs",
		"0,60,1\n":              "needs one column submission_time",
		"duration," + header:    "needs one column duration",
		header + "0,60,1\n0,60": `jobs.csv: line 3: num_gpu is ""`,
		header + "0,NaN,1":      `duration is "NaN"`,
		header + "-1,60,1":      `submission_time is "-1"`,
		header + "0,60,0.5":     "must be a whole number",
		header + "0,1,000,1":    "4 cells under 3 columns",
	} {
		NewWithT(t).Expect(read(t, "jobs.csv", content)).Error().To(MatchError(ContainSubstring(problem)), "%q", content)
	}
	NewWithT(t).Expect(read(t, "jobs.csv.gz", header)).Error().To(MatchError(ContainSubstring("named like a gzip file")))
}
