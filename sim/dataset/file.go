package dataset

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gonum.org/v1/gonum/mat"

	"rulelab/sim/internal/npz"
)

// MaxFileSize is the size in bytes of the largest file that is read (1 GiB).
const MaxFileSize = 1 << 30

// A row is a line of a file that is not blank. Its cells are trimmed, and the last is not empty.
type row struct {
	number int // from 1, as the user's editor shows it
	cells  []string
}

func (r row) cell(j int) string {
	if j >= 0 && j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// A sheet is a file's cells, before anything is known of their meaning.
type sheet struct {
	rows      []row
	separator rune // 0 in a workbook
}

func (s *sheet) add(number int, cells []string) {
	for j, cell := range cells {
		cells[j] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) > 0 {
		s.rows = append(s.rows, row{number, cells})
	}
}

// read recognises the file by its contents. With gaps, an empty cell is NaN rather than an error.
func (f Format) read(path string, gaps bool) (*table, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxFileSize {
		return nil, fmt.Errorf("it has %d MiB, and the limit is %d", info.Size()>>20, MaxFileSize>>20)
	}
	data, err := os.ReadFile(path)
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, e.Err
	}
	var t *table
	if npz.IsArray(data) {
		t, err = readArray(data, gaps)
	} else {
		t, err = f.readCells(data, gaps)
	}
	if err == nil && f.ItemsInColumns {
		place := t.place
		t = &table{mat.DenseCopyOf(t.values.T()), t.columns, t.rows, func(i, j int) string { return place(j, i) }}
	}
	return t, err
}

func (f Format) readCells(data []byte, gaps bool) (*table, error) {
	read := f.readText
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		read = f.readWorkbook
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("it is an old or password-protected Excel file; save it as plain .xlsx or as CSV")
	}
	s, err := read(data)
	if err != nil {
		return nil, err
	}
	return f.table(s, gaps)
}

func readArray(data []byte, gaps bool) (*table, error) {
	a, err := npz.Decode(data)
	if err != nil {
		return nil, err
	}
	if len(a.Shape) > 2 || len(a.Shape) == 0 || len(a.Data) == 0 || len(a.Data) > MaxValues {
		return nil, fmt.Errorf("its array has shape %v, and should be items × features, with 1 to %d numbers", a.Shape, MaxValues)
	}
	t := &table{values: mat.NewDense(a.Shape[0], len(a.Data)/a.Shape[0], a.Data)}
	t.place = func(i, j int) string { return fmt.Sprintf("row %d, column %d", i+1, j+1) }
	for at, v := range a.Data {
		if gap := gaps && math.IsNaN(v); !gap && !isFinite(v) {
			_, cols := t.values.Dims()
			return nil, fmt.Errorf("%s is %v, and must be a finite number", t.place(at/cols, at%cols), v)
		}
	}
	return t, nil
}

func (f Format) readWorkbook(data []byte) (*sheet, error) {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{RawCellValue: true, UnzipSizeLimit: 4 * MaxFileSize})
	if err != nil || book.SheetCount == 0 {
		return nil, errors.Join(errors.New("it is a zip archive, but no readable .xlsx workbook; save the table as .xlsx, CSV or .npy"), err)
	}
	defer book.Close()
	names := book.GetSheetList()
	if f.Sheet != "" {
		at, err := positions([]string{f.Sheet}, names, "sheet")
		if err != nil {
			return nil, err
		}
		names = names[at[0] : at[0]+1]
	}
	var (
		best       *sheet
		candidates []string
	)
	for _, name := range names {
		if visible, _ := book.GetSheetVisible(name); !visible && len(names) > 1 {
			continue
		}
		rows, err := book.GetRows(name, excelize.Options{RawCellValue: true})
		if err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		s := &sheet{}
		for i, cells := range rows {
			s.add(i+1, cells)
		}
		if countNumbers(s.rows) > 1 {
			best, candidates = s, append(candidates, name)
		}
		best = cmp.Or(best, s)
	}
	if len(candidates) > 1 {
		return nil, fmt.Errorf("the sheets %s all hold numbers; choose one with dataset.Format{Sheet: %q}", someOf(candidates), candidates[0])
	}
	return cmp.Or(best, &sheet{}), nil
}

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// separatorLine is the hint that Excel reads from a file's first line.
	separatorLine = regexp.MustCompile(`^(?i)"?sep=(.)"?\n`)
)

func (f Format) readText(data []byte) (*sheet, error) {
	decoder := encoding.UTF8Validator
	if f.Encoding != "" {
		named, err := htmlindex.Get(f.Encoding)
		if err != nil {
			return nil, fmt.Errorf("the encoding %q: %w", f.Encoding, err)
		}
		decoder = named.NewDecoder()
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(decoder), data)
	if at := bytes.IndexByte(decoded, 0); at >= 0 {
		return nil, fmt.Errorf("row %d holds a zero byte, so this is not a text file, an .xlsx workbook or a .npy array", bytes.Count(decoded[:at], []byte("\n"))+1)
	}
	if err != nil {
		return nil, fmt.Errorf(`row %d is not UTF-8 text; save the file as "CSV UTF-8" or .xlsx, or name its encoding, as in dataset.Format{Encoding: "windows-1252"}`,
			bytes.Count(decoded, []byte("\n"))+1)
	}
	text := lineEnds.Replace(string(decoded))
	if hint := separatorLine.FindStringSubmatch(text); hint != nil {
		named, _ := utf8.DecodeRuneInString(hint[1])
		text, f.Separator = text[len(hint[0])-1:], cmp.Or(f.Separator, named)
	}
	if f.Separator == 0 {
		f.Separator = findSeparator(text)
	}
	return splitText(text, f.Separator)
}

// findSeparator returns the separator that uncovers the most numbers, or else the most cells, at the start of text.
// A comma loses a tie with a semicolon, since "0,5;1,5" is two numbers either way.
func findSeparator(text string) rune {
	const separators, sampleLines = "\t;|,", 100
	lines := strings.SplitAfterN(text, "\n", sampleLines+1)
	lines = lines[:min(len(lines), sampleLines)]
	best, mostNumbers, mostCells := ',', 0, 0
	for _, separator := range separators + " " {
		if separator == ' ' {
			lines = slices.DeleteFunc(lines, func(line string) bool { return strings.ContainsAny(line, separators) })
		}
		s, _ := splitText(strings.Join(lines, ""), separator)
		rows := slices.DeleteFunc(s.rows, func(r row) bool { return len(r.cells) < 2 })
		numbers, cells := countNumbers(rows), 0
		for _, r := range rows {
			cells += len(r.cells)
		}
		if numbers > mostNumbers || mostNumbers == 0 && cells > mostCells && separator != ' ' {
			best, mostNumbers, mostCells = separator, numbers, cells
		}
	}
	return best
}

func countNumbers(rows []row) (n int) {
	for _, r := range rows {
		n += numbersIn(r.cells)
	}
	return n
}

// splitText returns the rows before an error along with it.
func splitText(text string, separator rune) (*sheet, error) {
	s := &sheet{separator: separator}
	if separator == ' ' {
		lines := strings.Split(text, "\n")
		for i, line := range lines {
			lines[i] = strings.Join(strings.Fields(line), " ")
		}
		text = strings.Join(lines, "\n")
	}
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return s, err
		}
		line, _ := reader.FieldPos(0)
		s.add(line, cells)
	}
}
