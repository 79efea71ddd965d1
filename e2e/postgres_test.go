package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// postgresDir holds the programs of the tools' PostgreSQL or else of Debian's. It is empty if there is neither.
func postgresDir() string {
	if program, err := filepath.EvalSymlinks(filepath.Join(toolsDir, "postgres")); err == nil {
		return filepath.Dir(program)
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return ""
}

// postgres starts a server that listens only on a socket in its own folder. It sets $DATABASE and $PSQL.
func startPostgres(ts *testscript.TestScript, _ bool, _ []string) {
	dir, err := os.MkdirTemp("", "refit-sql-")
	ts.Check(err)
	ts.Defer(func() { _ = os.RemoveAll(dir) })
	var user *syscall.Credential
	if os.Getuid() == 0 { // which PostgreSQL refuses
		const nobody = 65534
		user = &syscall.Credential{Uid: nobody, Gid: nobody}
		ts.Check(os.Chown(dir, nobody, nobody))
	}
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(postgresDir(), name), args...)
		cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"PGDATA=data"}, &syscall.SysProcAttr{Credential: user}
		return cmd
	}
	if out, err := command("initdb", "--username=helm", "--auth=trust", "--no-sync", "--no-locale").CombinedOutput(); err != nil {
		ts.Fatalf("initdb: %v\n%s", err, out)
	}
	server := command("postgres", "-h", "", "-k", dir, "-F")
	ts.Check(server.Start())
	ts.Defer(func() {
		_ = server.Process.Signal(syscall.SIGQUIT)
		_ = server.Wait()
	})
	database := "host=" + dir + " user=helm dbname=postgres sslmode=disable"
	for deadline := time.Now().Add(time.Minute); command("pg_isready", "--dbname", database).Run() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("PostgreSQL does not answer")
		}
	}
	ts.Setenv("DATABASE", database)
	ts.Setenv("PSQL", filepath.Join(postgresDir(), "psql"))
}
