// Package isa says which vector instructions the kernels use.
package isa

import (
	"os"
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// A Set is an instruction set for which kernels exist.
type Set int32

// The instruction sets. Go stands for the kernels' pure-Go twins.
const (
	Go Set = iota
	AVX2
	AVX512
	NEON
)

// String returns the name by which RULELAB_ISA selects s.
func (s Set) String() string { return [...]string{"go", "avx2", "avx512", "neon"}[s] }

// Bytes returns the size of a vector register, or 0 for pure Go.
func (s Set) Bytes() int { return [...]int{0, 32, 64, 16}[s] }

// Available lists the sets that this processor and build can run, the fastest last.
func Available() []Set {
	sets := []Set{Go}
	if !hasAssembly {
		return sets
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI1 {
		sets = append(sets, AVX2)
		if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
			sets = append(sets, AVX512)
		}
	}
	if runtime.GOARCH == "arm64" {
		sets = append(sets, NEON)
	}
	return sets
}

var current atomic.Int32

func init() {
	for _, s := range Available() {
		Use(s)
		if s.String() == os.Getenv("RULELAB_ISA") {
			break
		}
	}
}

// Current returns the set in use: the fastest available, unless the
// environment variable RULELAB_ISA names another available one.
func Current() Set { return Set(current.Load()) }

// Use makes s, which must be available, the set for work planned from now on.
// It returns the set that was in use.
func Use(s Set) Set { return Set(current.Swap(int32(s))) }
