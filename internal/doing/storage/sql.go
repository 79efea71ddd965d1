package storage

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"reflect"
	"slices"
	"sync"

	helmrelease "helm.sh/helm/v4/pkg/release"
	helm "helm.sh/helm/v4/pkg/release/v1"
	helmstorage "helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// oneSQL keeps the process to one connection. Opening a driver also sets a global of its migration library.
var oneSQL sync.Mutex

// useSQL runs one call on a connection of its own, and closes that.
func useSQL(namespace string, call func(*helmstorage.Storage) error) error {
	oneSQL.Lock()
	defer oneSQL.Unlock()
	sql, err := driver.NewSQL(os.Getenv("HELM_DRIVER_SQL_CONNECTION_STRING"), namespace)
	if _, quotesPassword := errors.AsType[*url.Error](err); quotesPassword {
		return errors.New("HELM_DRIVER_SQL_CONNECTION_STRING is no valid URL")
	} else if err != nil {
		return fmt.Errorf("opening the database of HELM_DRIVER_SQL_CONNECTION_STRING: %w", err)
	}
	pool := poolOf(sql)
	defer pool.Close()
	return call(helmstorage.Init(sql))
}

// poolOf reaches into Helm's driver, which has no Close and does not export its connections.
func poolOf(sql *driver.SQL) io.Closer {
	db := reflect.ValueOf(sql).Elem().FieldByName("db")
	return reflect.NewAt(db.Type().Elem(), db.UnsafePointer()).Interface().(io.Closer)
}

// deleteRow looks before it deletes. The driver's Delete calls any failure to
// read a row "not found", and then leaves its transaction open.
func deleteRow(st *helmstorage.Storage, name string, revision int) error {
	all, err := st.History(name)
	if !slices.ContainsFunc(all, func(r helmrelease.Releaser) bool { return r.(*helm.Release).Version == revision }) {
		return err
	}
	_, err = st.Delete(name, revision)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return fmt.Errorf("the database lists revision %d of release %s, and did not return it", revision, name)
	}
	return err
}
