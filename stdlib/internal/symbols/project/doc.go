// Package project adds the symbols of this module to the table.
package project
