package table

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rulelab/sim/internal/finite"
)

// What files are read as is tested through package dataset. Here no file may cause a panic, or a table at odds with itself.

var fuzzOptions = []Options{
	{}, {Label: "a", SkipIncomplete: true}, {Label: "1", BlankIsZero: true}, {Inputs: []string{"2"}, ItemsInColumns: true},
	{Condensed: true, Partial: true, Skip: []string{"1"}}, {Subject: "1", Average: true, Variable: "*"},
	{Inputs: []string{"a"}, Categories: []string{"2"}, Header: 1}, {Names: 2, Header: -1, Partial: true, Each: true, Variable: "s"},
}

func readInEveryWay(t *testing.T, data []byte, choice uint8) {
	o := fuzzOptions[int(choice)%len(fuzzOptions)]
	for _, o.purpose = range []purpose{forSet, forInputs, forTargets} {
		read := o
		switch o.purpose {
		case forInputs:
			read.Label = ""
		case forTargets:
			read.Inputs, read.items = nil, 3
		}
		table, err := read.tableIn(data)
		if err != nil || table.Values == nil && o.purpose == forTargets && table.Len() > 0 {
			continue
		}
		rows, columns := table.Values.Dims()
		fits := func(names []string, n int) bool { return names == nil || len(names) == n }
		if !fits(table.Rows, rows) || !fits(table.Labels, rows) || !fits(table.Columns, columns) ||
			table.Inputs > columns || o.purpose == forInputs && table.Inputs != columns {
			t.Errorf("%d × %d values are in the table %+v", rows, columns, table)
		}
	}
	matrices, err := o.matricesIn(data, []string{"a", "b", "c"})
	if err == nil && len(matrices) == 0 {
		t.Error("there is neither a matrix nor an error")
	}
	for _, m := range matrices {
		if !o.Partial && !finite.Is(m.At(0, 1)) {
			t.Error("a gap was let through")
		}
	}
}

func FuzzBytes(f *testing.F) {
	paths, _ := filepath.Glob("../../dataset/testdata/*")
	for i, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, ".xlsx") }) {
		data, _ := os.ReadFile(path)
		f.Add(data, uint8(i))
	}
	f.Fuzz(readInEveryWay)
}

// FuzzCells makes a cell of each byte, and so comes upon far more layouts.
func FuzzCells(f *testing.F) {
	cells := []string{"\n", "\n", "a", "b", "c", "", "0", "1", "2", "3", "0.5", "1.234", "NA", "id", "subject", "#"}
	f.Add([]byte{2, 3, 0, 3, 7, 0, 4, 8, 9}, uint8(0), true)
	f.Add([]byte{2, 3, 7, 0, 2, 4, 8, 0, 3, 4, 9}, uint8(0), false)
	f.Fuzz(func(t *testing.T, picks []byte, choice uint8, spaces bool) {
		var parts []string
		for _, pick := range picks {
			parts = append(parts, cells[int(pick)%len(cells)])
		}
		text := strings.NewReplacer(",\n,", "\n", ",\n", "\n").Replace(strings.Join(parts, ","))
		if spaces {
			text = strings.ReplaceAll(text, ",", " ")
		}
		readInEveryWay(t, []byte(text), choice)
	})
}
