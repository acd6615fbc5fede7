package v1alpha1

import "github.com/trainyard-dev/trainyard/internal/safejson"

// UnmarshalJSON leaves out a field that holds a bad value and sets Unreadable, so that one stored
// cluster cannot fail a list of all.
func (s *WorkerClusterSpec) UnmarshalJSON(data []byte) (err error) {
	type plain WorkerClusterSpec
	s.Unreadable, err = safejson.Unmarshal(data, (*plain)(s), "spec")
	return err
}

// UnmarshalJSON leaves out a field that holds a bad value, and says so in Omitted.
func (s *WorkerReportStatus) UnmarshalJSON(data []byte) error {
	type plain WorkerReportStatus
	problem, err := safejson.Unmarshal(data, (*plain)(s), "status")
	if problem != "" {
		s.Omitted = append([]string{"a part that cannot be read: " + problem}, s.Omitted...)
	}
	return err
}
