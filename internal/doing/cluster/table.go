package cluster

import (
	"context"
	"encoding/json"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// Row is one object as the server prints it.
type Row struct {
	Columns []string
	Object  *metav1.PartialObjectMetadata
}

// Columns returns the names of those that the server prints for a kind just now.
func (c *Client) Columns(ctx context.Context, kind schema.GroupVersionKind) ([]string, error) {
	resource, err := c.resource(kind.GroupKind(), kind.Version)
	if err != nil {
		return nil, err
	}
	row, err := Call(ctx, c, func() (*Row, error) { return asTable(ctx, address(c.rest.Get(), resource, "").Param("limit", "1")) })
	if err != nil {
		return nil, err
	}
	return row.Columns, nil
}

// asTable makes a request, and returns the first row of its answer. Without one, Object is nil.
func asTable(ctx context.Context, request *rest.Request) (*Row, error) {
	result := request.SetHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io, application/json").
		Param("includeObject", string(metav1.IncludeMetadata)).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	var table struct {
		Kind              string
		ColumnDefinitions []struct{ Name string }
		Rows              []struct{ Object *metav1.PartialObjectMetadata }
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
