// Package e2e installs the packaged charts on three kind clusters and runs real pods there.
//
// Its files have the build tag e2e. Run it with `make e2e`, which builds the release files and
// starts the clusters.
package e2e
