package source

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/getter"
)

func isWeb(u *url.URL) bool { return u.Scheme == "http" || u.Scheme == "https" }

// download stands in for Helm's getter, which reads without end.
func (b *budget) download(u *url.URL, fetch action.ChartPathOptions) ([]byte, error) {
	if fetch.InsecureSkipTLSVerify {
		fetch.CaFile = "" // Helm takes both flags, and client-go does not
	}
	config, err := tlsConfig(fetch)
	if err != nil {
		return nil, err
	}
	request := &http.Request{URL: u, Header: http.Header{"User-Agent": {"refit"}}}
	if fetch.Username != "" && fetch.Password != "" {
		request.SetBasicAuth(fetch.Username, fetch.Password)
	}
	client := &http.Client{
		Timeout:   getter.DefaultHTTPTimeout * time.Second,
		Transport: &http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment, DisableCompression: true, DisableKeepAlives: true},
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", u.Redacted(), response.Status)
	}
	return b.read(u.Redacted(), response.Body)
}
