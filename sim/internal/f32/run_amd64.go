//go:build !noasm

package f32

import "rulelab/sim/internal/isa"

//go:noescape
func runAVX2(args *call)

//go:noescape
func runAVX512(args *call)

func run(x *call) {
	switch isa.Current() {
	case isa.AVX2:
		runAVX2(x)
	case isa.AVX512:
		runAVX512(x)
	default:
		runGo(x)
	}
}
