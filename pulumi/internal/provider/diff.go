package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Diff asks for an update, and never a replacement, when the inputs or a local
// source have changed or a refresh has found drift. It does not plan: a chart
// that renders differently each time would then be upgraded by every `up`.
func (p *Provider) Diff(_ context.Context, req *rpc.DiffRequest) (*rpc.DiffResponse, error) {
	olds, oldsErr := decode(req.GetOldInputs())
	news, newsErr := decode(req.GetNews())
	old, err := readState(req.GetOlds())
	if err := cmp.Or(oldsErr, newsErr, err); err != nil {
		return nil, err
	}
	changed := changedInputs(olds, news)
	in, _ := readInputs(resource.URN(req.GetUrn()), news) // Check reports failures
	if digestOf(in) != old.digest && !slices.Contains(changed, "source") {
		changed = append(changed, "source")
	}
	if len(changed) == 0 && len(old.drift) == 0 {
		return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_NONE}, nil
	}
	return &rpc.DiffResponse{Changes: rpc.DiffResponse_DIFF_SOME, Diffs: changed}, nil
}

func changedInputs(olds, news resource.PropertyMap) []string {
	var changed []string
	for _, key := range olds.Diff(news, resource.IsInternalPropertyKey).ChangedKeys() {
		changed = append(changed, string(key))
	}
	// Pulumi takes a null for an absent key, and Helm does not.
	for _, key := range []resource.PropertyKey{"values", "helmOptions"} {
		if !reflect.DeepEqual(plain(olds[key]), plain(news[key])) && !slices.Contains(changed, string(key)) {
			changed = append(changed, string(key))
		}
	}
	return changed
}

// digestOf sums up a source that is a local file or folder, leaving out hidden
// folders. It is "" for any other, and for one that cannot be read: the run
// that follows says why.
func digestOf(in inputs) string {
	root, err := filepath.EvalSymlinks(in.source)
	if err != nil || in.source == "" || in.repo != "" {
		return ""
	}
	sum := sha256.New()
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // Stat follows links
			return nil //nolint:nilerr // a broken link is no file
		}
		data, err := os.ReadFile(path)
		fmt.Fprintf(sum, "%q %x\n", filepath.ToSlash(strings.TrimPrefix(path, root)), sha256.Sum256(data))
		return err
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}
