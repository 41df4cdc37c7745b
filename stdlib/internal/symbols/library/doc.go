// Package library adds the symbols of the standard library and of gonum to the table.
package library
