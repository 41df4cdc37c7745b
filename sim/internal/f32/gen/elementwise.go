package main

import "rulelab/sim/internal/asmgen"

// Vector registers from 8 up; the lower ones hold a block's own vectors.
const (
	x asmgen.V = 8 + iota
	y
	z
	s
	t
	u
	tiny
	zero
)

type address = func(asmgen.R) asmgen.Mem

func (k kernels) affine() {
	k.Broadcast(s, asmgen.Field("call_s"))
	k.each(func(v asmgen.V, at address) {
		k.Load(v, at(rb))
		k.Load(x, at(rc))
		k.FMAFrom(v, x, at(ra))
		k.Load(y, at(rd))
		k.Add(v, v, y)
		k.Max(v, s, v)
		k.Store(at(rc), v)
	}, rc, rd)
}

func (k kernels) gate() {
	k.Zero(zero)
	k.each(func(v asmgen.V, at address) {
		k.Load(x, at(ra))
		k.Load(y, at(rc))
		k.IfGreater(v, x, zero, y, zero)
		k.Store(at(rc), v)
	}, ra, rc)
}

func (k kernels) combine() {
	k.Broadcast(s, asmgen.Field("call_s"))
	k.Broadcast(t, asmgen.Field("call_t"))
	k.each(func(v asmgen.V, at address) {
		k.MulFrom(v, s, at(ra))
		k.FMAFrom(v, t, at(rb))
		k.Store(at(rc), v)
	}, ra, rb, rc)
}

func (k kernels) max() {
	k.each(func(v asmgen.V, at address) {
		k.Load(v, at(ra))
		k.Load(x, at(rb))
		k.Load(y, at(rd))
		k.Max(v, v, x)
		k.Max(v, v, y)
		k.Store(at(rc), v)
	}, ra, rb, rc, rd)
}

func (k kernels) route() {
	k.Zero(zero)
	k.each(func(v asmgen.V, at address) {
		k.Load(x, at(ra))
		k.Load(y, at(rb))
		k.Load(z, at(rc))
		k.IfGreater(v, x, y, z, zero)
		k.Store(at(rc), v)
		k.Sub(z, z, v)
		k.Load(x, at(rd))
		k.Add(x, x, z)
		k.Store(at(rd), x)
	}, ra, rb, rc, rd)
}

func (k kernels) dot() {
	for v := range k.vectors() {
		k.Zero(asmgen.V(v))
	}
	k.each(func(v asmgen.V, at address) {
		k.Load(x, at(ra))
		k.FMAFrom(v, x, at(rb))
	}, ra, rb)
	for v := range k.vectors() {
		k.Store(asmgen.At(rc, v*k.Bytes), asmgen.V(v))
	}
}

func (k kernels) descend() {
	k.Broadcast(s, asmgen.Field("call_s"))
	k.Broadcast(t, asmgen.Field("call_t"))
	k.Broadcast(u, asmgen.Field("call_u"))
	k.Broadcast(tiny, asmgen.Field("call_tiny"))
	k.each(func(v asmgen.V, at address) {
		k.MulFrom(v, s, at(rd))
		k.FMAFrom(v, t, at(ra))
		k.Add(v, v, tiny)
		k.Sub(v, v, tiny)
		k.Store(at(rd), v)
		k.Load(x, at(rc))
		k.FMS(x, u, v)
		k.Store(at(rc), x)
	}, ra, rc, rd)
}
