package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A layout says where in a sheet the table lies.
type layout struct {
	header row   // without cells if there is none
	body   []row // one per item
	names  int   // the column that names the rows, or -1
	first  int   // the first column of the table
	width  int   // one past the last
}

var (
	// nameHeadings are the headings that mark a column as names, even if it holds numbers.
	nameHeadings = []string{"", "#", "id", "item", "items", "name", "names", "index", "label", "stimulus", "unnamed: 0"}
	missingMarks = []string{"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?", ".", "inf", "-inf"}
	summaryNames = []string{"total", "totals", "grand total", "sum", "mean", "average"}
)

func among(list []string, cell string) bool { return slices.Contains(list, strings.ToLower(cell)) }

// wordsIn counts the cells that are neither numbers nor missing values.
func wordsIn(cells []string) (n int) {
	for _, cell := range cells {
		if !isNumber(cell) && !among(missingMarks, cell) {
			n++
		}
	}
	return n
}

// findLayout works out a sheet's title, header and names. It never passes over a row or column that could be data:
// where one could be either, it returns an error, or leaves it in the table so that its cells are refused.
// A ragged table, which is a triangle, is as wide as its widest row.
func (f Format) findLayout(rows []row, ragged bool) (*layout, error) {
	if len(rows) == 0 {
		return nil, errors.New("it is empty")
	}
	l := &layout{names: -1, width: usualWidth(rows, ragged)}
	l.first = l.width - 1
	for _, r := range rows {
		if len(r.cells) >= l.width {
			l.first = min(l.first, slices.IndexFunc(r.cells, isFilled))
		}
	}
	if err := l.findHeader(rows, f.Header); err != nil {
		return nil, err
	}
	l.body = slices.DeleteFunc(l.body, func(r row) bool {
		return isComment(r) && len(r.cells) < l.width || wordsIn(r.cells) > 0 && slices.Equal(r.cells, l.header.cells)
	})
	if len(l.body) == 0 {
		return nil, errors.New("it has no rows of numbers")
	}
	l.alignHeader()
	l.width = max(l.width, len(l.header.cells))
	for _, r := range l.body {
		if slices.IndexFunc(r.cells, isFilled) < l.first {
			return nil, fmt.Errorf("row %d starts to the left of the table, whose first column is column %d", r.number, l.first+1)
		}
	}
	if err := l.findNames(f.Names); err != nil {
		return nil, err
	}
	if last := l.body[len(l.body)-1]; f.Names == 0 && among(summaryNames, last.cell(l.names)) {
		return nil, fmt.Errorf("row %d (%q) looks like a summary; delete it or, if it is an item, use dataset.Format{Names: %d}", last.number, last.cell(l.names), l.names+1)
	}
	return l, nil
}

func isComment(r row) bool { return strings.HasPrefix(r.cells[0], "#") && numbersIn(r.cells[1:]) == 0 }

// usualWidth returns the commonest length among the rows that hold numbers.
func usualWidth(rows []row, widest bool) int {
	votes, best := map[int]int{}, 0
	for _, r := range rows {
		if n := len(r.cells); slices.ContainsFunc(r.cells, isNumber) {
			votes[n]++
			if widest && n > best || !widest && cmp.Or(votes[n]-votes[best], n-best) > 0 {
				best = n
			}
		}
	}
	return cmp.Or(best, len(rows[len(rows)-1].cells))
}

// values returns the cells of r that cannot be its name.
func (l *layout) values(r row) []string {
	return r.cells[min(l.first+1, l.width-1, len(r.cells)):]
}

// isText reports whether r reads as column headings rather than numbers.
func (l *layout) isText(r row) bool {
	words := wordsIn(l.values(r))
	return words > 0 && (words > numbersIn(l.values(r)) || l.hasNameHeading(r) && r.cell(l.first) != "")
}

func (l *layout) hasNameHeading(r row) bool {
	return l.width-l.first > 1 && among(nameHeadings, r.cell(l.first))
}

// findHeader divides rows into titles, which it drops, the header and the body.
func (l *layout) findHeader(rows []row, given int) error {
	if given > 0 {
		at := slices.IndexFunc(rows, func(r row) bool { return r.number == given })
		if at < 0 {
			return fmt.Errorf("Format.Header is %d, but that row is empty", given)
		}
		l.header, l.body = rows[at], rows[at+1:]
		return nil
	}
	top := max(0, slices.IndexFunc(rows, func(r row) bool { return len(r.cells) >= l.width }))
	for top+1 < len(rows) && l.isWideTitle(rows[top], rows[top+1]) {
		top++
	}
	if given == 0 {
		isHeader, err := l.isHeader(rows[top], rows[top+1:])
		if err != nil {
			return err
		}
		if isHeader {
			l.header, l.body = rows[top], rows[top+1:]
			return nil
		}
	}
	// Short rows above are titles only if they hold no numbers. The nearest may be a header with no corner cell.
	if first := slices.IndexFunc(rows[:top], func(r row) bool { return !isComment(r) && numbersIn(r.cells) > 0 }); first >= 0 {
		top = first
	}
	l.body = rows[top:]
	if given == 0 && top > 0 && len(rows[top-1].cells) >= max(2, l.width-1) {
		l.header = rows[top-1]
	}
	return nil
}

