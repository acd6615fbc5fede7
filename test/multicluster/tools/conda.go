package tools

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

func fromConda(ctx context.Context, tool Tool, src source) (string, error) {
	key := "conda-" + strings.Replace(src.conda, "=", "-", 1)
	dir, err := cached(ctx, key, "Fetching "+src.conda+" from conda-forge", func(dir string) error {
		create := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", src.conda)
		if out, err := create.CombinedOutput(); err != nil {
			return fmt.Errorf("installing %s with micromamba: %w\n%s", src.conda, err, out)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "bin", string(tool)), nil
}
