package v1alpha1

// ResourceChecks is listed for the hub's Check of itself, and read by a cluster's name for its Check of that. Only administrators may.
const ResourceChecks = "checks"

// Check is what only the hub can find out.
type Check struct {
	// Version is that of the hub's program.
	Version string `json:"version"`
	// Archives is true if the hub has an archive, and ArchiveProblem says why it cannot use it.
	Archives       bool   `json:"archives,omitempty"`
	ArchiveProblem string `json:"archiveProblem,omitempty"`
	// MissingRights are what the worker's chart should let the hub do there, but does not.
	MissingRights []string `json:"missingRights,omitempty"`
}
