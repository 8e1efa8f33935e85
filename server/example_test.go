package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/levee/levee"
	"github.com/levee/levee/catalog"
	"github.com/levee/levee/server"
)

func Example() {
	ctx := context.Background()
	folder, err := os.MkdirTemp("", "metastore")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	lake, err := levee.Open(ctx, folder, nil)
	if err != nil {
		panic(err)
	}
	defer func() { _ = lake.Close() }()
	token, _, err := lake.As(catalog.Admin).CreateToken(ctx, catalog.Admin, nil)
	if err != nil {
		panic(err)
	}

	handler := server.New(lake, nil)
	for _, bearer := range []string{"a guess", token} {
		request := httptest.NewRequest(http.MethodGet, "/api/2.1/unity-catalog/catalogs/main", nil)
		request.Header.Set("Authorization", "Bearer "+bearer)
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		fmt.Println(reply.Result().Status)
	}
	// Output:
	// 401 Unauthorized
	// 200 OK
}
