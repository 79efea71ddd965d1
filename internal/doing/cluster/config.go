package cluster

import (
	"errors"
	"fmt"

	"helm.sh/helm/v4/pkg/cli"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Config finds the cluster as Helm does.
func Config(settings *cli.EnvSettings) (*rest.Config, error) {
	config, err := settings.RESTClientGetter().ToRawKubeConfigLoader().ClientConfig()
	// With no kubeconfig at all, client-go offers an address that nobody means.
	if clientcmd.IsEmptyConfig(err) || err == nil && settings.KubeAPIServer == "" && config.Host == clientcmd.ClusterDefaults.Server && noContext(settings) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig and --kube-context")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	limitRate(config, settings.QPS, settings.BurstLimit)
	return config, nil
}

func noContext(settings *cli.EnvSettings) bool {
	raw, err := settings.RESTClientGetter().ToRawKubeConfigLoader().RawConfig()
	return err == nil && raw.CurrentContext == "" && settings.KubeContext == ""
}
