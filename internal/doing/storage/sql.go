package storage

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"sync"

	helmrelease "helm.sh/helm/v4/pkg/release"
	helm "helm.sh/helm/v4/pkg/release/v1"
	helmstorage "helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
)

// Helm's driver has no Close and serves one namespace, so the process keeps one for each database
// and namespace that it uses. Calls take turns, since a driver changes itself and a global as it works.
var (
	sqlTurn    sync.Mutex
	sqlDrivers = map[[2]string]*driver.SQL{}
)

func useSQL(namespace string, call func(*helmstorage.Storage) error) error {
	sqlTurn.Lock()
	defer sqlTurn.Unlock()
	database := os.Getenv("HELM_DRIVER_SQL_CONNECTION_STRING")
	key := [2]string{database, namespace}
	if sqlDrivers[key] == nil {
		sql, err := driver.NewSQL(database, namespace)
		if _, quotesPassword := errors.AsType[*url.Error](err); quotesPassword {
			return errors.New("HELM_DRIVER_SQL_CONNECTION_STRING is no valid URL")
		} else if err != nil {
			return fmt.Errorf("opening the database of HELM_DRIVER_SQL_CONNECTION_STRING: %w", err)
		}
		sqlDrivers[key] = sql
	}
	return call(helmstorage.Init(sqlDrivers[key]))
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
