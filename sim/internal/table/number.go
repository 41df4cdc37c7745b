package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"rulelab/sim/internal/finite"
)

// A number is a cell read as a number.
type number struct {
	value float64 // with a doubtful mark taken as the decimal one
	mark  rune    // the decimal mark that the cell shows, if any
	// doubtful is set for the likes of 1,234, where the mark may instead group thousands.
	doubtful bool
}

var (
	// spellings maps typographic signs to plain ones, and marks that can only group digits to a space.
	spellings = strings.NewReplacer("−", "-", "–", "-", "\u00a0", " ", "\u202f", " ", "'", " ", "’", " ")
	grouped   = regexp.MustCompile(`^([-+]?[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?: \d{3})+))([.,]\d+)?$`)
)

func parseNumber(cell string) (n number, ok bool) {
	if len(cell) == 1 && cell[0]-'0' < 10 {
		return number{value: float64(cell[0] - '0')}, true
	}
	if cell == "" || isLetter(cell[0]) && len(cell) != len("true") && len(cell) != len("false") {
		return number{}, false
	}
	if n, ok = parsePlain(cell); ok {
		return n, true
	}
	switch strings.ToLower(cell) {
	case "true":
		return number{value: 1}, true
	case "false":
		return number{}, true
	}
	cell = spellings.Replace(cell)
	if parts := grouped.FindStringSubmatch(cell); parts != nil {
		group := parts[1][len(parts[1])-4:][:1]
		if !strings.HasPrefix(parts[2], group) {
			cell = strings.ReplaceAll(parts[1], group, "") + parts[2]
			n, ok = parsePlain(cell)
			n.doubtful = false
			return n, ok
		}
	}
	return parsePlain(cell)
}

func isLetter(b byte) bool { return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' }

// parsePlain reads a finite decimal number with either mark, and no groups of digits.
func parsePlain(cell string) (n number, ok bool) {
	if at := strings.IndexAny(cell, ".,"); at >= 0 {
		n.mark = rune(cell[at])
		whole, fraction := strings.TrimLeft(cell[:at], "+-"), cell[at+1:]
		n.doubtful = len(fraction) == 3 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' &&
			!strings.ContainsAny(fraction, "eE")
		if n.mark == ',' {
			cell = cell[:at] + "." + fraction
		}
	}
	value, err := strconv.ParseFloat(cell, 64)
	n.value = value
	return n, err == nil && finite.Is(value) && !strings.ContainsAny(cell, "xX_")
}

func isNumber(cell string) bool {
	_, ok := parseNumber(cell)
	return ok
}

func numbersIn(cells []string) (n int) {
	for _, cell := range cells {
		if isNumber(cell) {
			n++
		}
	}
	return n
}

// marks records which decimal marks a file uses beyond doubt.
type marks struct{ point, comma bool }

func (m *marks) see(n number) {
	m.point = m.point || !n.doubtful && n.mark == '.'
	m.comma = m.comma || !n.doubtful && n.mark == ','
}

// settle returns the value of a doubtful number in a file with the given separator.
func (o Options) settle(n number, seen marks, separator rune) (float64, error) {
	thousands := math.Round(n.value * 1000)
	decimal := o.Decimal
	switch {
	case decimal != 0:
	case seen.comma && !seen.point:
		decimal = ','
	case !seen.comma && (seen.point || n.mark == '.' && separator != ';' && separator != 0):
		decimal = '.'
	}
	switch decimal {
	case 0:
		return 0, fmt.Errorf("may mean %v or %v; give the decimal mark, as in dataset.Format{Decimal: %q}",
			n.value, thousands, n.mark)
	case n.mark:
		return n.value, nil
	}
	return thousands, nil
}
