package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"rulelab/sim/dataset"
	"rulelab/sim/internal/training"
	"rulelab/sim/metric"
	"rulelab/sim/rule"
)

// Compare trains each rule at each point of the axes, and ranks the rules as [Result.Ranking] does.
// Unless an axis varies "rate", it tries nine rates from a hundredth of Train.Rate to a hundred times it,
// or from 0.0001 to 1. A rule that cannot train the network is left out, with a note.
// To rank by another metric, use the ranking's Grid.
func Compare(ds *dataset.Set, rules []*rule.Rule, o Options, axes ...Axis) (*Ranking, error) {
	axes = slices.Clone(axes)
	if !slices.Contains(axisNames(axes), "rate") {
		middle := cmp.Or(o.Train.Rate, 0.01)
		if !(middle > 0) {
			return nil, fmt.Errorf("sweep: Train.Rate is %g, and must be a positive number", middle)
		}
		axes = append(axes, Over("rate", Log(middle/100, middle*100, 9)...))
	}
	var first error
	var leftOut []string
	for rules = slices.Clone(rules); ; {
		g, err := Grid(ds, nil, o, append([]Axis{Rules(rules...)}, axes...)...)
		if g != nil {
			g.Notes = append(leftOut, g.Notes...)
			ranking, failure := g.Ranking()
			return ranking, errors.Join(err, failure)
		}
		var refusal *training.Refusal
		if first = cmp.Or(first, err); !errors.As(err, &refusal) {
			return nil, err
		}
		i := int(refusal.Point[0])
		if len(rules) == 1 || rules[i] == nil {
			return nil, first
		}
		leftOut = append(leftOut, fmt.Sprintf("%s is left out: %v", rules[i].Name(), refusal.Err))
		rules = slices.Delete(rules, i, i+1)
	}
}

// A Ranking orders rules, or whatever else an axis holds, each at its best values of the axes that hold numbers.
type Ranking struct {
	Grid    *Result
	Metric  string
	Highest bool // whether higher is better
	// Axis names what is ranked: "rule", or else the first axis with labels.
	// Each combination of any other such axes has a ranking of its own, and Rows holds one after another.
	Axis string
	Rows []Rank

	rounding float64 // one of the two below
}

// The shares of its first loss that rounding may leave to a network.
const leftByFloat64, leftByFloat32 = 1e-12, 1e-9

// A Rank is one row of a [Ranking].
type Rank struct {
	// Place counts from 1, and rows that cannot be told apart share one. It is 0 for a row without a value.
	Place int
	Name  string
	// Best is where it does best, and Values holds the metric there for each seed.
	// Both are empty if no point has a value from every seed.
	Best   Point
	Values metric.Sample
	// Remarks say what to know before trusting the place.
	Remarks []string

	first int // its first point, which has its labels
}

// Ranking ranks by the first of these that the grid has: the highest "test correct", the lowest "test loss",
// the lowest "loss", or the highest value of its first metric. It is how a grid with labels on an axis is shown.
func (g *Result) Ranking() (*Ranking, error) {
	if slices.Contains(g.names, "test correct") {
		return g.RankHighest("test correct")
	}
	for _, name := range []string{"test loss", "loss"} {
		if slices.Contains(g.names, name) {
			return g.RankLowest(name)
		}
	}
	return g.RankHighest(g.names[0])
}

// RankLowest ranks what an axis holds by the lowest mean of a metric that each reaches.
func (g *Result) RankLowest(name string) (*Ranking, error) { return g.rank(name, false) }

// RankHighest ranks what an axis holds by the highest mean of a metric that each reaches.
func (g *Result) RankHighest(name string) (*Ranking, error) { return g.rank(name, true) }

func (g *Result) rank(name string, highest bool) (*Ranking, error) {
	if _, err := g.find(name); err != nil {
		return nil, err
	}
	ranked := slices.IndexFunc(g.Axes, func(a Axis) bool { return a.Labels != nil && a.Name == ruleAxis })
	if ranked < 0 {
		ranked = slices.IndexFunc(g.Axes, func(a Axis) bool { return a.Labels != nil })
	}
	if ranked < 0 {
		return nil, errors.New("sweep: a ranking needs an axis that holds things, such as sweep.Rules")
	}
	r := &Ranking{Grid: g, Metric: name, Highest: highest, Axis: g.Axes[ranked].Name, rounding: leftByFloat64}
	if o, err := g.Options(); err == nil && o.Float32 {
		r.rounding = leftByFloat32
	}
	scores := g.scores(name, highest)
	for _, contest := range g.contests(ranked) {
		var rows []Rank
		for i, points := range contest {
			row := r.row(points, scores)
			row.Name = g.Label(r.Axis, g.Axes[ranked].Values[i])
			rows = append(rows, row)
		}
		r.Rows = append(r.Rows, r.placed(rows)...)
	}
	return r, nil
}

