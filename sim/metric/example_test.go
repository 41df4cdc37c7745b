package metric_test

import (
	"fmt"
	"log"

	"rulelab/sim"
	"rulelab/sim/dataset"
	"rulelab/sim/metric"
	"rulelab/sim/rule"
)

func Example() {
	run, err := sim.Train(dataset.Tree(3), rule.GradientDescent(), sim.Options{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("lag %.2f, %g stage transitions, error share %g\n", metric.Lag(run), metric.Stages(run), metric.ErrorShare(run))
	for _, level := range metric.Levels(run) {
		fmt.Printf("%d of singular value %.2f\n", level.Count, level.Singular)
	}
	// Output:
	// lag 0.24, 3 stage transitions, error share 1
	// 1 of singular value 3.87
	// 1 of singular value 2.65
	// 2 of singular value 1.73
	// 4 of singular value 1.00
}

func ExampleOver() {
	run, err := sim.Train(dataset.Tree(3), rule.GradientDescent(), sim.Options{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	dimensions := metric.Over(run, "dimensions", func(s sim.Snapshot) float64 {
		return metric.ParticipationRatio(run.Activity(s)[1])
	})
	fmt.Printf("%.1f\n", dimensions.Last())
	// Output: 6.0
}

func ExampleFit() {
	ds := dataset.Tree(3)
	measured := metric.Dissimilarity(ds.Y, metric.Euclidean) // in place of a matrix from dataset.LoadMatrix
	fit := metric.Fit(measured, metric.FitOptions{Compare: metric.Pearson})
	for _, r := range []*rule.Rule{rule.Space(0, 0), rule.Space(1, -0.001)} {
		run, err := sim.Train(ds, r, sim.Options{Seed: 1})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.1f\n", fit(run))
	}
	// Output:
	// 1.0
	// -0.9
}

func ExampleReport() {
	card, err := metric.Report(dataset.Tree(2), rule.Space(0, 0.3), sim.Options{Epochs: 6000})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(card.Shows("Learns the task"), card.Shows("Stage-like transitions"))
	// Output: true false
}
