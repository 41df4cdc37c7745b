package main

import (
	"rulelab/kernel"
	"rulelab/stdlib/display"
)

const simVersion = "0.1.0"

func simInstructionSet() string { return "unknown" }

func (g *goCells) Complete(string, int) (matches []kernel.Completion, start, end int) { return }
func (g *goCells) Inspect(string, int) (b display.Bundle, found bool)                 { return }
func (g *goCells) IsComplete(string) (status, indent string)                          { return "complete", "" }
