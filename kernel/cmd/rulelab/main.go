// Rulelab is a Jupyter kernel for studying learning rules, with commands that
// install it, open it in JupyterLab and run notebooks without Jupyter.
//
// Run "rulelab help" for the commands.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"rulelab/sim"
)

// A command is one subcommand. One without a summary is left out of the list.
type command struct {
	name, arguments, summary string
	run                      func(flags *pflag.FlagSet, args []string) error
}

var commands = []command{
	{"lab", "[NOTEBOOK | FOLDER] [JupyterLab's options]", "register the kernel and open JupyterLab, by default on the tutorials", labCommand},
	{"run", "NOTEBOOK [-o OUT] [-p NAME VALUE]", "run a notebook without Jupyter", runCommand},
	{"install", "[--prefix DIR]", "register the kernel with Jupyter", installCommand},
	{"uninstall", "[--prefix DIR]", "remove the kernel", uninstallCommand},
	{"kernel", "FILE", "serve as a kernel; Jupyter starts this, with a connection file", kernelCommand},
	{"version", "", "print the version and the instruction set in use", versionCommand},
}

// A usageError is a mistake on the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func main() {
	serveSweeps()
	os.Exit(dispatch(os.Args[1:]))
}

// dispatch runs a command line, and returns the exit status: 1 for a failure and 2 for misuse.
func dispatch(args []string) int {
	switch {
	case len(args) == 0:
		printCommands(os.Stderr)
		return 2
	case args[0] == "help" && len(args) > 1:
		args = []string{args[1], "--help"}
	case slices.Contains([]string{"help", "-h", "-help", "--help"}, args[0]):
		printCommands(os.Stdout)
		return 0
	case args[0] == "--version":
		args = []string{"version"}
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == args[0] })
	if i < 0 {
		fmt.Fprintf(os.Stderr, "rulelab: unknown command %q\n\n", args[0])
		printCommands(os.Stderr)
		return 2
	}
	c := commands[i]
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false

	err := c.run(flags, args[1:])
	usage := strings.TrimSpace("Usage: rulelab " + c.name + " " + c.arguments)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, pflag.ErrHelp):
		fmt.Printf("%s\n  %s\n\n%s", usage, c.summary, flags.FlagUsages())
		return 0
	case errors.As(err, new(usageError)):
		fmt.Fprintf(os.Stderr, "rulelab %s: %v\n%s\n", c.name, err, usage)
		return 2
	}
	fmt.Fprintf(os.Stderr, "rulelab %s: %v\n", c.name, err)
	return 1
}

func printCommands(w io.Writer) {
	fmt.Fprint(w, "rulelab: type a learning rule, train thousands of networks, see what it predicts.\n\nCommands:\n")
	for _, c := range commands {
		if c.summary != "" {
			fmt.Fprintf(w, "  %-10s %s\n", c.name, c.summary)
		}
	}
	fmt.Fprint(w, "\nStart with \"rulelab lab\". \"rulelab help COMMAND\" lists a command's options.\n")
}

// parse reads the flags, and checks that one argument follows for each of names.
func parse(flags *pflag.FlagSet, args []string, names ...string) error {
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		return err
	case err != nil:
		return usageError{err}
	case flags.NArg() < len(names):
		return usagef("%s is missing", names[flags.NArg()])
	case flags.NArg() > len(names):
		return usagef("unexpected argument %q", flags.Arg(len(names)))
	}
	return nil
}

func versionCommand(flags *pflag.FlagSet, args []string) error {
	if err := parse(flags, args); err != nil {
		return err
	}
	fmt.Printf("rulelab %s (%s, %s/%s)\ninstruction set: %s\n", sim.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH, sim.InstructionSet())
	return nil
}
