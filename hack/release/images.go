package main

import (
	"context"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/trainyard-dev/trainyard/hack/release/image"
)

// images writes each controller's program and image archive, and pushes the images if a registry is named.
func (r release) images(ctx context.Context) error {
	for _, side := range sides {
		tag, err := r.tag(side)
		if err != nil {
			return err
		}
		var images []v1.Image
		for _, arch := range r.arches {
			program := r.file("trainyard-"+side, "linux", arch)
			if err := r.compile(ctx, side, "linux", arch, program); err != nil {
				return err
			}
			img, err := image.Build(image.Spec{Program: program, Entrypoint: "/" + side, Arch: arch, Labels: map[string]string{
				"org.opencontainers.image.title":    "trainyard-" + side,
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.source":   "https://" + module,
				"org.opencontainers.image.licenses": "Apache-2.0",
			}})
			if err != nil {
				return err
			}
			archive := program + ".image.tar"
			if err := image.Save(archive, tag, img); err != nil {
				return err
			}
			fmt.Printf("Wrote %s as %s\n", tag, archive)
			images = append(images, img)
		}
		if r.registry != "" {
			digest, err := image.Push(ctx, tag, images)
			if err != nil {
				return err
			}
			fmt.Printf("Pushed %s@%s\n", tag, digest)
		}
	}
	return nil
}
