// Package simulate replays a trace of jobs through the hub's own placement.Scheduler.
package simulate

import (
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/trainyard-dev/trainyard/internal/text"
)

// Limits of a trace.
const (
	maxJobs    = 1_000_000
	maxBytes   = 256 << 20
	maxGPUs    = 1_000_000
	maxSeconds = 1e10
)

// Job is one row of a trace. Its times are in seconds.
type Job struct {
	Submitted, Duration float64
	GPUs                int64
	Namespace           string
	Priority            int32
}

// Columns of a trace. The first three are required, and any others are ignored.
const (
	columnSubmitted = "submission_time"
	columnDuration  = "duration"
	columnGPUs      = "num_gpu"
	columnNamespace = "namespace"
	columnPriority  = "priority"
)

// ReadTrace reads CSV files, and those in directories, and returns their jobs in order of submission.
func ReadTrace(paths ...string) (jobs []Job, _ error) {
	for _, path := range paths {
		files, err := filesOf(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if jobs, err = appendFile(jobs, file); err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
		}
	}
	if len(jobs) == 0 {
		return nil, errors.New("the trace has no jobs; give a CSV file with a row for each, or a directory of such files")
	}
	slices.SortStableFunc(jobs, func(a, b Job) int { return cmp.Compare(a.Submitted, b.Submitted) })
	return jobs, nil
}

func filesOf(path string) (files []string, _ error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if name := strings.ToLower(entry.Name()); !strings.HasPrefix(name, ".") && filepath.Ext(strings.TrimSuffix(name, ".gz")) == ".csv" {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	return files, err
}

func appendFile(jobs []Job, path string) ([]Job, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("it is named like a gzip file, but cannot be read as one: %w", err)
		}
	}
	limited := &io.LimitedReader{R: content, N: maxBytes + 1}
	if jobs, err = appendRows(jobs, transform.NewReader(limited, unicode.BOMOverride(transform.Nop))); limited.N == 0 {
		return nil, fmt.Errorf("it holds more than %d MiB; replay a part of it", maxBytes>>20)
	}
	return jobs, err
}

func appendRows(jobs []Job, content io.Reader) ([]Job, error) {
	rows := csv.NewReader(content)
	rows.TrimLeadingSpace, rows.FieldsPerRecord = true, -1
	var header []string
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return jobs, nil
		} else if err != nil {
			return nil, err
		}
		switch line, _ := rows.FieldPos(0); {
		case strings.TrimSpace(strings.Join(cells, "")) == "":
		case header == nil:
			header, err = readHeader(cells)
		case len(jobs) == maxJobs:
			err = fmt.Errorf("a trace may have %d jobs; replay a part of it", maxJobs)
		default:
			var job Job
			if job, err = readJob(header, cells); err != nil {
				err = fmt.Errorf("line %d: %w", line, err)
			}
			jobs = append(jobs, job)
		}
		if err != nil {
			return nil, err
		}
	}
}

func readHeader(cells []string) ([]string, error) {
	for i := range cells {
		cells[i] = strings.ToLower(strings.TrimSpace(cells[i]))
	}
	for _, name := range []string{columnSubmitted, columnDuration, columnGPUs} {
		if i := slices.Index(cells, name); i < 0 || slices.Contains(cells[i+1:], name) {
			return nil, fmt.Errorf("its first row needs one column %s; name the columns %s, %s and %s, with commas between them", name, columnSubmitted, columnDuration, columnGPUs)
		}
	}
	return cells, nil
}

func readJob(header, cells []string) (job Job, err error) {
	if len(cells) > len(header) && strings.TrimSpace(strings.Join(cells[len(header):], "")) != "" {
		return job, fmt.Errorf("it has %d cells under %d columns; put quotes around a value with a comma", len(cells), len(header))
	}
	cell := func(name string) string {
		if i := slices.Index(header, name); i >= 0 && i < len(cells) {
			return strings.TrimSpace(cells[i])
		}
		return ""
	}
	number := func(name, value, kind string, least, most float64) float64 {
		n, problem := strconv.ParseFloat(value, 64)
		if valid := problem == nil && n >= least && n <= most && (kind != wholeNumber || n == math.Trunc(n)); !valid && err == nil {
			err = fmt.Errorf("%s is %q, but must be %s from %.0f to %.0f", name, text.Line(value, 40), kind, least, most)
		}
		return n
	}
	job = Job{
		Submitted: number(columnSubmitted, cell(columnSubmitted), seconds, 0, maxSeconds),
		Duration:  number(columnDuration, cell(columnDuration), seconds, 0, maxSeconds),
		GPUs:      int64(number(columnGPUs, cell(columnGPUs), wholeNumber, 0, maxGPUs)),
		Priority:  int32(number(columnPriority, cmp.Or(cell(columnPriority), "0"), wholeNumber, math.MinInt32, math.MaxInt32)),
		Namespace: strings.Clone(cell(columnNamespace)),
	}
	return job, err
}

const seconds, wholeNumber = "a number of seconds", "a whole number"
