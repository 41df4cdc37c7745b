//go:build !noasm

package vec

import (
	"runtime"

	"rulelab/sim/internal/isa"
)

// Kernels take subnormal numbers for zero, so each call sets the processor's mode and then restores it. In some
// builds a Zen 5 takes as long for that as for a small network's step, and in others no time.

func mode() uint32
func setMode(bits uint32)

// A Mode is the one that [HoldMode] found.
type Mode uint32

// HoldMode keeps the kernels' mode on this goroutine until [Mode.Release], so that their calls need not change it.
func HoldMode() Mode {
	const flush = 0x8040 // as in the runner
	runtime.LockOSThread()
	old := mode()
	if isa.Current() != isa.Go {
		setMode(old | flush)
	}
	return Mode(old)
}

// Release restores the mode.
func (m Mode) Release() {
	setMode(uint32(m))
	runtime.UnlockOSThread()
}
