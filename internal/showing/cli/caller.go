package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
)

// eitherWay are the commands that are refit's own, and Helm's verbs where refit is taken for Helm.
var eitherWay = map[string]func(helm bool) *cobra.Command{"rollback": rollbackAs, "uninstall": uninstallAs, "version": versionAs}

// standIn makes the command that args name Helm's verb, if the caller takes refit for Helm.
func standIn(root *cobra.Command, program string, args []string) {
	own, _, _ := root.Find(subject(args))
	if build := eitherWay[own.Name()]; build != nil && own.Parent() == root && takenForHelm(program, os.Getenv, parentName) {
		verb := build(true)
		verb.GroupID = own.GroupID
		root.RemoveCommand(own)
		root.AddCommand(verb)
	}
}

var helmName = regexp.MustCompile(`^helm[34]?$`)

// takenForHelm goes by the parent's name for helmfile, which sets no variable.
func takenForHelm(program string, getenv func(string) string, parent func() string) bool {
	if said, err := strconv.ParseBool(getenv("REFIT_AS_HELM")); err == nil {
		return said
	}
	byPlugin := !slices.Contains([]string{"", "refit"}, getenv("HELM_PLUGIN_NAME"))
	return helmName.MatchString(programName(program)) || byPlugin || strings.HasPrefix(programName(parent()), "helmfile")
}

func programName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

// parentName returns that of the program that started refit, or nothing if it cannot be told.
func parentName() string {
	pid := strconv.Itoa(os.Getppid())
	var name []byte
	switch runtime.GOOS {
	case "linux":
		name, _ = os.ReadFile("/proc/" + pid + "/comm")
	case "windows":
	default:
		name, _ = exec.Command("/bin/ps", "-o", "comm=", "-p", pid).Output()
	}
	return strings.TrimSpace(string(name))
}
