package cli

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/refit-k8s/refit"
	"github.com/refit-k8s/refit/internal/showing/report"
)

// confirmFlag adds --yes, without which the command sets confirm to ask.
func (c *command) confirmFlag(confirm *func(*refit.Result) bool) {
	yes := c.Flags().BoolP("yes", "y", false, "do not ask")
	c.PreRun = func(*cobra.Command, []string) {
		if !*yes {
			*confirm = c.ask
		}
	}
}

// ask shows a plan and asks whether to go on. Without a terminal the answer is no.
func (c *command) ask(plan *refit.Result) bool {
	if !isTerminal(c.InOrStdin()) || !isTerminal(c.ErrOrStderr()) {
		return false
	}
	c.progress.Close()
	defer c.startProgress()
	style := c.style(c.ErrOrStderr())
	style.Verbose = true // nobody can agree to "and 12 more"
	c.confirming = report.Write(c.ErrOrStderr(), plan, style) == nil
	if !c.confirming {
		return false
	}
	fmt.Fprint(c.ErrOrStderr(), "\nType yes to go on: ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(c.InOrStdin()).ReadString('\n') // no answer is a no
		answer <- line
	}()
	select {
	case line := <-answer:
		return strings.TrimSpace(line) == "yes"
	case <-c.Context().Done():
		return false
	}
}
