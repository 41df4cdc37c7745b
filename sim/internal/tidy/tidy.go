// Package tidy writes the cells of CSV files that hold results.
package tidy

import (
	"path/filepath"
	"strconv"
	"strings"
)

// IsCSV reports whether path names a CSV file.
func IsCSV(path string) bool { return strings.EqualFold(filepath.Ext(path), ".csv") }

// Text puts an apostrophe before text that a spreadsheet would run as a formula.
func Text(s string) string {
	if trimmed := strings.TrimSpace(s); trimmed != "" && strings.ContainsRune("=+-@", rune(trimmed[0])) {
		return "'" + s
	}
	return s
}

// Number gives the shortest digits that read back as v exactly.
func Number(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }
