package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
)

// store keeps the latest result of each row and scenario, so that one can be run again alone and
// still be judged against the others.
type store struct {
	report.Results
	file string
}

func openStore(dir string) (*store, error) {
	s := &store{file: filepath.Join(dir, "results.json"), Results: report.Results{Rows: map[string]report.Row{}}}
	data, err := os.ReadFile(s.file)
	if errors.Is(err, os.ErrNotExist) {
		return s, os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &s.Results); err != nil {
		return nil, fmt.Errorf("%s is damaged, so delete it: %w", s.file, err)
	}
	return s, nil
}

func (s *store) save() error {
	data, err := json.MarshalIndent(s.Results, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(s.file, append(data, '\n'), 0o644)
}

// publish writes the tables and the chart into the docs, leaving alone what has no results.
func (s *store) publish(docs string) error {
	if err := rewrite(filepath.Join(docs, "performance.md"), s.Fill); err != nil || len(s.Rows) == 0 {
		return err
	}
	return os.WriteFile(filepath.Join(docs, report.ChartFile), []byte(s.Chart()), 0o644)
}
