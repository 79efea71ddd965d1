package sandbox

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Workspace is a place to follow the manual in. It goes with its sandbox.
type Workspace struct {
	// Dir is a copy of a folder, with room for others beside it.
	Dir string
	// Env keeps Helm's settings and refit's backup files out of the user's own. Its SANDBOX_URL serves Dir on loopback.
	Env []string
}

// NewWorkspace makes one with a copy of a folder.
func (s *Sandbox) NewWorkspace(folder string) (Workspace, error) {
	top, err := os.MkdirTemp(s.Dir, "work-")
	if err != nil {
		return Workspace{}, err
	}
	dir := filepath.Join(top, "copy")
	if err := os.CopyFS(dir, os.DirFS(folder)); err != nil {
		return Workspace{}, fmt.Errorf("copying %s: %w", folder, err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return Workspace{}, err
	}
	server := &http.Server{Handler: http.FileServer(http.Dir(dir)), ReadHeaderTimeout: time.Minute}
	s.running.Go(func() { _ = server.Serve(listener) }) // it ends when it is closed
	s.running.Go(func() {
		<-s.Done()
		_ = server.Close()
	})
	helm := filepath.Join(top, "helm")
	return Workspace{Dir: dir, Env: []string{
		"SANDBOX_URL=http://" + listener.Addr().String(), "XDG_STATE_HOME=" + filepath.Join(top, "state"),
		"HELM_CONFIG_HOME=" + helm, "HELM_CACHE_HOME=" + helm, "HELM_DATA_HOME=" + helm,
		"HELM_REPOSITORY_CONFIG=" + filepath.Join(helm, "repositories.yaml"), "HELM_REPOSITORY_CACHE=" + filepath.Join(helm, "repository"),
	}}, nil
}
