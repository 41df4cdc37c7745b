package vision_test

import (
	"fmt"
	"log"

	"rulelab/sim/rule"
	"rulelab/sim/vision"
)

func ExampleTrain() {
	net, err := vision.Backbone("gabor")
	if err != nil {
		log.Fatal(err)
	}
	learner, err := vision.Train(net, vision.Curriculum(10, 0.5), vision.Options{Steps: 5, Tests: 4, Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	skips, convolutions := learner.Moved()
	fmt.Println(learner.Curriculum, "has stages that end at", learner.StageEnds)
	fmt.Println("the readout moved most:", skips > convolutions)
	// Output:
	// 10° → 0.5° has stages that end at [5 10]
	// the readout moved most: true
}

// Many seeds share a pool of features, and the readout learns by a rule of our own.
func ExampleStudy() {
	net := vision.StandIn(1)
	pool, err := vision.NewPool(net, 4, 1)
	if err != nil {
		log.Fatal(err)
	}
	hebb := rule.New("Hebb", func(n *rule.Net) {
		n.Learn(1, "hebb", n.Rate().Mul(n.Y().Sub(n.Const(0.5))).Mul(n.X().T()))
	})
	cohort, err := vision.Study(net, vision.Curriculum(2), vision.Options{Frozen: true, Pool: pool, Rule: hebb, Seeds: 3, Steps: 10, Tests: 4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(cohort.Specificity()), "runs on", cohort.Setting())
	// Output: 3 runs on gabor, frozen, rule Hebb, pooled noise (approximate)
}

// This curriculum shrinks the angle by a tenth after a right answer, and doubles it after a wrong one.
func ExampleAdaptive() {
	mine := vision.Adaptive("mine", func(past []vision.Trial) float64 {
		if len(past) == 0 {
			return 10
		}
		last := past[len(past)-1]
		if last.Correct {
			return 0.9 * last.Angle
		}
		return min(2*last.Angle, 10)
	})
	fmt.Println(vision.Curriculum(20).Then(mine))
	// Output: 20° → mine
}
