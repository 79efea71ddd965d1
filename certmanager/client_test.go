package certmanager

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/rogpeppe/go-internal/testscript"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	clientNamespace = metav1.NamespaceDefault
	// The client asks this often. To spare the processors, it really creates a
	// Certificate only now and then; the rest are dry runs, which the webhook sees too.
	askEvery    = 50 * time.Millisecond
	createEvery = 2 * time.Second
	// calm is how long the client must have been served before it stops.
	calm = 2 * time.Second
)

func newCertificate() *cmapi.Certificate {
	name := "client-" + strings.ToLower(rand.Text()[:10])
	return &cmapi.Certificate{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: cmapi.CertificateSpec{
		SecretName: name, DNSNames: []string{name + ".example.com"},
		PrivateKey: &cmapi.CertificatePrivateKey{Algorithm: cmapi.ECDSAKeyAlgorithm},
		IssuerRef:  cmmeta.IssuerReference{Kind: cmapi.ClusterIssuerKind, Name: caIssuer},
	}}
}

// figure is what a client saw of one change.
type figure struct {
	change, tool    string
	took, refused   time.Duration
	asked, refusals int
	created         []string
	lastError       error
}

var figures []figure

// askUntil creates Certificates until done is closed and calm has passed without a refusal.
func (w *world) askUntil(ctx context.Context, done <-chan struct{}) (f figure) {
	var created, refusedSince, troubled time.Time
	for ; ctx.Err() == nil; time.Sleep(askEvery) {
		options, start := metav1.CreateOptions{}, time.Now()
		if start.Sub(created) < createEvery {
			options.DryRun = []string{metav1.DryRunAll}
		}
		c, err := w.certs.CertmanagerV1().Certificates(clientNamespace).Create(ctx, newCertificate(), options)
		if f.asked++; !refusedSince.IsZero() {
			f.refused, refusedSince = f.refused+start.Sub(refusedSince), time.Time{}
		}
		if err != nil {
			f.refusals, f.lastError, refusedSince, troubled = f.refusals+1, err, start, start
		} else if options.DryRun == nil {
			f.created, created = append(f.created, c.Name), start
		}
		select {
		case <-done:
			if time.Since(troubled) > calm {
				return f
			}
		default:
			troubled = start
		}
	}
	return f
}

// in-use CHANGE PROGRAM ARGS... runs a command while a client creates Certificates.
// It wants each to be issued, and notes how long the client was refused.
func inUse(ts *testscript.TestScript, neg bool, args []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	w, done, result := worldOf(ts), make(chan struct{}), make(chan figure, 1)
	go func() { result <- w.askUntil(ctx, done) }()

	start := time.Now()
	program(args[1])(ts, neg, args[2:])
	took := time.Since(start)
	close(done)
	f := <-result
	if ctx.Err() != nil || len(f.created) == 0 {
		ts.Fatalf("the client is still refused: %v", f.lastError)
	}
	for _, name := range f.created {
		awaitKeyPair(ts, clientNamespace, name)
	}
	ts.Logf("%d of %d requests were refused, the last with: %v", f.refusals, f.asked, f.lastError)
	f.change, f.tool, f.took = args[0], "Helm 4", took
	if args[1] == "refit" {
		f.tool = "refit"
	}
	figures = append(figures, f)
}

func printFigures() {
	if len(figures) == 0 {
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHANGE\tTOOL\tTOOK\tCLIENT REFUSED FOR\tREQUESTS REFUSED")
	for _, f := range figures {
		fmt.Fprintf(table, "%s\t%s\t%.1f s\t%.1f s\t%d of %d\n", f.change, f.tool, f.took.Seconds(), f.refused.Seconds(), f.refusals, f.asked)
	}
	_ = table.Flush() // There is nowhere else to tell.
	for _, f := range figures {
		if f.lastError != nil {
			fmt.Printf("The last refusal in %s's %s: %v\n", f.tool, f.change, f.lastError)
		}
	}
}
