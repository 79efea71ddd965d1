package certmanager

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cert-manager/cert-manager/pkg/api/util"
	cmapi "github.com/cert-manager/cert-manager/pkg/apis/certmanager/v1"
	cmmeta "github.com/cert-manager/cert-manager/pkg/apis/meta/v1"
	"github.com/rogpeppe/go-internal/testscript"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

// The names in examples/cert-manager.
const (
	rootName   = "root-ca"
	caIssuer   = "ca"
	acmeIssuer = "acme"
	accountKey = "acme-account"
)

func isReady(c *cmapi.Certificate) bool {
	return util.CertificateHasCondition(c, cmapi.CertificateCondition{Type: cmapi.CertificateConditionReady, Status: cmmeta.ConditionTrue}) &&
		!util.CertificateHasCondition(c, cmapi.CertificateCondition{Type: cmapi.CertificateConditionIssuing, Status: cmmeta.ConditionTrue})
}

// keyPair returns what a Ready Certificate's Secret holds, if the key is that of the certificate.
func (w *world) keyPair(ctx context.Context, namespace, name string) (tls.Certificate, error) {
	c, err := w.certs.CertmanagerV1().Certificates(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return tls.Certificate{}, err
	}
	if !isReady(c) {
		return tls.Certificate{}, fmt.Errorf("the Certificate %s/%s is not ready: %+v", namespace, name, c.Status.Conditions)
	}
	secret, err := w.core.CoreV1().Secrets(namespace).Get(ctx, c.Spec.SecretName, metav1.GetOptions{})
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
}

func awaitKeyPair(ts *testscript.TestScript, namespace, name string) (pair tls.Certificate) {
	eventually(ts, func(ctx context.Context) (err error) {
		pair, err = worldOf(ts).keyPair(ctx, namespace, name)
		return err
	})
	return pair
}

// issued NAMESPACE NAME waits for a Certificate, and wants a key and a certificate that belong together.
func issued(ts *testscript.TestScript, _ bool, args []string) { awaitKeyPair(ts, args[0], args[1]) }

// settle returns once cert-manager's present controller is at work, and its CA is the one in home.
// Until then, that nothing was issued again would prove nothing.
func settle(ts *testscript.TestScript, home string) {
	w := worldOf(ts)
	var probe *cmapi.Certificate
	eventually(ts, func(ctx context.Context) error {
		pods, err := w.core.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: "app.kubernetes.io/component=controller"})
		if err != nil || len(pods.Items) != 1 || pods.Items[0].Namespace != home {
			return errors.Join(err, errors.New("there is not just one controller, in "+home))
		}
		probe, err = w.certs.CertmanagerV1().Certificates(clientNamespace).Create(ctx, newCertificate(), metav1.CreateOptions{})
		return err
	})
	roots := x509.NewCertPool()
	roots.AddCert(awaitKeyPair(ts, home, rootName).Leaf)
	_, err := awaitKeyPair(ts, clientNamespace, probe.Name).Leaf.Verify(x509.VerifyOptions{Roots: roots, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny}})
	ts.Check(err)
}

// keys returns digests of the keys and certificates that cert-manager in home works with, and its ACME account.
func keys(ts *testscript.TestScript, home string) map[string]string {
	w, found := worldOf(ts), map[string]string{}
	settle(ts, home)
	awaitKeyPair(ts, "shop", "shop")
	eventually(ts, func(ctx context.Context) error {
		issuer, err := w.certs.CertmanagerV1().ClusterIssuers().Get(ctx, acmeIssuer, metav1.GetOptions{})
		if err != nil || !util.IssuerHasCondition(issuer, cmapi.IssuerCondition{Type: cmapi.IssuerConditionReady, Status: cmmeta.ConditionTrue}) {
			return errors.Join(err, fmt.Errorf("the ACME issuer is not ready: %+v", issuer.Status))
		}
		found["the ACME account"] = issuer.Status.ACMEStatus().URI
		return nil
	})
	for name, namespace := range map[string]string{rootName: home, accountKey: home, "shop-tls": "shop"} {
		secret, err := w.core.CoreV1().Secrets(namespace).Get(context.Background(), name, metav1.GetOptions{})
		ts.Check(err)
		for key, value := range secret.Data {
			found[key+" of "+name] = fmt.Sprintf("%x", sha256.Sum256(value))
		}
	}
	return found
}

// requests returns the digests of all certificate requests but the client's. Each issuance makes a new one.
func requests(ts *testscript.TestScript) (digests []string) {
	list, err := worldOf(ts).certs.CertmanagerV1().CertificateRequests("").List(context.Background(), metav1.ListOptions{FieldSelector: "metadata.namespace!=" + clientNamespace})
	ts.Check(err)
	for _, r := range list.Items {
		digests = append(digests, fmt.Sprintf("%s/%s %x", r.Namespace, r.Name, sha256.Sum256(r.Spec.Request)))
	}
	return digests
}

const requestsKey = "requests"

// remember HOME notes the keys, the certificates and the ACME account.
func remember(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	if w.remembered = keys(ts, args[0]); len(w.remembered) != 8 || w.remembered["the ACME account"] == "" {
		ts.Fatalf("want an account with its key, and two Secrets of three keys; got %v", w.remembered)
	}
	w.remembered[requestsKey] = strings.Join(requests(ts), "\n")
}

// same-keys HOME wants all that was remembered to be as it was, and nothing to have been requested since.
func sameKeys(ts *testscript.TestScript, _ bool, args []string) {
	before, now := worldOf(ts).remembered, keys(ts, args[0])
	for _, what := range slices.Sorted(maps.Keys(before)) {
		if what != requestsKey && now[what] != before[what] {
			ts.Fatalf("%s has changed", what)
		}
	}
	for _, request := range requests(ts) {
		if !strings.Contains(before[requestsKey], request) {
			ts.Fatalf("there is a new CertificateRequest: %s", request)
		}
	}
}

// renews HOME asks for the CA's renewal, as `cmctl renew` does, and wants a new certificate for the same key.
func renews(ts *testscript.TestScript, _ bool, args []string) {
	before := awaitKeyPair(ts, args[0], rootName).Leaf
	certificates := worldOf(ts).certs.CertmanagerV1().Certificates(args[0])
	ts.Check(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		c, err := certificates.Get(context.Background(), rootName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if c.Status.RenewalTime == nil {
			return errors.New("no renewal is scheduled")
		}
		util.SetCertificateCondition(c, c.Generation, cmapi.CertificateConditionIssuing, cmmeta.ConditionTrue, "ManuallyTriggered", "A test asks for it")
		_, err = certificates.UpdateStatus(context.Background(), c, metav1.UpdateOptions{})
		return err
	}))
	after := awaitKeyPair(ts, args[0], rootName).Leaf
	if after.Equal(before) || !slices.Equal(after.RawSubjectPublicKeyInfo, before.RawSubjectPublicKeyInfo) {
		ts.Fatalf("want a new certificate for the same key")
	}
}
