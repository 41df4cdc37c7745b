// Release builds rulelab for each platform, and writes the archives and their SHA256SUMS.
//
// Run it from the module's root:
//
//	go run ./kernel/cmd/release [-o DIR] [OS/ARCH ...]
//
// With GOFLAGS=-trimpath, which "make release" sets, the same source and toolchain give the same bytes.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"rulelab/sim"
	"rulelab/sim/safefile"
)

const program = "./kernel/cmd/rulelab"

var platforms = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}

func main() {
	log.SetFlags(0)
	dir := flag.String("o", filepath.Join(".build", "release"), "the `folder` to write to")
	flag.Parse()
	if flag.NArg() > 0 {
		platforms = flag.Args()
	}
	if err := release(*dir, platforms); err != nil {
		log.Fatal("release: ", err)
	}
}

func release(dir string, platforms []string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		name := fmt.Sprintf("rulelab-%s-%s-%s", sim.Version, goos, goarch)
		files, err := contents(name, goos, goarch)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		extension, pack := ".tar.gz", packTar
		if goos == "windows" {
			extension, pack = ".zip", packZip
		}
		sum, path := sha256.New(), filepath.Join(dir, name+extension)
		if err := safefile.Write(path, func(w io.Writer) error { return pack(io.MultiWriter(w, sum), files) }); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sum.Sum(nil), name+extension)
		fmt.Println(path)
	}
	return safefile.WriteBytes(filepath.Join(dir, "SHA256SUMS"), sums.Bytes())
}

// contents builds the program, and returns it with the manual and the licences of its libraries, under the folder name.
func contents(name, goos, goarch string) (fs.FS, error) {
	goCommand := func(args ...string) ([]byte, error) {
		cmd := exec.Command("go", args...)
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
		cmd.Stderr = os.Stderr
		return cmd.Output()
	}
	scratch, err := os.MkdirTemp("", name)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if _, err := goCommand("build", "-ldflags=-s -w", "-o", scratch+string(filepath.Separator), program); err != nil {
		return nil, err
	}
	modules, err := goCommand("list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", program)
	if err != nil {
		return nil, err
	}

	date := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	files := fstest.MapFS{}
	var errs []error
	add := func(dst, dir, pattern string, mode fs.FileMode) {
		from := os.DirFS(dir)
		matches, _ := fs.Glob(from, pattern)
		for _, match := range matches {
			if stat, err := fs.Stat(from, match); err == nil && stat.IsDir() {
				continue
			}
			data, err := fs.ReadFile(from, match)
			files[name+dst+match] = &fstest.MapFile{Data: data, Mode: mode, ModTime: date}
			errs = append(errs, err)
			for folder := path.Dir(name + dst + match); folder != "."; folder = path.Dir(folder) {
				files[folder] = &fstest.MapFile{Mode: fs.ModeDir | 0o755, ModTime: date}
			}
		}
	}
	add("/", scratch, "*", 0o755)
	for _, pattern := range []string{"*.md", "LICENSE*", "docs/*", "docs/*/*"} {
		add("/", ".", pattern, 0o644)
	}
	for _, module := range slices.Compact(slices.Sorted(strings.Lines(string(modules)))) {
		path, dir, _ := strings.Cut(strings.TrimSpace(module), " ")
		for _, pattern := range []string{"LICEN[CS]E*", "NOTICE*", "COPYING*"} {
			add("/licenses/"+path+"/", dir, pattern, 0o644)
		}
	}
	return files, errors.Join(errs...)
}

func packTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func packZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}
