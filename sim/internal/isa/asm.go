//go:build !noasm

package isa

const hasAssembly = true
