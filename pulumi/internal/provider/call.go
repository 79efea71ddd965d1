package provider

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit"
	inert "github.com/refit-k8s/refit/internal/showing/plain"
)

// call is one of Pulumi's requests about one resource.
type call struct {
	provider *Provider
	urn      resource.URN
	in       inputs
	invalid  failures
	secrets  secrets
	cluster  *rest.Config // nil until connect
}

// begin reads the inputs. It hides their secrets, and those of earlier inputs.
func (p *Provider) begin(urn string, raw, earlier *structpb.Struct) (*call, error) {
	props, err := decode(raw)
	olds, oldsErr := decode(earlier)
	if err := cmp.Or(err, oldsErr); err != nil {
		return nil, err
	}
	c := &call{provider: p, urn: resource.URN(urn), secrets: secretsIn(props, olds)}
	c.in, c.invalid = readInputs(c.urn, props)
	return c, nil
}

// bound ends a request's context when Pulumi cancels, or after a resource's
// customTimeouts.
func (p *Provider) bound(ctx context.Context, seconds float64) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(p.life, func() { cancel(context.Cause(p.life)) })
	expire := func() {}
	if seconds > 0 {
		ctx, expire = context.WithTimeoutCause(ctx, time.Duration(seconds*float64(time.Second)), errors.New("customTimeouts ran out"))
	}
	return ctx, func() {
		expire()
		stop()
		cancel(nil)
	}
}

func (c *call) connect() (err error) {
	c.cluster, err = c.provider.settings.cluster()
	return err
}

// get returns nil for a release that does not exist.
func (c *call) get(ctx context.Context, at place) (*refit.Release, error) {
	release, err := refit.Get(ctx, at.name, refit.Options{RESTConfig: c.cluster, Namespace: at.namespace, Timeout: c.in.timeout})
	if errors.Is(err, refit.ErrNoRelease) {
		return nil, nil
	}
	return release, err
}

func (c *call) options(at place) refit.Options {
	return refit.Options{
		RESTConfig: c.cluster, Namespace: at.namespace, Allow: coreAllowances(c.in.allow), Timeout: c.in.timeout,
		Progress: c.progress, WaitForResources: c.in.waitForResources,
	}
}

func (c *call) applyOptions(at place) refit.ApplyOptions {
	return refit.ApplyOptions{
		Options:         c.options(at),
		SourceOptions:   refit.SourceOptions{Version: c.in.version, Repo: c.in.repo, Values: c.in.values},
		CreateNamespace: c.in.createNamespace,
		ResetValues:     true, // the program says all there is to say
	}
}

// log and progress outlast a cancellation, to report the undo. A message that
// cannot be delivered is no reason to stop a run.
func (c *call) log(severity diag.Severity, message string) {
	if host := c.provider.host; host != nil {
		_ = host.Log(context.Background(), severity, c.urn, inert.Text(c.secrets.hide(message)))
	}
}

func (c *call) progress(event refit.Event) {
	if host := c.provider.host; host != nil {
		_ = host.LogStatus(context.Background(), diag.Info, c.urn, inert.Text(c.secrets.hide(event.Message)))
	}
}

// public makes an error fit to hand to Pulumi.
func (c *call) public(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(errorInputs.Replace(inert.Text(c.secrets.hide(err.Error()))))
}

// shortestSecret is the length below which hiding a value would garble the text
// and give the value away besides.
const shortestSecret = 3

// secrets are the forms in which secret inputs could turn up in a message,
// longest first. refit itself hides only what ends up in a Kubernetes Secret.
type secrets []string

func secretsIn(all ...resource.PropertyMap) secrets {
	var s secrets
	for _, props := range all {
		s.collect(resource.NewProperty(props), false)
	}
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}

func (s *secrets) collect(v resource.PropertyValue, secret bool) {
	switch {
	case v.IsSecret():
		s.collect(reveal(v), true)
	case v.IsArray():
		for _, item := range v.ArrayValue() {
			s.collect(item, secret)
		}
	case v.IsObject():
		for _, item := range v.ObjectValue() {
			s.collect(item, secret)
		}
	case secret && v.IsString():
		s.add(v.StringValue())
	case secret && v.IsNumber():
		s.add(strconv.FormatFloat(v.NumberValue(), 'f', -1, 64))
		s.add(strconv.FormatFloat(v.NumberValue(), 'g', -1, 64)) // as a template prints it
	}
}

func (s *secrets) add(value string) {
	if len(value) < shortestSecret {
		return
	}
	quoted := strconv.Quote(value)
	*s = append(*s, value, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(value)))
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestSecret {
			*s = append(*s, line)
		}
	}
}

func (s secrets) hide(text string) string {
	var pairs []string
	for _, form := range s {
		pairs = append(pairs, form, "[secret]")
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
