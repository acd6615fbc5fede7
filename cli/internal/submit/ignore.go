package submit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// rules say which files stay behind. Of git's, the last that matches counts.
type rules struct{ git, given []gitignore.Pattern }

func split(file string) []string {
	return strings.Split(strings.TrimSuffix(filepath.ToSlash(file), "/"), "/")
}

// rulesAbove returns those that a repository around the folder has for it.
func rulesAbove(root string, excluded []string) (*rules, error) {
	r := &rules{}
	for _, pattern := range excluded {
		if strings.HasPrefix(pattern, "./") {
			pattern = pattern[1:]
		}
		r.given = append(r.given, gitignore.ParsePattern(pattern, split(root)))
	}
	var above []string
	top := root
	for _, err := os.Lstat(filepath.Join(top, ".git")); err != nil; _, err = os.Lstat(filepath.Join(top, ".git")) {
		if top == filepath.Dir(top) {
			return r, nil
		}
		top = filepath.Dir(top)
		above = append(above, top)
	}
	err := r.read(top, ".git/info/exclude")
	for _, dir := range slices.Backward(above) {
		err = errors.Join(err, r.read(dir, ".gitignore"))
	}
	// Someone who submits an ignored folder, such as a scratch directory, means it.
	r.git = slices.DeleteFunc(r.git, func(pattern gitignore.Pattern) bool { return pattern.Match(split(root), true) == gitignore.Exclude })
	return r, err
}

// read adds the patterns of a file, if there is one.
func (r *rules) read(dir, name string) error {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && !strings.HasPrefix(line, "#") {
			// Git negates a class with either sign, and Go only with the second.
			r.git = append(r.git, gitignore.ParsePattern(strings.ReplaceAll(line, "[!", "[^"), split(dir)))
		}
	}
	return err
}

func (r *rules) ignore(file string, isDir bool) bool {
	name := strings.ToLower(filepath.Base(file))
	return name == ".git" || name == ".env" || strings.HasPrefix(name, ".env.") ||
		gitignore.NewMatcher(r.git).Match(split(file), isDir) || gitignore.NewMatcher(r.given).Match(split(file), isDir)
}
