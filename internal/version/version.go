// Package version holds the version that the build stamped.
package version

// Version is set with -ldflags -X.
var Version = "dev"
