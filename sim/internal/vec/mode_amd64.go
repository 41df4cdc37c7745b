//go:build !noasm

package vec

import (
	"runtime"

	"rulelab/sim/internal/isa"
)

// Kernels take subnormal numbers for zero, so each call sets the processor's mode and then restores it. A Zen 5
// guesses such changes, and in some builds guesses wrong every time, which takes longer than a small network's step.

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
