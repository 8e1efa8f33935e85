package wire

import "fmt"

// Guard turns a panic into an error. It must neither unwind DuckDB nor end the program from a worker.
func Guard(f func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case error:
			err = fmt.Errorf("internal error in a query: %w", cause)
		default:
			err = fmt.Errorf("internal error in a query: %v", cause)
		}
	}()
	return f()
}
