package filesource

import (
	"github.com/levee/levee/internal/filesource/avrofile"
	"github.com/levee/levee/internal/filesource/csvfile"
	"github.com/levee/levee/internal/filesource/driver"
	"github.com/levee/levee/internal/filesource/jsonfile"
	"github.com/levee/levee/internal/filesource/parquetfile"
	"github.com/levee/levee/internal/filesource/textfile"
)

var formats = map[string]func() driver.Format{
	"avro":       avrofile.New,
	"binaryfile": textfile.NewBinary,
	"csv":        csvfile.New,
	"json":       jsonfile.New,
	"orc":        newORCFormat,
	"parquet":    parquetfile.New,
	"text":       textfile.New,
}
