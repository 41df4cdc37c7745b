package fig_test

import (
	"testing"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/fig"
	"rulelab/sim/rule"
)

func render(b *testing.B, f *fig.Figure) {
	f.Size()
	if _, err := f.Render("png"); err != nil {
		b.Fatal(err)
	}
}

// BenchmarkRunWithFigure is what a notebook does to train and show one run of the paper's size.
func BenchmarkRunWithFigure(b *testing.B) {
	for b.Loop() {
		render(b, fig.Run(onTree(b, 0.5, 0.001)))
	}
}

// BenchmarkFigures measures and draws runs that are trained already, with 8 and with 256 items.
func BenchmarkFigures(b *testing.B) {
	for _, size := range []struct {
		name          string
		depth, hidden int
	}{{"paper", 3, 32}, {"large", 8, 128}} {
		run := train(b, dataset.Tree(size.depth), rule.GradientDescent(), sim.Options{Hidden: []int{size.hidden}, Scale: 1e-3, Epochs: 2000})
		for _, figure := range []struct {
			name string
			draw func(*sim.Run) *fig.Figure
		}{
			{"Run", fig.Run}, {"MDS", fig.MDS}, {"Theory", fig.Theory}, {"Angles", fig.Angles}, {"SignalToNoise", fig.SignalToNoise},
			{"Coupling", func(r *sim.Run) *fig.Figure { return fig.Coupling(r) }},
			{"Illusion", func(r *sim.Run) *fig.Figure { return fig.Illusion(r) }},
			{"OneShot", func(r *sim.Run) *fig.Figure { return fig.OneShot(r, r.Data.Items[0]) }},
		} {
			b.Run(size.name+"/"+figure.name, func(b *testing.B) {
				for b.Loop() {
					render(b, figure.draw(run))
				}
			})
		}
	}
}
