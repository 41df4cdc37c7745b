package display

import (
	"fmt"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"rulelab/sim/dataset"
	"rulelab/sim/fig"
	"rulelab/sim/metric"
	"rulelab/sim/rule"
)

func ofFigure(f *fig.Figure) (Bundle, error) {
	file, err := f.Render("png")
	if err != nil {
		return Bundle{}, err
	}
	width, height := f.Size()
	return sized(f.String(), file, int(math.Round(cssDPI*width)), int(math.Round(cssDPI*height))), nil
}

// summarised shows a result as its figure. A result that has none, such as a grid of many axes, is still described.
func summarised(result fmt.Stringer, f *fig.Figure) (Bundle, error) {
	b, err := ofFigure(f)
	if err != nil {
		return Text(fmt.Sprintf("%s\nThere is no summary figure: %v", result, err)), nil
	}
	b.Data[MIMEText] = result.String()
	return b, nil
}

// ofRule shows a rule's equations. A rule that has none, being plain Go or mistaken, is named.
func ofRule(r *rule.Rule) Bundle {
	equations, err := r.LaTeX()
	if err != nil {
		return Text(fmt.Sprintf("%s\nThere are no equations: %v", r, err))
	}
	return rich(r.String(), MIMELaTeX, "$$"+equations+"$$")
}

func ofCard(c *metric.Card) Bundle {
	b := tables(table{
		caption: fmt.Sprintf("Report card on %s: mean ± SD over %d seeds", c.Data, c.Seeds),
		rows:    len(c.Hallmarks), columns: len(c.Rules), column: nameOf(c.Rules),
		row:  func(k int) string { return fmt.Sprintf("%s\n(%s)", c.Hallmarks[k].Name, c.Hallmarks[k].Test()) },
		cell: func(k, i int) string { return fmt.Sprintf("%s\n%v", c.Scores[i][k].Verdict(), c.Scores[i][k].Values) },
	})
	page := b.Data[MIMEHTML].(string)
	for i, n := range c.Diverged {
		if n > 0 {
			page += "<p>" + escape(fmt.Sprintf("%s diverged from %d of %d seeds", c.Rules[i], n, c.Seeds)) + "</p>"
		}
	}
	for _, note := range c.Notes {
		page += "<p>" + escape(note) + "</p>"
	}
	return rich(c.String(), MIMEHTML, page)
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
