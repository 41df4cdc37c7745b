//go:build !noasm

package f32

import "rulelab/sim/internal/isa"

//go:noescape
func runNEON(args *call)

func run(x *call) {
	if isa.Current() == isa.NEON {
		runNEON(x)
		return
	}
	runGo(x)
}