// isWideTitle reports whether r is a title with enough separators in it to pass for the header.
func (l *layout) isWideTitle(r, next row) bool {
	apart := next.number > r.number+1 || len(r.cells) != len(next.cells) || l.hasNameHeading(next)
	return len(r.cells) < l.width && numbersIn(r.cells) == 0 ||
		(isComment(r) || apart) && !l.hasNameHeading(r) && numbersIn(r.cells[:1]) == 0 && numbersIn(l.values(next)) == 0 && wordsIn(next.cells) > 0
}

func (l *layout) isHeader(r row, below []row) (bool, error) {
	if l.isText(r) || l.hasNameHeading(r) && (r.cell(l.first) != "" || wordsIn(l.values(r)) > 0) {
		return true, nil
	}
	if !countsUp(l.values(r)) {
		return false, nil
	}
	var names, rest []string
	for _, b := range below {
		names, rest = append(names, b.cell(l.first)), append(rest, l.values(b)...)
	}
	if l.hasNameHeading(r) && (countsUp(names) || wordsIn(names) > 0) { // as pandas saves a frame without names
		return true, nil
	}
	candidate := l.values(r)
	if isNumber(r.cell(l.first)) {
		candidate = r.cells[l.first:]
	}
	if looksLikeLabels(candidate, rest) {
		return false, fmt.Errorf("row %d may be numbered headings or an item; say which with dataset.Format{Header: %[1]d} or dataset.Format{Header: -1}", r.number)
	}
	return false, nil
}

// countsUp reports whether the cells are whole numbers in rising order.
func countsUp(cells []string) bool {
	last := -1.0
	for _, cell := range cells {
		n, ok := parseNumber(cell)
		if !ok || n.mark != 0 || n.value <= last {
			return false
		}
		last = n.value
	}
	return len(cells) > 0
}

// looksLikeLabels reports whether the cells count up past all the other numbers, as an index or a list of years does.
func looksLikeLabels(cells, others []string) bool {
	if len(cells) < 3 || len(others) == 0 || !countsUp(cells) {
		return false
	}
	highest := math.Inf(-1)
	for _, cell := range others {
		if n, ok := parseNumber(cell); ok {
			highest = max(highest, n.value)
		}
	}
	last, _ := parseNumber(cells[len(cells)-1])
	return last.value > highest
}

// alignHeader undoes NumPy's comment sign, and supplies the corner cell that R leaves out.
func (l *layout) alignHeader() {
	cells := l.header.cells
	switch {
	case len(cells) == 0:
	case cells[0] == "#" && len(cells) == l.width+1:
		l.header.cells = cells[1:]
	case len(cells) == l.width-1 && cells[0] != "" && !l.hasNameHeading(l.header) && (l.isWords(0) || countsUp(l.column(0))):
		l.header.cells = append([]string{""}, cells...)
	default:
		cells[0] = strings.TrimPrefix(cells[0], "# ")
	}
}

func (l *layout) column(j int) []string {
	cells := make([]string, len(l.body))
	for i, r := range l.body {
		cells[i] = r.cell(j)
	}
	return cells
}

func (l *layout) isWords(j int) bool {
	cells := l.column(j)
	return wordsIn(cells) > numbersIn(cells)
}

// findNames decides which column names the rows.
func (l *layout) findNames(given int) error {
	wide := l.width - l.first
	switch {
	case given > l.width:
		return fmt.Errorf("there are only %d columns, but Format.Names is %d", l.width, given)
	case given != 0:
		l.names = max(given-1, -1)
	case wide > 1 && l.isWords(l.first):
		l.names = l.first
	case l.header.cells != nil && l.hasNameHeading(l.header) || wide > 2 && countsUp(l.column(l.first)) && l.isNames(l.first+1):
		if wide > 2 && l.isNames(l.first+1) { // a row number, and then the names
			l.first++
		}
		l.names = l.first
	default:
		for j := l.first + 1; j < l.width; j++ {
			if l.isNames(j) {
				l.names = j
				return nil
			}
		}
		return l.checkNotIndex()
	}
	return nil
}

// isNames reports whether column j is all words, too varied to be answers such as yes and no.
func (l *layout) isNames(j int) bool {
	if wordsIn([]string{l.body[0].cell(j)}) == 0 {
		return false
	}
	cells := l.column(j)
	return wordsIn(cells) == len(cells) && len(slices.Compact(slices.Sorted(slices.Values(cells)))) > max(2, len(cells)/2)
}

// checkNotIndex refuses a first column that may number the items.
func (l *layout) checkNotIndex() error {
	first := l.column(l.first)
	if l.header.cells == nil || !countsUp(first) {
		return nil
	}
	var rest []string
	for _, r := range l.body {
		rest = append(rest, r.cells[l.first+1:]...)
	}
	if looksLikeLabels(first, rest) {
		return fmt.Errorf("column %d may number the items or be a feature; say which with dataset.Format{Names: %[1]d} or dataset.Format{Names: -1}", l.first+1)
	}
	return nil
}
