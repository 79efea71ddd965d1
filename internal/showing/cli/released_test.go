package cli

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/refit-k8s/refit"
)

const releasedFile = "testdata/released.txt"

var pin = flag.Bool("pin", false, "add today's interface to "+releasedFile)

// surface is what users can rely on, a fact a line. An addition to refit only adds lines.
type surface struct {
	*testing.T
	facts []string
}

func (s *surface) add(format string, args ...any) {
	s.facts = append(s.facts, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (s *surface) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func TestReleasedInterfaceStays(t *testing.T) {
	withoutHelmVariables(t)
	s := &surface{T: t}
	root := newRoot()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	s.command(root)
	s.exitCodes()
	s.checksAndVersion()
	s.jsonKeys("result", reflect.TypeFor[refit.Result]())
	s.goAPI()
	s.pulumi()

	text, err := os.ReadFile(releasedFile)
	s.must(err)
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, fact := range released {
		if !slices.Contains(s.facts, fact) {
			t.Errorf("released, and now gone or changed: %s", fact)
		}
	}
	if *pin {
		all := slices.Compact(slices.Sorted(slices.Values(append(released, s.facts...))))
		s.must(os.WriteFile(releasedFile, []byte(strings.Join(all, "\n")+"\n"), 0o600))
	} else if len(released) == 0 {
		t.Errorf("%s is empty", releasedFile)
	}
}

func (s *surface) command(cmd *cobra.Command) {
	name := cmd.CommandPath()
	s.add("command %s", name)
	for _, alias := range cmd.Aliases {
		s.add("command %s has the alias %s", name, alias)
	}
	for count := range 4 {
		if !cmd.HasSubCommands() && cmd.ValidateArgs(slices.Repeat([]string{"word"}, count)) == nil {
			s.add("command %s takes %d", name, count)
		}
	}
	for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		flags.VisitAll(func(f *pflag.Flag) {
			s.add("flag %s --%s %s %s", name, f.Name, f.Value.Type(), f.DefValue)
			if f.Shorthand != "" {
				s.add("flag %s --%s is -%s", name, f.Name, f.Shorthand)
			}
			if f.NoOptDefVal != "" {
				s.add("flag %s --%s alone means %s", name, f.Name, f.NoOptDefVal)
			}
		})
	}
	for _, sub := range cmd.Commands() {
		s.command(sub)
	}
}

func (s *surface) exitCodes() {
	for name, err := range map[string]error{"done": nil, "error": errors.New("failed"), "pending": errPending, "blocked": refit.ErrBlocked} {
		cmd := &cobra.Command{RunE: func(*cobra.Command, []string) error { return err }}
		s.add("exit %s %d", name, execute(s.Context(), cmd, []string{}, nil, io.Discard, io.Discard))
	}
}

func (s *surface) checksAndVersion() {
	var checks []map[string]any
	var version map[string]any
	for command, into := range map[string]any{"explain": &checks, "version": &version} {
		_, stdout, _ := run(s.T, command, "-o", "json")
		s.must(json.Unmarshal([]byte(stdout), into))
	}
	for _, c := range checks {
		if s.add("check %s", c["name"]); c["override"] != nil {
			s.add("check %s has an override", c["name"])
		}
		for key, value := range c {
			s.add("json explain[].%s %T", key, value)
		}
	}
	for key, value := range version {
		s.add("json version.%s %T", key, value)
	}
}

func (s *surface) jsonKeys(path string, t reflect.Type) {
	s.add("json %s %s", path, t.Kind())
	switch t.Kind() {
	case reflect.Pointer:
		s.jsonKeys(path, t.Elem())
	case reflect.Slice:
		s.jsonKeys(path+"[]", t.Elem())
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "" || key == "-" {
				continue
			}
			if s.jsonKeys(path+"."+key, field.Type); options == "" {
				s.add("json %s.%s is always there", path, key)
			}
		}
	}
}

func (s *surface) pulumi() {
	type properties map[string]struct{ Type string }
	type resource struct {
		InputProperties, Properties, Variables properties
		RequiredInputs                         []string
	}
	var schema struct {
		Config, Provider resource
		Resources, Types map[string]resource
	}
	text, err := os.ReadFile("../../../pulumi/internal/provider/schema.yaml")
	s.must(err)
	s.must(yaml.Unmarshal(text, &schema))
	for _, group := range []map[string]resource{schema.Resources, schema.Types, {"config": schema.Config, "provider": schema.Provider}} {
		for name, r := range group {
			for role, all := range map[string]properties{"input": r.InputProperties, "property": r.Properties, "variable": r.Variables} {
				for key, property := range all {
					if s.add("pulumi %s %s %s %s", name, role, key, property.Type); role == "input" && !slices.Contains(r.RequiredInputs, key) {
						s.add("pulumi %s input %s is optional", name, key)
					}
				}
			}
		}
	}
}
