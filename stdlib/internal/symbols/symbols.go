// Package symbols is the table of compiled code that cells can reach. The
// generated packages below it fill it in: library for other people's packages,
// and project for ours, which change more often.
package symbols

// A Symbol is a package's exported name. Its Value is a function, a pointer to
// a variable, a nil pointer to a type, or a constant that depends on the platform.
type Symbol struct {
	Name  string
	Value any
}

// Packages holds each package's symbols, sorted by name, under its import path.
var Packages = map[string][]Symbol{}
