// Proxy delays and counts the requests to a server on this machine.
//
//	proxy URL DELAY
//
// It prints its own URL. For each line of standard input it then prints how
// many requests have come since the line before, and it ends with its input.
package main

import (
	"bufio"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/levee/levee/internal/test/testproxy"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: proxy URL DELAY")
	}
	delay, err := time.ParseDuration(os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	p, err := testproxy.New(os.Args[1], func(*http.Request) testproxy.Fault {
		time.Sleep(delay)
		return testproxy.Pass
	})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()
	fmt.Println(p.URL)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(len(p.Take()))
	}
}
