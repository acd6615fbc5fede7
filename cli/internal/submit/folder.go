// Package submit makes TrainJobs of a folder and a command, or of an earlier job.
package submit

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
)

// Limits of a folder.
const (
	// partSize leaves a ConfigMap room for its key.
	partSize  = 1_000_000
	maxPacked = 4 * partSize
	maxSize   = 64_000_000
	maxFiles  = 20_000
)

// packedAt is the time of every file, so that equal content packs alike. Zip cannot store an older one than 1980.
var packedAt = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

var errTooLarge = errors.New("too large")

// Folder is a directory as it was when it was packed.
type Folder struct {
	// Parts hold a tar.gz in pieces, and are named by its digest.
	Parts        []*corev1.ConfigMap
	Files, Bytes int
	// Notes are what the user might not expect.
	Notes []string
}

type entry struct {
	path string
	fs.FileInfo
}

// Pack reads a directory, but for what git would ignore, the patterns given, .git and .env.
func Pack(dir string, excluded []string) (*Folder, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder that can be read; give the one with your code", dir)
	}
	entries, err := walk(root, excluded)
	if errors.Is(err, errTooLarge) {
		return nil, tooLarge(entries, fmt.Sprintf("has more than %s or %d files", megabytes(maxSize), maxFiles))
	} else if err != nil {
		return nil, err
	}
	folder, packed := &Folder{}, &bounded{}
	if err := folder.write(packed, root, entries); errors.Is(err, errTooLarge) {
		return nil, tooLarge(entries, "is more than "+megabytes(maxPacked)+" when compressed")
	} else if err != nil {
		return nil, err
	}
	if folder.Files == 0 {
		return nil, fmt.Errorf("the folder %s has no file that is not ignored; give the one with your code", dir)
	}
	digest := sha256.Sum256(packed.data)
	for piece := range slices.Chunk(packed.data, partSize) {
		folder.Parts = append(folder.Parts, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("code-%x-%d", digest[:12], len(folder.Parts)), Labels: map[string]string{api.LabelCode: "true", api.LabelPropagate: "true"}},
			Immutable:  new(true), BinaryData: map[string][]byte{fmt.Sprintf("part-%d", len(folder.Parts)): piece},
		})
	}
	folder.Bytes = len(packed.data)
	return folder, nil
}

// walk lists in a fixed order, and follows no link.
func walk(root string, excluded []string) (entries []entry, _ error) {
	rules, err := rulesAbove(root, excluded)
	if err != nil {
		return nil, err
	}
	var size int64
	err = filepath.WalkDir(root, func(file string, found fs.DirEntry, err error) error {
		if file != root && rules.ignore(file, found.IsDir()) {
			if found.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if err == nil && found.IsDir() {
			err = rules.read(file, ".gitignore")
		}
		if err != nil || file == root || found.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		if entries = append(entries, entry{filepath.ToSlash(strings.TrimLeft(file[len(root):], string(filepath.Separator))), info}); info.Mode().IsRegular() {
			size += info.Size()
		}
		if len(entries) > maxFiles {
			return errTooLarge
		}
		return nil
	})
	if err == nil && size > maxSize {
		err = errTooLarge
	}
	return entries, err
}

func (f *Folder) write(to io.Writer, root string, entries []entry) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, e := range entries {
		header, file := &tar.Header{Name: e.path, Mode: 0o755, ModTime: packedAt}, filepath.Join(root, e.path)
		var content []byte
		var err error
		switch {
		case e.IsDir():
			header.Typeflag = tar.TypeDir
		case e.Mode().IsRegular():
			if content, err = os.ReadFile(file); e.Mode()&0o100 == 0 {
				header.Mode = 0o644
			}
			header.Size, f.Files = int64(len(content)), f.Files+1
		default:
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = os.Readlink(file); filepath.IsAbs(header.Linkname) || !filepath.IsLocal(filepath.Join(filepath.Dir(e.path), header.Linkname)) {
				f.Notes = append(f.Notes, fmt.Sprintf("%s is a link out of the folder, and what it points to stays behind.", e.path))
			}
		}
		if err = cmp.Or(err, archive.WriteHeader(header)); err == nil {
			_, err = archive.Write(content)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// bounded ends the packing as soon as it is in vain.
type bounded struct{ data []byte }

func (b *bounded) Write(data []byte) (int, error) {
	if b.data = append(b.data, data...); len(b.data) > maxPacked {
		return 0, errTooLarge
	}
	return len(data), nil
}

func tooLarge(entries []entry, how string) error {
	var message bytes.Buffer
	fmt.Fprintf(&message, "the folder %s, which is the limit. Its largest files are:\n", how)
	inside := map[string]int{}
	for _, e := range entries {
		top, _, _ := strings.Cut(path.Dir(e.path), "/")
		inside[top]++
	}
	files := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.Mode().IsRegular() })
	slices.SortStableFunc(files, func(a, b entry) int { return cmp.Compare(b.Size(), a.Size()) })
	for _, file := range files[:min(len(files), 5)] {
		fmt.Fprintf(&message, "%9s  %q\n", megabytes(file.Size()), file.path)
	}
	for top, count := range inside {
		if count > maxFiles/2 {
			fmt.Fprintf(&message, "Most of its files are in %q.\n", top)
		}
	}
	return fmt.Errorf("%sLeave data out with .gitignore or --exclude, and have the job read it from a volume or a bucket", &message)
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
