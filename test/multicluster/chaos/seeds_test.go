package chaos

import (
	"slices"
	"testing"
)

func TestParseSeeds(t *testing.T) {
	for text, want := range map[string][]uint64{
		"7": {7}, "1-3": {1, 2, 3}, "5,1-2, 2": {1, 2, 5}, "4 6": {4, 6},
		"": nil, "x": nil, "3-1": nil, "-1": nil, "1-4000000000": nil,
	} {
		if got, err := ParseSeeds(text); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("ParseSeeds(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}
