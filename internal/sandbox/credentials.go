package sandbox

import (
	"crypto/rand"
	"fmt"
	"os"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// Files in the sandbox's folder.
const (
	certFile              = "serving.crt"
	keyFile               = "serving.key"
	signingKeyFile        = "service-accounts.key"
	tokensFile            = "tokens.csv"
	adminKubeconfig       = "kubeconfig"
	controllersKubeconfig = "controller-manager.kubeconfig"
)

// credentials are made anew for each sandbox. Users have tokens rather than
// client certificates, so that a client's --token can override them.
type credentials struct {
	// cert is the chain that the API server and the stand-in kubelet serve, and so also the trust root.
	cert, key                          []byte
	signingKey                         []byte
	adminToken, controllerManagerToken string
}

func newCredentials() (credentials, error) {
	c := credentials{adminToken: rand.Text(), controllerManagerToken: rand.Text()}
	var err error
	c.cert, c.key, err = cert.GenerateSelfSignedCertKey(loopback, nil, []string{"localhost"})
	if err != nil {
		return c, err
	}
	c.signingKey, err = keyutil.MakeEllipticPrivateKeyPEM()
	return c, err
}

// writeCredentials writes the files above and sets Config and Kubeconfig.
func (s *Sandbox) writeCredentials(c credentials, server string) error {
	tokens := fmt.Appendf(nil, "%s,admin,admin,system:masters\n%s,system:kube-controller-manager,controllers,system:masters\n",
		c.adminToken, c.controllerManagerToken)
	for name, data := range map[string][]byte{certFile: c.cert, keyFile: c.key, signingKeyFile: c.signingKey, tokensFile: tokens} {
		if err := os.WriteFile(s.path(name), data, 0o600); err != nil {
			return err
		}
	}
	s.Kubeconfig = s.path(adminKubeconfig)
	s.Config = &rest.Config{
		Host:            server,
		BearerToken:     c.adminToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.cert},
		QPS:             -1,
	}
	s.Servers = []*rest.Config{s.Config}
	if err := s.writeKubeconfig(adminKubeconfig, c.adminToken); err != nil {
		return err
	}
	return s.writeKubeconfig(controllersKubeconfig, c.controllerManagerToken)
}

func (s *Sandbox) writeKubeconfig(file, token string) error {
	const name = "refit-sandbox"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: s.Config.Host, CertificateAuthorityData: s.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, s.path(file))
}

// newClient returns the client that the sandbox itself uses.
func newClient(config *rest.Config) (kubernetes.Interface, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "refit-sandbox"
	config.WarningHandler = rest.NoWarnings{}
	return kubernetes.NewForConfig(config)
}
