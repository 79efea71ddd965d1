package e2e

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/rogpeppe/go-internal/testscript"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// only PROGRAM... leaves no other program on the PATH. NAME=PROGRAM gives one another name.
func only(ts *testscript.TestScript, _ bool, args []string) {
	dir, err := os.MkdirTemp(ts.MkAbs("."), ".bin")
	ts.Check(err)
	for _, arg := range args {
		name, program, renamed := strings.Cut(arg, "=")
		if !renamed {
			program = name
		}
		path := filepath.Join(toolsDir, program)
		if program == "refit" {
			path = filepath.Join(refitDir, program)
		} else if _, err := os.Stat(path); err != nil {
			path, err = exec.LookPath(program)
			ts.Check(err)
		}
		ts.Check(os.Symlink(path, filepath.Join(dir, name)))
	}
	ts.Setenv("PATH", dir)
}

// page PAGE LANGUAGE FILE... writes a page's blocks of code in that language, one to each file.
func page(ts *testscript.TestScript, _ bool, args []string) {
	text, err := os.ReadFile(filepath.Join("..", args[0]))
	ts.Check(err)
	blocks, files := regexp.MustCompile("(?s)```"+args[1]+"\n(.*?)```").FindAllStringSubmatch(string(text), -1), args[2:]
	if len(blocks) != len(files) {
		ts.Fatalf("the page has %d such blocks", len(blocks))
	}
	for i, file := range files {
		write(ts, file, blocks[i][1])
	}
}

// contexts FILE NAME=KUBECONFIG... joins kubeconfigs into one that has no current context.
func contexts(ts *testscript.TestScript, _ bool, args []string) {
	joined := api.NewConfig()
	for _, arg := range args[1:] {
		name, file, _ := strings.Cut(arg, "=")
		config, err := clientcmd.LoadFromFile(ts.MkAbs(file))
		ts.Check(err)
		current := config.Contexts[config.CurrentContext]
		joined.Clusters[name], joined.AuthInfos[name] = config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
		joined.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name}
	}
	ts.Check(clientcmd.WriteToFile(*joined, ts.MkAbs(args[0])))
}

// signer NAME makes a PGP key, and the keyrings NAME.secret and NAME.public.
func signer(ts *testscript.TestScript, _ bool, args []string) {
	key, err := openpgp.NewEntity(args[0], "", args[0]+"@example.com", nil)
	ts.Check(err)
	var secret, public bytes.Buffer
	ts.Check(key.SerializePrivate(&secret, nil))
	ts.Check(key.Serialize(&public))
	write(ts, args[0]+".secret", secret.String())
	write(ts, args[0]+".public", public.String())
}
