package credentials_test

import (
	"context"
	"fmt"

	"github.com/levee/levee/credentials"
	"github.com/levee/levee/storage"
)

func ExampleRules() {
	ctx := context.Background()
	sales, _ := storage.Parse("memory://lake/sales")
	rules := credentials.Rules(storage.NewMemory(),
		credentials.Rule{Principal: "etl", Location: sales, Action: credentials.Write},
		credentials.Rule{Principal: "analyst", Location: sales, Action: credentials.Read},
	)
	fmt.Println(credentials.NewScope(rules, "etl", sales).Put(ctx, "note", nil))
	fmt.Println(credentials.NewScope(rules, "analyst", sales).Put(ctx, "note", nil))
	// Output:
	// <nil>
	// permission denied: "analyst" may not write memory://lake/sales: no rule allows it
}
