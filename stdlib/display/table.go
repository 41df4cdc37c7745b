package display

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/mat"
)

// A table larger than this shows its first and last rows and columns.
const (
	maxRows    = 40
	maxColumns = 20
)

// A table has a label for each row and column. Only the cells that are shown are asked for.
type table struct {
	caption       string
	rows, columns int
	row, column   func(i int) string
	cell          func(i, j int) string
}

func matrixTable(m mat.Matrix) table {
	rows, columns := m.Dims()
	return table{
		caption: matrixCaption(m), rows: rows, columns: columns, row: strconv.Itoa, column: strconv.Itoa,
		cell: func(i, j int) string { return number(m.At(i, j)) },
	}
}

func matrixCaption(m mat.Matrix) string {
	rows, columns := m.Dims()
	return fmt.Sprintf("%d × %d matrix", rows, columns)
}

// number keeps every digit of a count, and five of any other value.
func number(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e12 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 5, 64)
}

// gap stands in a list of indices for those left out.
const gap = -1

// shown returns which of n rows or columns are shown.
func shown(n, limit int) []int {
	var indices []int
	for i := 0; i < n; i++ {
		if n > limit && i == limit/2 {
			indices = append(indices, gap)
			i = n - limit/2
		}
		indices = append(indices, i)
	}
	return indices
}

// grid returns the text that is shown, with the labels as its first row and column.
func (t table) grid() [][]string {
	columns := shown(t.columns, maxColumns)
	line := func(label, elided string, cell func(j int) string) []string {
		cells := []string{label}
		for _, j := range columns {
			if j == gap {
				cells = append(cells, elided)
			} else {
				cells = append(cells, cell(j))
			}
		}
		return cells
	}
	grid := [][]string{line("", "…", t.column)}
	for _, i := range shown(t.rows, maxRows) {
		if i == gap {
			grid = append(grid, line("⋮", "⋱", func(int) string { return "⋮" }))
		} else {
			grid = append(grid, line(t.row(i), "…", func(j int) string { return t.cell(i, j) }))
		}
	}
	return grid
}

// tables shows tables one under the other.
func tables(all ...table) Bundle {
	var texts, pages []string
	for _, t := range all {
		var grid [][]string
		if t.rows > 0 && t.columns > 0 {
			grid = t.grid()
		}
		texts, pages = append(texts, t.text(grid)), append(pages, t.html(grid))
	}
	return rich(strings.Join(texts, "\n\n"), MIMEHTML, strings.Join(pages, "\n"))
}

func (t table) text(grid [][]string) string {
	var b strings.Builder
	b.WriteString(t.caption + "\n")
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', tabwriter.AlignRight)
	for _, row := range grid {
		for _, cell := range row {
			fmt.Fprint(w, strings.Join(strings.Fields(cell), " "), "\t")
		}
		fmt.Fprintln(w)
	}
	w.Flush()
	return strings.TrimSuffix(b.String(), "\n")
}

func (t table) html(grid [][]string) string {
	var b strings.Builder
	fmt.Fprintf(&b, `<p>%s</p><table style="margin-left:0">`, escape(t.caption))
	for i, row := range grid {
		if i == 0 {
			b.WriteString("<thead>")
		}
		b.WriteString("<tr>")
		for j, cell := range row {
			tag := "td"
			if i == 0 || j == 0 {
				tag = "th"
			}
			fmt.Fprintf(&b, "<%s>%s</%[1]s>", tag, cellHTML(cell))
		}
		b.WriteString("</tr>")
		if i == 0 {
			b.WriteString("</thead>")
		}
	}
	b.WriteString("</table>")
	return b.String()
}

// cellHTML sets a cell of two lines as a heading over its detail, neither of which wraps.
func cellHTML(cell string) string {
	heading, detail, ok := strings.Cut(cell, "\n")
	if !ok {
		return escape(cell)
	}
	return fmt.Sprintf(`<div style="white-space:nowrap;font-weight:normal"><b>%s</b><br><small>%s</small></div>`, escape(heading), escape(detail))
}

// mathMarks puts the characters that open mathematics in elements of their own,
// since Jupyter typesets what lies between two of them in one run of text.
var mathMarks = strings.NewReplacer("$", "<span>$</span>", `\`, `<span>\</span>`)

// escape returns HTML that reads as s.
func escape(s string) string { return mathMarks.Replace(html.EscapeString(s)) }
