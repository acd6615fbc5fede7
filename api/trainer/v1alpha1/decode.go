package v1alpha1

import "github.com/trainyard-dev/trainyard/internal/safejson"

// UnmarshalJSON leaves out a field that holds a bad value and sets Unreadable, so that one stored
// job cannot fail a list of all.
func (s *TrainJobSpec) UnmarshalJSON(data []byte) (err error) {
	type plain TrainJobSpec
	s.Unreadable, err = safejson.Unmarshal(data, (*plain)(s), "spec")
	return err
}

// UnmarshalJSON does the same for a runtime.
func (s *TrainingRuntimeSpec) UnmarshalJSON(data []byte) (err error) {
	type plain TrainingRuntimeSpec
	s.Unreadable, err = safejson.Unmarshal(data, (*plain)(s), "spec")
	return err
}
