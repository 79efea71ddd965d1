package artifact

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/refit-k8s/refit/internal/deciding/model"
	"github.com/refit-k8s/refit/internal/doing/source"
)

// git runs a command that only reads, or that writes to a repository of the Store's.
func git(ctx context.Context, dir string, prepare func(*exec.Cmd), args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https:ssh")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if prepare != nil {
		prepare(cmd)
	}
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return out, nil
}

// Remotes returns the Identity of each of a checkout's remotes.
func (c Checkout) Remotes(ctx context.Context) (identities []string) {
	if !c.Git {
		return nil
	}
	out, _ := git(ctx, c.Top, nil, "config", "--get-regexp", `^remote\..*\.url$`) // it fails if there is none
	for line := range strings.Lines(string(out)) {
		_, address, _ := strings.Cut(strings.TrimSpace(line), " ")
		identities = append(identities, Identity(address))
	}
	return identities
}

// DefaultBranches returns the branch that the remote's HEAD is or, if the checkout does not know that, the usual ones.
func (c Checkout) DefaultBranches(ctx context.Context) []string {
	if c.Git {
		if out, err := git(ctx, c.Top, nil, "symbolic-ref", "--short", "refs/remotes/origin/HEAD"); err == nil {
			return []string{strings.TrimPrefix(strings.TrimSpace(string(out)), "origin/")}
		}
	}
	return []string{"main", "master"}
}

// Revision is a commit, a tag or a branch by its Name, or else the highest tag in a Range.
type Revision struct{ Name, Range string }

func (r Revision) String() string { return cmp.Or(r.Name, r.Range, "HEAD") }

// validName keeps out what Git would read as an option, an expression or a refspec.
var validName = regexp.MustCompile(`^\w[\w./+@-]*$`)

// At returns the files of a revision that a checkout has, if it has that.
func (s *Store) At(ctx context.Context, c Checkout, revision Revision) (_ Files, found bool, _ error) {
	if !c.Git || !validName.MatchString(revision.Name) {
		return Files{}, false, nil
	}
	branch := "refs/remotes/origin/" + strings.TrimPrefix(revision.Name, "refs/heads/")
	for _, name := range []string{branch, revision.Name} {
		if commit, err := git(ctx, c.Top, nil, "rev-parse", "--verify", "--quiet", name+"^{commit}"); err == nil {
			files, err := s.export(ctx, c.Top, strings.TrimSpace(string(commit)))
			return files, true, err
		}
	}
	return Files{}, false, nil
}

// Clone fetches one revision of a Git repository.
func (s *Store) Clone(ctx context.Context, remote Remote, revision Revision) (Files, error) {
	type key struct {
		Remote
		Revision
	}
	return Once(s, key{remote, revision}, func() (Files, error) {
		files, err := s.clone(ctx, remote, revision)
		if err != nil {
			return files, fmt.Errorf("fetching %s of %s: %w", revision, remote, err)
		}
		return files, nil
	})
}

func (s *Store) clone(ctx context.Context, remote Remote, revision Revision) (Files, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	bare, err := s.NewFiles()
	if err != nil {
		return bare, err
	}
	credentials := func(cmd *exec.Cmd) {
		if !remote.Trusted { // no key, no credential helper, no .netrc and no extra header
			cmd.Env = slices.DeleteFunc(cmd.Env, func(setting string) bool {
				return strings.HasPrefix(setting, "GIT_CONFIG") || strings.Contains(setting, "ASKPASS=")
			})
			cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=http:https", "GIT_CONFIG_NOSYSTEM=1", "HOME="+bare.Dir, "XDG_CONFIG_HOME="+bare.Dir)
		}
	}
	if _, err := git(ctx, bare.Dir, nil, "init", "--quiet", "--bare"); err != nil {
		return bare, err
	}
	name := cmp.Or(revision.Name, "HEAD")
	if revision.Range != "" {
		listed, err := git(ctx, bare.Dir, credentials, "ls-remote", "--tags", "--refs", "--", remote.URL)
		if err != nil {
			return bare, err
		}
		name, err = highest(model.Map(regexp.MustCompile(`refs/tags/(\S+)`).FindAllSubmatch(listed, -1), func(match [][]byte) string { return string(match[1]) }), revision.Range)
		if err != nil {
			return bare, err
		}
	}
	if !validName.MatchString(name) {
		return bare, fmt.Errorf("%q is no name of a branch, a tag or a commit", name)
	}
	if _, err := git(ctx, bare.Dir, credentials, "fetch", "--quiet", "--depth=1", "--", remote.URL, name); err != nil {
		return bare, err
	}
	return s.export(ctx, bare.Dir, "FETCH_HEAD")
}

