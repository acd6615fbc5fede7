package submit

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func folderWith(t *testing.T, files map[string]string) string {
	g, dir := NewWithT(t), t.TempDir()
	for name, content := range files {
		g.Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)).To(Succeed())
	}
	return dir
}

// unpacked returns each file's content, a link's target after "->", and "x:" before a program's.
func unpacked(g Gomega, folder *Folder) map[string]string {
	var packed bytes.Buffer
	for _, part := range folder.Parts {
		g.Expect(part.BinaryData).To(HaveLen(1))
		for _, data := range part.BinaryData {
			packed.Write(data)
		}
	}
	plain, err := gzip.NewReader(&packed)
	g.Expect(err).NotTo(HaveOccurred())
	files, archive := map[string]string{}, tar.NewReader(plain)
	for header, err := archive.Next(); err != io.EOF; header, err = archive.Next() {
		g.Expect(err).NotTo(HaveOccurred())
		content, err := io.ReadAll(archive)
		g.Expect(err).NotTo(HaveOccurred())
		switch {
		case header.Typeflag == tar.TypeSymlink:
			files[header.Name] = "->" + header.Linkname
		case header.Typeflag == tar.TypeDir:
		case header.Mode&0o100 != 0:
			files[header.Name] = "x:" + string(content)
		default:
			files[header.Name] = string(content)
		}
	}
	return files
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func TestWhatIsLeftOut(t *testing.T) {
	for name, c := range map[string]struct {
		rules            map[string]string
		from             string
		excluded         []string
		kept, stayBehind []string
	}{
		"secrets and git, at any depth and whatever the rules": {
			rules: map[string]string{".gitignore": "!.env\n!.git\n"},
			kept:  []string{"env.py", ".envrc.md"}, stayBehind: []string{".env", "a/.ENV", ".env.local", ".git/config", "lib/.git"},
		},
		"patterns": {
			rules: map[string]string{".gitignore": "# *.py\n*.pt\n!keep.pt\n/top\ndata/\nruns/**/log\nv[!0].txt\n\\#odd\nspace \n"},
			kept:  []string{"a.py", "a/keep.pt", "a/top", "b/data", "v0.txt"}, stayBehind: []string{"a/b.pt", "top", "a/data/keep.pt", "runs/1/2/log", "v1.txt", "#odd", "space"},
		},
		"a file from Windows": {rules: map[string]string{".gitignore": "\ufeff*.pt\r\ndata/\r\n"}, kept: []string{"a.py"}, stayBehind: []string{"a.pt", "data/x"}},
		"one from PowerShell": {rules: map[string]string{".gitignore": "\xff\xfex\x00\r\x00\n\x00"}, kept: []string{"y"}, stayBehind: []string{"x"}},
		"rules of a subfolder": {
			rules: map[string]string{".gitignore": "*.log\n", "a/.gitignore": "!mine.log\n/x\n"},
			kept:  []string{"a/mine.log", "x", "a/b/x"}, stayBehind: []string{"b/mine.log", "a/x"},
		},
		"rules of the repository around": {
			rules: map[string]string{".git/info/exclude": "notes\n", ".gitignore": "*.pt\n/src/app/out\n"}, from: "src/app",
			kept: []string{"a.py"}, stayBehind: []string{"a.pt", "notes", "out/x"},
		},
		"rules above that are no repository's": {rules: map[string]string{".gitignore": "*.pt\n"}, from: "app", kept: []string{"a.pt"}},
		"a folder that is itself ignored":      {rules: map[string]string{".git/HEAD": "", ".gitignore": "scratch/\n*.pt\n"}, from: "scratch", kept: []string{"a.py"}, stayBehind: []string{"a.pt"}},
		"the flag":                             {excluded: []string{"./docs", "*.ipynb"}, kept: []string{"a/docs/x"}, stayBehind: []string{"docs/x", "a/b.ipynb"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, files := NewWithT(t), map[string]string{}
			for _, file := range append(c.kept, c.stayBehind...) {
				files[filepath.Join(c.from, file)] = ""
			}
			maps.Copy(files, c.rules)
			folder, err := Pack(filepath.Join(folderWith(t, files), c.from), c.excluded)
			g.Expect(err).NotTo(HaveOccurred())
			packed := unpacked(g, folder)
			maps.DeleteFunc(packed, func(file, _ string) bool { return filepath.Base(file) == ".gitignore" })
			g.Expect(slices.Collect(maps.Keys(packed))).To(ConsistOf(c.kept))
		})
	}
}

func TestAFolderArrivesWholeAndIsNamedByItsContent(t *testing.T) {
	g := NewWithT(t)
	files := map[string]string{"my data/größe 1.bin": noise(1_500_000), "run.sh": "echo"}
	pack := func(change func(dir string) error) *Folder {
		dir := folderWith(t, files)
		g.Expect(errors.Join(os.Symlink("/etc", filepath.Join(dir, "out")), os.Symlink("../run.sh", filepath.Join(dir, "my data", "in")), os.Chmod(filepath.Join(dir, "run.sh"), 0o700), change(dir))).To(Succeed())
		folder, err := Pack(dir+"/.", nil)
		g.Expect(err).NotTo(HaveOccurred())
		return folder
	}
	first := pack(func(string) error { return nil })
	g.Expect(unpacked(g, first)).To(Equal(map[string]string{"my data/größe 1.bin": files["my data/größe 1.bin"], "run.sh": "x:echo", "out": "->/etc", "my data/in": "->../run.sh"}))
	g.Expect(first.Parts).To(HaveLen(2))
	g.Expect(first.Notes).To(ConsistOf(HavePrefix("out is a link")))
	g.Expect(pack(func(dir string) error {
		return os.Chtimes(filepath.Join(dir, "run.sh"), time.Unix(1, 0), time.Unix(1, 0))
	}).Parts[0].Name).To(Equal(first.Parts[0].Name))
	g.Expect(pack(func(dir string) error { return os.WriteFile(filepath.Join(dir, "run.sh"), []byte("ECHO"), 0) }).Parts[0].Name).NotTo(Equal(first.Parts[0].Name))
}

func TestRefusedFolders(t *testing.T) {
	g := NewWithT(t)
	dir := folderWith(t, map[string]string{"a.py": "x", "data/weights.pt": noise(maxPacked), "b.bin": noise(300_000)})
	g.Expect(Pack(dir, nil)).Error().To(MatchError(MatchRegexp(`(?s)more than 4.0 MB when compressed.*4.0 MB  "data/weights.pt"\n +0.3 MB  "b.bin".*--exclude`)))
	// A terabyte that is read would not end.
	g.Expect(os.Truncate(filepath.Join(dir, "b.bin"), 1e12)).To(Succeed())
	g.Expect(Pack(dir, nil)).Error().To(MatchError(MatchRegexp(`(?s)more than 64.0 MB.*"b.bin"`)))
	g.Expect(Pack(filepath.Join(dir, "a.py"), nil)).Error().To(MatchError(ContainSubstring("is not a folder")))
	g.Expect(Pack(dir, []string{"*"})).Error().To(MatchError(ContainSubstring("has no file")))
}
