package chaos

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ParseSeeds reads a list of numbers and ranges, such as 3,5-8. Seeds come back sorted, each once.
func ParseSeeds(text string) ([]uint64, error) {
	var seeds []uint64
	for part := range strings.SplitSeq(strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), ","), ",") {
		fromText, toText, isRange := strings.Cut(part, "-")
		if !isRange {
			toText = fromText
		}
		from, fromErr := strconv.ParseUint(fromText, 10, 32)
		to, toErr := strconv.ParseUint(toText, 10, 32)
		if fromErr != nil || toErr != nil || to < from || to-from >= 10000 {
			return nil, fmt.Errorf("%q is neither a seed nor a rising range of up to 10000 seeds; write SEEDS=7, SEEDS=1-20 or SEEDS=3,5-8", part)
		}
		for seed := from; seed <= to; seed++ {
			seeds = append(seeds, seed)
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}