// contests sorts the points by the other axes with labels, and then by the ranked one.
func (g *Result) contests(ranked int) (contests [][][]int) {
	for point := range countPoints(g.Axes) {
		contest, entrant := 0, 0
		for k, a := range g.Axes {
			if at := g.position(point, k); k == ranked {
				entrant = at
			} else if a.Labels != nil {
				contest = contest*len(a.Values) + at
			}
		}
		for len(contests) <= contest {
			contests = append(contests, make([][]int, len(g.Axes[ranked].Values)))
		}
		contests[contest][entrant] = append(contests[contest][entrant], point)
	}
	return contests
}

// position returns the index on axis k of a point.
func (g *Result) position(point, k int) int {
	return point / countPoints(g.Axes[k+1:]) % len(g.Axes[k].Values)
}

func (r *Ranking) row(points []int, scores []float64) Rank {
	g, row := r.Grid, Rank{first: points[0]}
	var states []int
	for _, point := range points {
		states = append(states, g.states[point*len(g.Seeds):][:len(g.Seeds)]...)
	}
	if slices.Contains(states, unfinished) {
		row.Remarks = append(row.Remarks, "unfinished")
	}
	best := slices.MaxFunc(points, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
	if math.IsNaN(scores[best]) {
		if n := count(states, isDiverged); n > 0 {
			row.Remarks = append(row.Remarks, fmt.Sprintf("%d of %d runs diverged", n, len(states)))
		}
		return row
	}
	row.Best = g.point(best)
	row.Values = slices.Clone(g.mustFind(r.Metric)[best*len(g.Seeds):][:len(g.Seeds)])
	if remark := training.Unlearned(row.Best.Learned); remark != "" {
		row.Remarks = append(row.Remarks, remark)
	}
	if r.solved(row) {
		row.Remarks = append(row.Remarks, "solved to rounding error")
		return row
	}
	for k, a := range g.Axes {
		// An axis along which nothing changes has no better value beyond its end.
		stride := countPoints(g.Axes[k+1:])
		other := best + ((g.position(best, k)+1)%len(a.Values)-g.position(best, k))*stride
		v := row.Best.Values[k]
		atEnd := v == slices.Min(a.Values) || v == slices.Max(a.Values)
		if a.Labels == nil && len(a.Values) > 2 && atEnd && scores[other] != scores[best] {
			row.Remarks = append(row.Remarks, fmt.Sprintf("its best %s is at the end of the axis", a.Name))
		}
	}
	return row
}

// solved reports whether a row's loss is so near zero that rounding would decide its place.
func (r *Ranking) solved(row Rank) bool { return r.Metric == "loss" && row.Best.Learned > 1-r.rounding }

// placed sorts one contest's rows, and gives them their places.
func (r *Ranking) placed(rows []Rank) []Rank {
	score := func(row Rank) float64 {
		switch {
		case r.solved(row) && !r.Highest:
			return 0
		case r.Highest:
			return row.Values.Mean()
		}
		return -row.Values.Mean()
	}
	slices.SortStableFunc(rows, func(a, b Rank) int { return cmp.Compare(score(b), score(a)) })
	for i := range rows {
		if i > 0 && score(rows[i]) == score(rows[i-1]) {
			rows[i].Place = rows[i-1].Place
		} else if rows[i].Values != nil {
			rows[i].Place = i + 1
		}
	}
	return rows
}

// Title says what is ranked, and how.
func (r *Ranking) Title() string {
	title := fmt.Sprintf("Each %s at its lowest %s", r.Axis, r.Metric)
	if r.Highest {
		title = fmt.Sprintf("Each %s at its highest %s", r.Axis, r.Metric)
	}
	if seeds := len(r.Grid.Seeds); seeds > 1 {
		title += fmt.Sprintf(": mean ± SD over %d seeds", seeds)
	}
	return title
}

// Table returns the ranking as text, with the headings as its first row.
func (r *Ranking) Table() [][]string {
	g := r.Grid
	others := slices.DeleteFunc(axisNames(g.Axes), func(name string) bool { return name == r.Axis })
	table := [][]string{slices.Concat([]string{"", r.Axis, r.Metric}, others, []string{""})}
	for _, row := range r.Rows {
		cells, values := []string{"–", row.Name, "–"}, valuesAt(g.Axes, row.first)
		if row.Place > 0 {
			cells[0], cells[2], values = fmt.Sprint(row.Place), row.Values.String(), row.Best.Values
		}
		for k, a := range g.Axes {
			switch {
			case a.Name == r.Axis:
			case a.Labels != nil:
				cells = append(cells, g.Label(a.Name, values[k]))
			case row.Place > 0 && g.uses(a.Name, values):
				cells = append(cells, fmt.Sprintf("%.3g", values[k]))
			default:
				cells = append(cells, "–")
			}
		}
		table = append(table, append(cells, strings.Join(row.Remarks, "; ")))
	}
	return table
}

func (g *Result) uses(axis string, values []float64) bool {
	k := slices.IndexFunc(g.plan.Axes, func(a training.Axis) bool { return a.Name == axis })
	return g.plan.Uses(k, g.whole(values))
}

// String returns the title and the table.
func (r *Ranking) String() string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, cells := range r.Table() {
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	w.Flush()
	lines := []string{r.Title()}
	for line := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.Join(append(lines, r.Grid.Notes...), "\n")
}
