// Package notebooks holds the tutorials, so that the program carries them wherever it goes.
package notebooks

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rulelab/sim/safefile"
)

// First is the tutorial to start with.
const First = "01-your-first-rule.ipynb"

// ledger names the file that lists the checksums of what WriteTo wrote.
const ledger = ".tutorials.sha256"

//go:embed *.ipynb
var tutorials embed.FS

// WriteTo writes the tutorials into dir. It replaces a file only if that is
// still exactly as an earlier call wrote it, so the user's edits are kept.
func WriteTo(dir string) error { return write(dir, tutorials) }

func write(dir string, files fs.FS) error {
	names, err := fs.Glob(files, "*.ipynb")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	written, _ := os.ReadFile(filepath.Join(dir, ledger)) // without it, every file counts as edited
	var sums strings.Builder
	for _, name := range names {
		line := func(content []byte) string { return fmt.Sprintf("%x  %s\n", sha256.Sum256(content), name) }
		fresh, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, name)
		old, err := os.ReadFile(path)
		outdated := err == nil && line(old) != line(fresh) && strings.Contains(string(written), line(old))
		if outdated || errors.Is(err, fs.ErrNotExist) {
			if err := safefile.WriteBytes(path, fresh); err != nil {
				return err
			}
		}
		sums.WriteString(line(fresh))
	}
	return safefile.WriteBytes(filepath.Join(dir, ledger), []byte(sums.String()))
}
