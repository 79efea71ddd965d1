package cli

import (
	"bytes"
	"io"
	"log/slog"
	"math"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"github.com/refit-k8s/refit/internal/showing/plain"
)

// verbOutput is the standard output of Helm's verbs. Which verb writes, and in
// which format, is known only once Helm has parsed the command line.
type verbOutput struct {
	verb       *cobra.Command
	text, json *plain.Writer
	yaml       bytes.Buffer
}

func (o *verbOutput) Write(data []byte) (int, error) {
	switch formatOf(o.verb) {
	case "json":
		return o.json.Write(data)
	case "yaml":
		return o.yaml.Write(data)
	}
	return o.text.Write(data)
}

// flush prints YAML, of which only whole documents can be escaped.
func (o *verbOutput) flush() error {
	if o.yaml.Len() == 0 {
		return nil
	}
	_, err := io.WriteString(o.text, plain.YAML(o.yaml.String()))
	return err
}

func formatOf(verb *cobra.Command) string {
	if verb == nil {
		return "text"
	}
	if flag := verb.Flags().Lookup("output"); flag != nil && flag.Value.String() != "table" {
		return flag.Value.String()
	}
	if slices.Contains([]string{"template", "manifest", "hooks", "values", "chart", "crds"}, verb.Name()) {
		return "yaml"
	}
	return "text"
}

// logTo returns Helm's setup of its own log and of Kubernetes', for another stream than the process's.
func logTo(stderr io.Writer) func(debug bool) {
	return func(debug bool) {
		opts := &slog.HandlerOptions{ReplaceAttr: withoutTime}
		if debug {
			opts.Level = slog.LevelDebug
		}
		slog.SetDefault(slog.New(slog.NewTextHandler(stderr, opts)))
		// klog has applied -v before it calls the logger.
		klog.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(stderr), textlogger.Verbosity(math.MaxInt32))))
	}
}

func withoutTime(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return attr
}
