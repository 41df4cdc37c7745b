// Package tidy saves results, and writes the cells of their CSV files.
package tidy

import (
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"rulelab/sim/internal/npz"
	"rulelab/sim/safefile"
)

// Save saves a result in the form that the extension of path names: as a table, or as an archive.
func Save(path string, table func(io.Writer) error, format npz.Format, archive func(*npz.Writer)) error {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".csv":
		return safefile.Write(path, table)
	case ".npz":
		return npz.Save(path, format, archive)
	}
	return fmt.Errorf("cannot save %s: a %s is saved as .npz (whole) or .csv (a table); for a picture, save a figure of it", path, format.Kind)
}

// Text puts an apostrophe before text that a spreadsheet would run as a formula.
func Text(s string) string {
	if trimmed := strings.TrimSpace(s); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + s
	}
	return s
}

// Number gives the shortest digits that read back as v exactly.
func Number(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
