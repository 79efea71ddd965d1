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

// writeCredentials makes the files above anew, and sets Config and Kubeconfig. Users have
// tokens rather than client certificates, so that a client's --token can override them.
func (s *Sandbox) writeCredentials(server string) error {
	// The API server and the stand-in kubelet serve this chain, which is so also the trust root.
	chain, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, []string{"localhost"})
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	admin := rand.Text()
	manager := rand.Text()
	tokens := fmt.Appendf(nil, "%s,admin,admin,system:masters\n%s,system:kube-controller-manager,controllers,system:masters\n", admin, manager)
	for name, data := range map[string][]byte{certFile: chain, keyFile: key, signingKeyFile: signingKey, tokensFile: tokens} {
		if err := os.WriteFile(s.path(name), data, 0o600); err != nil {
			return err
		}
	}
	s.Kubeconfig = s.path(adminKubeconfig)
	s.Config = &rest.Config{
		Host:            server,
		BearerToken:     admin,
		TLSClientConfig: rest.TLSClientConfig{CAData: chain},
		QPS:             -1,
	}
	s.Servers = []*rest.Config{s.Config}
	if err := s.writeKubeconfig(adminKubeconfig, admin); err != nil {
		return err
	}
	return s.writeKubeconfig(controllersKubeconfig, manager)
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
