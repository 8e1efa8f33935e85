package s3store_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/delta"
	"github.com/levee/levee/storage/s3store"
)

func Example() {
	server := httptest.NewServer(gofakes3.New(s3mem.New(), gofakes3.WithAutoBucket(true)).Server())
	defer server.Close()

	// With nil options, the AWS_* variables and the shared configuration apply.
	provider := s3store.NewProvider(&s3store.Options{
		Endpoint:    server.URL,
		Credentials: awscredentials.NewStaticCredentialsProvider("key", "secret", ""),
	})
	scope, err := credentials.Ambient("ana", "s3://lake/events", provider)
	if err != nil {
		log.Panic(err)
	}
	columns, _ := delta.ParseSchema("id bigint, kind string")
	if _, err := delta.Create(context.Background(), scope, columns, nil); err != nil {
		log.Panic(err)
	}
	for file, err := range scope.List(context.Background(), "_delta_log", nil) {
		fmt.Println(file.Location, err)
	}
	// Output:
	// s3://lake/events/_delta_log/00000000000000000000.crc <nil>
	// s3://lake/events/_delta_log/00000000000000000000.json <nil>
}
