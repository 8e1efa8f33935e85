package azstore_test

import (
	"fmt"
	"log"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage/azstore"
)

func ExampleNewProvider() {
	// With nil options, the usual AZURE_* variables apply.
	azure := azstore.NewProvider(&azstore.Options{Account: "contoso"})
	scope, err := credentials.Ambient("ana", "az://lake/sales/orders", azure)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scope.Location()) // Pass the scope to delta.Open or copyinto.Load.
	// Output: abfss://lake@contoso.dfs.core.windows.net/sales/orders
}
