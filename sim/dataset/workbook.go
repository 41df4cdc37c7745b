package dataset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"
)

func (f Format) readWorkbook(data []byte) (*sheet, error) {
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{RawCellValue: true, UnzipSizeLimit: 4 * MaxFileSize})
	if err != nil || book.SheetCount == 0 {
		return nil, errors.New("it is a zip archive, but no readable .xlsx workbook; save the table as .xlsx, CSV or .npy")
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
			markDates(book, name, i+1, cells)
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

// literals are the parts of a number format that are not codes.
var literals = regexp.MustCompile(`"[^"]*"|\[[^]]*]|\\.`)

// markDates keeps dates from passing for numbers. A workbook stores one as a count of
// days, and in some countries Excel turns a typed 1.5 into the first of May.
func markDates(book *excelize.File, sheet string, row int, cells []string) {
	for j, cell := range cells {
		const year1927, year2173 = 10_000, 100_000
		if n, ok := parseNumber(cell); !ok || n.value < year1927 || n.value > year2173 {
			continue
		}
		place, _ := excelize.CoordinatesToCellName(j+1, row)
		id, _ := book.GetCellStyle(sheet, place)
		style, err := book.GetStyle(id)
		if err != nil {
			continue
		}
		builtIn := style.NumFmt >= 14 && style.NumFmt <= 22
		if builtIn || style.CustomNumFmt != nil && strings.ContainsAny(literals.ReplaceAllString(*style.CustomNumFmt, ""), "dDyY") {
			shown, _ := book.GetCellValue(sheet, place, excelize.Options{})
			cells[j] = "the date " + shown
		}
	}
}
