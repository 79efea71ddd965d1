package cluster

import (
	"context"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/refit-k8s/refit/internal/deciding/model"
)

// Row is one object as the server prints it.
type Row struct {
	Columns []string
	Object  *unstructured.Unstructured // its metadata alone, unless more was asked for
}

// Columns returns the names of those that the server prints for a kind just now.
func (c *Client) Columns(ctx context.Context, kind schema.GroupVersionKind) ([]string, error) {
	resource, err := c.resource(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	row, err := Call(ctx, c, func() (*Row, error) {
		return asTable(ctx, address(c.rest.Get(), resource, "").Param("limit", "1"), metav1.IncludeMetadata)
	})
	if err != nil {
		return nil, err
	}
	return row.Columns, nil
}

// Printed reads a whole object, together with the columns of the server that answers.
func (c *Client) Printed(ctx context.Context, id model.ObjectID, version string) (*Row, error) {
	resource, err := c.resource(id.GroupKind(), version)
	if err != nil {
		return nil, err
	}
	return callCaughtUp(ctx, c, resource, func() (*Row, error) {
		return oneRow(ctx, address(c.rest.Get(), resource, id.Namespace).Name(id.Name), metav1.IncludeObject)
	})
}

// oneRow is asTable for a request that names an object.
func oneRow(ctx context.Context, request *rest.Request, include metav1.IncludeObjectPolicy) (*Row, error) {
	row, err := asTable(ctx, request, include)
	if err == nil && row.Object == nil {
		return nil, errors.New("the server's answer holds no object")
	}
	return row, err
}

// asTable makes a request, and returns the first row of its answer. Without one, Object is nil.
func asTable(ctx context.Context, request *rest.Request, include metav1.IncludeObjectPolicy) (*Row, error) {
	result := request.SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io, application/json").
		Param("includeObject", string(include)).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	var table struct {
		Kind              string
		ColumnDefinitions []struct{ Name string }
		Rows              []struct{ Object *unstructured.Unstructured }
	}
	if data, _ := result.Raw(); json.Unmarshal(data, &table) != nil || table.Kind != "Table" {
		return nil, errors.New("the server's answer is no table")
	}
	row := &Row{}
	for _, column := range table.ColumnDefinitions {
		row.Columns = append(row.Columns, column.Name)
	}
	if len(table.Rows) > 0 {
		row.Object = table.Rows[0].Object
	}
	return row, nil
}
