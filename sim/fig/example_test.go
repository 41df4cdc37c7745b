package fig_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/fig"
	"rulelab/sim/rule"
)

func Example() {
	run, err := sim.Train(dataset.Tree(3), rule.GradientDescent(), sim.Options{})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "figures")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	f := fig.Row(fig.Loss(run).LogY(), fig.Levels(run), fig.Similarity(run)).Letters().Resize(7, 2)
	fmt.Println(f, f.Save(filepath.Join(dir, "run.pdf")))
	// Output: Figure: Loss; Level strength; Hidden similarity / max <nil>
}

func ExampleLines() {
	days := []float64{1, 2, 3}
	f := fig.Lines(
		fig.Mean("trained", days, []float64{0.5, 0.7, 0.9}, []float64{0.6, 0.8, 0.9}),
		fig.Series{Name: "control", X: days, Y: []float64{0.5, 0.5}},
	).XLabel("Day").YLabel("Accuracy")
	fmt.Println(f.Err())
	// Output: fig: series "control" has 3 values of X and 2 of Y
}

func ExampleFigure_Plots() {
	f := fig.Line(nil, []float64{3, 1, 2})
	f.Plots()[0].Title.Text = "Set through gonum"
	fmt.Println(f)
	// Output: Figure: Set through gonum
}