// highest returns the highest of some tags that is in a range of versions.
func highest(tags []string, versions string) (string, error) {
	constraint, err := semver.NewConstraint(versions)
	if err != nil {
		return "", fmt.Errorf("%q is no range of versions", versions)
	}
	var best *semver.Version
	found := ""
	for _, tag := range tags {
		v, err := semver.NewVersion(strings.ReplaceAll(tag, "_", "+")) // a registry's tag cannot have a plus
		if err == nil && constraint.Check(v) && (best == nil || v.GreaterThan(best)) {
			best = v
			found = tag
		}
	}
	if best == nil {
		return "", fmt.Errorf("no version matches %s", versions)
	}
	return found, nil
}

// export writes a commit's files as they are stored. A checkout or an archive would obey the commit's own attributes.
func (s *Store) export(ctx context.Context, repository, commit string) (Files, error) {
	return Once(s, [3]string{"export", repository, commit}, func() (Files, error) {
		raw, err := s.NewFiles()
		if err != nil {
			return raw, err
		}
		listed, err := git(ctx, repository, nil, "ls-tree", "-r", "-z", "--long", commit)
		if err != nil {
			return raw, err
		}
		links, err := writeBlobs(ctx, repository, raw, blobsOf(listed))
		if err != nil || len(links) == 0 {
			return raw, err
		}
		for name, target := range links { // last, so that no file is written through one
			if err := raw.symlink(name, target); err != nil {
				return raw, err
			}
		}
		files, err := s.Copy(ctx, Checkout{Top: raw.Dir})
		files.Origin = nil
		return files, err
	})
}

// symlink refuses a link below another.
func (f Files) symlink(name, target string) error {
	root, err := os.OpenRoot(f.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return cmp.Or(root.MkdirAll(filepath.Dir(name), 0o700), root.Symlink(target, name))
}

type blob struct {
	mode, id, name string
	size           int64
}

// blobsOf reads the output of ls-tree, in which a submodule has no size.
func blobsOf(listed []byte) (blobs []blob) {
	for entry := range strings.SplitSeq(string(listed), "\x00") {
		head, name, _ := strings.Cut(entry, "\t")
		b := blob{name: name}
		if _, err := fmt.Sscanf(head, "%s blob %s %d", &b.mode, &b.id, &b.size); err == nil && b.size <= source.Largest {
			blobs = append(blobs, b)
		}
	}
	return blobs
}

// writeBlobs returns the links, with their targets.
func writeBlobs(ctx context.Context, repository string, to Files, blobs []blob) (map[string]string, error) {
	ids := strings.Join(model.Map(blobs, func(b blob) string { return b.id + "\n" }), "")
	out, err := git(ctx, repository, func(cmd *exec.Cmd) { cmd.Stdin = strings.NewReader(ids) }, "cat-file", "--batch=")
	if err != nil {
		return nil, err
	}
	links := map[string]string{}
	stream := bytes.NewReader(out)
	for _, b := range blobs {
		data := make([]byte, b.size+2) // between an empty heading and a line break
		if _, err := io.ReadFull(stream, data); err != nil {
			return nil, fmt.Errorf("git cat-file: %s: %w", b.name, err)
		}
		if content := data[1 : b.size+1]; b.mode == "120000" {
			links[b.name] = string(content)
		} else if err := to.Write(b.name, content); err != nil {
			return nil, err
		}
	}
	return links, nil
}
