package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"rulelab/notebooks"
	"rulelab/sim/safefile"
)

// tutorialFolder is where the tutorials go, in the user's home.
const tutorialFolder = "rulelab-notebooks"

// pinned is what a private environment gets. The second line serves the Python that comes with macOS.
var pinned = []string{
	`jupyterlab==4.7.0; python_version >= "3.11"`,
	`jupyterlab==4.4.10; python_version < "3.11"`,
}

func labCommand(_ *pflag.FlagSet, args []string) error {
	target, options := splitLabArguments(args)
	if slices.Contains(options, "-h") || slices.Contains(options, "--help") {
		return pflag.ErrHelp
	}
	folder, notebook := target, ""
	if stat, err := os.Stat(target); err == nil && !stat.IsDir() {
		folder, notebook = filepath.Dir(target), filepath.Base(target)
	} else if err != nil && target != "" {
		return err
	}
	dir, err := specDir("")
	if err != nil {
		return err
	}
	if err := install(dir); err != nil {
		return err
	}
	if target == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		folder, notebook = filepath.Join(home, tutorialFolder), notebooks.First
		if err := notebooks.WriteTo(folder); err != nil {
			return err
		}
		fmt.Println("The tutorials are in", folder)
	}
	if notebook != "" { // so that the address which JupyterLab prints opens it too
		options = slices.Insert(options, 0, "--LabApp.default_url=/lab/tree/"+url.PathEscape(notebook))
	}
	lab, err := findLab()
	if err != nil {
		return err
	}
	if os.Geteuid() == 0 && !slices.Contains(options, "--allow-root") { // as in most containers
		options = append(options, "--allow-root")
	}
	return become(slices.Concat(lab, []string{folder}, options))
}

// splitLabArguments separates what to open, which may be empty, from JupyterLab's options.
func splitLabArguments(args []string) (target string, options []string) {
	for i, arg := range args {
		switch isPath := !strings.HasPrefix(arg, "-") && (i == 0 || extension(arg) == ".ipynb"); {
		case isPath && target == "":
			target = arg
		case arg != "--":
			options = append(options, arg)
		}
	}
	return target, options
}

// findLab returns the command that starts JupyterLab, and sets one up if the user has none.
func findLab() ([]string, error) {
	if path, err := exec.LookPath("jupyter-lab"); err == nil {
		return []string{path}, nil
	}
	python := findPython()
	const hasLab = "import importlib.util, sys; sys.exit(not importlib.util.find_spec('jupyterlab'))"
	if python == "" || exec.Command(python, "-c", hasLab).Run() != nil {
		var err error
		if python, err = privatePython(python); err != nil {
			return nil, err
		}
	}
	return []string{python, "-m", "jupyterlab"}, nil
}

// findPython returns a Python that is recent enough, or "".
func findPython() string {
	for _, name := range []string{"python3", "python", "py"} {
		path, err := exec.LookPath(name)
		if err == nil && exec.Command(path, "-c", "import sys; sys.exit(sys.version_info < (3, 9))").Run() == nil {
			return path
		}
	}
	return ""
}

// privateDir returns the folder of the private environment.
func privateDir() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "rulelab", "jupyterlab"), err
}

// privatePython returns the Python of a private environment that has JupyterLab.
// If there is none, or it is unfinished, out of date or broken, it makes one with base.
func privatePython(base string) (string, error) {
	dir, err := privateDir()
	if err != nil {
		return "", err
	}
	python := filepath.Join(dir, "bin", "python")
	if runtime.GOOS == "windows" {
		python = filepath.Join(dir, "Scripts", "python.exe")
	}
	receipt, want := filepath.Join(dir, "installed.txt"), strings.Join(pinned, "\n")+"\n"
	if got, _ := os.ReadFile(receipt); string(got) == want && exec.Command(python, "-c", "import jupyter_core").Run() == nil {
		fmt.Println("JupyterLab is not on the PATH. Using the private one in", dir)
		return python, nil
	}

	if base == "" {
		return "", errors.New(`JupyterLab is not installed, and there is no Python 3.9 or later to install it with.
Install Python from https://www.python.org/downloads/ and try again. "rulelab run" works without it`)
	}
	fmt.Printf("JupyterLab is not installed. Setting up a private one in %s\nThis happens once, needs the network, and takes a minute or two.\n", dir)
	if err := attached(base, "-m", "venv", "--clear", dir).Run(); err != nil {
		return "", fmt.Errorf("%s could not make an environment (%w); on Debian and Ubuntu, install the package python3-venv", base, err)
	}
	pip := append([]string{"-m", "pip", "install", "--quiet", "--disable-pip-version-check"}, pinned...)
	if err := attached(python, pip...).Run(); err != nil {
		return "", fmt.Errorf("pip could not install JupyterLab (%w); check the network and try again, or install JupyterLab yourself", err)
	}
	return python, safefile.WriteBytes(receipt, []byte(want))
}

// attached returns a command that shares this process's terminal.
func attached(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// become hands the process over to another program, which then gets its signals.
func become(argv []string) error {
	if runtime.GOOS == "windows" {
		signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the console sends it to the child too
		return attached(argv[0], argv[1:]...).Run()
	}
	return fmt.Errorf("cannot start %s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}
