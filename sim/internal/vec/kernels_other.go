//go:build noasm || !(amd64 || arm64)

package vec

import "rulelab/sim/internal/isa"

func kernelsOf(isa.Set) kernels { return kernels{} }
