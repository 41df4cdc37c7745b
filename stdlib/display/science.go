package display

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
	"rulelab/sim/fig"
)

func ofFigure(f *fig.Figure) (Bundle, error) {
	file, err := f.Render("png")
	if err != nil {
		return Bundle{}, err
	}
	width, height := f.Size()
	return sized(f.String(), file, int(math.Round(cssDPI*width)), int(math.Round(cssDPI*height))), nil
}

// ofSet shows the targets, and the inputs too unless they are one-hot.
func ofSet(s *dataset.Set) (Bundle, error) {
	if err := s.Check(); err != nil {
		return Bundle{}, err
	}
	labelled := func(caption string, m *mat.Dense, rows []string) table {
		t := matrixTable(m)
		t.caption, t.row, t.column = caption, nameOf(rows), nameOf(s.Items)
		return t
	}
	if isIdentity(s.X) {
		return tables(labelled(s.String()+". Inputs are one-hot. Targets Y:", s.Y, s.Features)), nil
	}
	return tables(labelled(s.String()+". Targets Y:", s.Y, s.Features), labelled("Inputs X:", s.X, s.Inputs)), nil
}

func nameOf(names []string) func(int) string {
	if len(names) == 0 {
		return strconv.Itoa
	}
	return func(i int) string { return names[i] }
}

func isIdentity(m *mat.Dense) bool {
	rows, columns := m.Dims()
	for i := range rows {
		for j, x := range m.RawRowView(i) {
			if i == j && x != 1 || i != j && x != 0 {
				return false
			}
		}
	}
	return rows == columns
}
