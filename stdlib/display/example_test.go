package display_test

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"rulelab/stdlib/display"
)

func ExampleOf() {
	fmt.Println(display.Of(mat.NewDense(2, 2, []float64{1, 0.25, -3, 1.0 / 3})))
	// Output:
	// 2 × 2 matrix
	//       0        1
	//   0   1     0.25
	//   1  -3  0.33333
}

// In a notebook there is one output, which ends as "epoch 200".
func ExampleHandle() {
	status := display.NewHandle("starting")
	for epoch := 100; epoch <= 200; epoch += 100 {
		status.Markdown(fmt.Sprint("epoch ", epoch))
	}
	// Output:
	// starting
	// epoch 100
	// epoch 200
}
