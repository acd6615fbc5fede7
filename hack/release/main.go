// Command release builds Trainyard's images and release files. Run it through `make images` or
// `make dist`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	var r release
	flag.StringVar(&r.version, "version", "", "the version to stamp, and the images' tag")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	flag.StringVar(&r.registry, "registry", "", "where to push the images, such as registry.example.com/team")
	arches := flag.String("arches", "amd64 arm64", "the architectures")
	systems := flag.String("cli-oses", "linux darwin", "the operating systems of kubectl-trainyard")
	flag.Parse()
	r.arches, r.cliSystems = strings.Fields(*arches), strings.Fields(*systems)

	target, known := map[string]func(context.Context) error{"images": r.images, "dist": r.dist}[flag.Arg(0)]
	if !known || flag.NArg() != 1 {
		return errors.New("usage: release -version VERSION [flags] images|dist")
	}
	if err := r.validate(); err != nil {
		return err
	}
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	return target(ctx)
}
